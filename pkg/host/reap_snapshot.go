package host

import (
	"context"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
)

// reapSnapshot deletes a temporary snapshot that no VM needs, or an unfinished one,
// which no list shows. If its lock is held, the holder calls this afterwards.
func (h *Host) reapSnapshot(ctx context.Context, name api.Name) {
	ctx = context.WithoutCancel(ctx) // an interrupted command may be the last to come by
	if _, due := h.snapshotIsDue(ctx, name); !due {
		return
	}
	held, err := lock.Try(h.store.Snapshot(name).Lock)
	if err != nil {
		return
	}
	defer held.Release()
	switch s, due := h.snapshotIsDue(ctx, name); {
	case !due:
	case s.exists:
		err = h.destroySnapshot(ctx, name, s.record)
	default:
		err = h.dropUnfinished(ctx, name)
	}
	if err != nil {
		api.Warnf(ctx, "cannot remove the snapshot %s: %v", name, err)
	}
}

func (h *Host) snapshotIsDue(ctx context.Context, name api.Name) (foundSnapshot, bool) {
	s, err := h.findSnapshot(ctx, name)
	switch {
	case err != nil:
		return s, false
	case s.record.Temporary:
		// An unfinished one waits too: a killed command's `tart clone` may still be making it.
		return s, s.keepRecord == keepNever && !h.isNeeded(s.record)
	default:
		return s, !s.exists
	}
}

// isNeeded reports whether the snapshot's own VM, or a copy with a time to live, still
// has a record. A lasting copy has its own disk, and would keep the snapshot for good.
func (h *Host) isNeeded(snapshot store.Record) bool {
	names, err := h.store.VMs()
	return err != nil || slices.ContainsFunc(names, func(name api.Name) bool {
		vm, _ := h.store.VM(name).Read() // one that cannot be read matches nothing
		return snapshot.IsFrom(vm) || vm.IsFrom(snapshot) && vm.TTL > 0
	})
}

package host

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/queue"
	"tart-remote/pkg/host/supervisor"
	"tart-remote/pkg/lock"
)

// Reap implements api.Lifecycle.
func (h *Host) Reap(ctx context.Context) (err error) {
	if h.cluster != nil {
		err = h.cluster.Reap(ctx)
	}
	h.reap(ctx)
	return err
}

// reap deletes this host's own expired VMs, and clears away what dead processes
// have left. It is housekeeping, so its failures are only warnings.
func (h *Host) reap(ctx context.Context) {
	names, err := h.store.VMs()
	if err != nil {
		api.Warnf(ctx, "cannot look for expired VMs: %v", err)
	}
	for _, name := range names {
		if h.cluster == nil || !h.isAttendedTo(ctx, name) {
			h.reapIfDue(ctx, name)
		}
	}
	h.tidy(ctx)
}

// reapIfDue is reapOne, but takes the VM's lock only if there seems to be work.
func (h *Host) reapIfDue(ctx context.Context, name api.Name) (ok bool) {
	f, err := h.find(ctx, name)
	if err != nil || !f.leftOver() && !f.overdue(ctx) {
		return true
	}
	return h.reapOne(ctx, name, h.expired)
}

// tidy removes the locks and tickets of dead processes, and the snapshots that are due.
func (h *Host) tidy(ctx context.Context) {
	locks, _ := os.ReadDir(h.store.Locks())
	for _, file := range locks {
		lock.Held(filepath.Join(h.store.Locks(), file.Name())) // it removes a file that nobody holds
	}
	if err := (queue.Queue{Dir: h.store.Queue()}).Tidy(ctx); err != nil && ctx.Err() == nil {
		api.Warnf(ctx, "cannot tidy the queue: %v", err)
	}
	// Last, since the look at a snapshot's lock above may have kept another command from this.
	snapshots, _ := h.store.Snapshots() // `snapshot list` reports a failure
	for _, name := range snapshots {
		h.reapSnapshot(ctx, name)
	}
}

// tidyIfGone ends each change of a VM, under its lock.
func (h *Host) tidyIfGone(ctx context.Context, name api.Name) {
	if _, err := os.Stat(h.store.VM(name).Path); errors.Is(err, fs.ErrNotExist) {
		h.tidy(ctx)
		h.reaper(name).Stop(ctx) // last, so that it finishes the rest if this process is killed
	}
}

// reapOne looks again under the VM's lock, so it never hits a VM that is being
// changed, or a newer one of the same name. It is false if a removal has failed.
func (h *Host) reapOne(ctx context.Context, name api.Name, expired func(context.Context, found) bool) (ok bool) {
	held, err := lock.Try(h.store.VM(name).Lock)
	if err != nil {
		return true
	}
	defer held.Release()
	defer h.tidyIfGone(ctx, name)
	f, err := h.find(ctx, name)
	switch {
	case err != nil:
	case f.leftOver():
		err = h.removeLeftovers(ctx, f)
	case expired(ctx, f):
		verb := "deleting"
		if f.Attached {
			verb = "detaching"
		}
		api.Logf(ctx, "%s %s, which nobody has used for %s", verb, f.Name, f.record.TTL.Duration())
		err = h.destroy(ctx, f)
	}
	if err != nil {
		api.Warnf(ctx, "cannot remove %s: %v", name, err)
	}
	return err == nil
}

// stale reports whether the VM is known to be gone, so that its record can go too.
func (f found) stale() bool { return !f.exists() && f.keepRecord == keepNever }

// leftOver is stale, except that the record of a leased VM whose creation was killed
// stays until the lease ends: its `tart clone` runs on, and may have yet to make a draft.
func (f found) leftOver() bool {
	if !f.stale() {
		return false
	}
	record, _ := f.folder.Read() // there may be none
	return !record.Leased || f.folder.WasUsed() || f.folder.Idle(record) >= record.TTL.Duration()
}

// overdue goes by the note on disk or in the cluster, which lags a supervisor.
func (f found) overdue(ctx context.Context) bool {
	if !f.managed() || f.unusable != nil || f.record.TTL == 0 {
		return false
	}
	if cluster, ok := f.backend.(backend.Cluster); ok {
		return cluster.HasExpired(ctx, f.spec())
	}
	return f.folder.Idle(f.record) >= f.record.TTL.Duration()
}

// expired also asks the supervisor, and spares a VM whose supervisor is silent.
func (h *Host) expired(ctx context.Context, f found) bool {
	if !f.overdue(ctx) {
		return false
	}
	report, err := h.supervisor(f.Name).Report(ctx)
	return errors.Is(err, supervisor.ErrNone) || err == nil && report.Idle >= f.record.TTL.Duration()
}

// onlyIf is expired for a supervisor, which knows that its own VM is idle.
func onlyIf(id backend.ID, isIdle func() bool) func(context.Context, found) bool {
	return func(ctx context.Context, f found) bool { return f.ID == id && f.overdue(ctx) && isIdle() }
}

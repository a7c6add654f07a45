package tart

import (
	"cmp"
	"context"
	"io/fs"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// A snapshot is a Tart VM with a reserved name that never runs. On APFS a clone
// is quick and shares its blocks.

// Save implements backend.Snapshotter.
func (h *Hypervisor) Save(ctx context.Context, spec backend.Spec, snapshot api.Name, memory bool, flush backend.Flush) (bool, error) {
	saved := snapshotName(snapshot)
	if err := h.removeLeftovers(ctx, saved); err != nil {
		return false, err
	}
	if h.hasFiles(saved) {
		return false, api.Errorf(api.Failed, "the Tart VM %s: %w", saved, fs.ErrExist).WithFix("choose another name")
	}
	if err := h.stopForCopy(ctx, spec, memory, flush); err != nil {
		return false, err
	}
	draft := draftName(saved)
	defer h.discard(ctx, draft)
	if err := h.clone(ctx, string(spec.Name), draft); err != nil {
		return false, err
	}
	if err := h.mark(draft, spec.ID); err != nil {
		return false, err
	}
	return h.hasSavedMemory(draft), h.tart(ctx, "rename", string(draft), string(saved))
}

// stopForCopy stops or suspends the VM, so that its disk can be copied.
func (h *Hypervisor) stopForCopy(ctx context.Context, spec backend.Spec, memory bool, flush backend.Flush) error {
	running := h.isRunning(ctx, spec.Name)
	switch {
	case !running && memory && !h.hasSavedMemory(spec.Name):
		return api.Errorf(api.NotRunning, "%s is stopped, so it has no memory to save", spec.Name).WithFix("leave --memory out")
	case !running:
		return nil
	case memory:
		if err := checkCanSuspend(ctx, spec); err != nil {
			return err
		}
	}
	if err := flush(); err != nil {
		return err
	}
	if memory {
		api.Logf(ctx, "suspending %s to copy its memory", spec.Name)
		return h.suspend(ctx, spec)
	}
	api.Logf(ctx, "stopping %s to copy its disk; the guest restarts", spec.Name)
	return h.Stop(ctx, spec)
}

// Restore implements backend.Snapshotter.
func (h *Hypervisor) Restore(ctx context.Context, spec backend.Spec, snapshot api.Name, flush backend.Flush) error {
	saved := snapshotName(snapshot)
	if h.hasSavedMemory(saved) {
		if err := h.checkMACIsFree(ctx, saved, spec.Name); err != nil {
			return err
		}
		if h.isRunning(ctx, spec.Name) {
			if err := checkScreenUnlocked(ctx, spec.Name); err != nil {
				return err
			}
		}
	}
	return h.build(ctx, spec, string(saved), func(draft api.Name) error {
		if h.isRunning(ctx, spec.Name) {
			if err := flush(); err != nil {
				return err
			}
			api.Logf(ctx, "stopping %s to replace its disk; the guest restarts", spec.Name)
		}
		if err := h.Stop(ctx, spec); err != nil {
			return err
		}
		return h.swap(context.WithoutCancel(ctx), draft, spec.Name)
	})
}

// swap puts draft in the VM's place. At every moment the VM is whole under its
// own name or its second one.
func (h *Hypervisor) swap(ctx context.Context, draft, name api.Name) error {
	if h.exists(name) {
		if err := h.tart(ctx, "rename", string(name), string(replacedName(name))); err != nil {
			return err
		}
	}
	return cmp.Or(h.tart(ctx, "rename", string(draft), string(name)), h.removeLeftovers(ctx, name))
}

// InspectSnapshot implements backend.Snapshotter.
func (h *Hypervisor) InspectSnapshot(_ context.Context, snapshot api.Name) (backend.Info, error) {
	return h.inspect(snapshotName(snapshot), snapshot)
}

// SnapshotNames implements backend.Snapshotter.
func (h *Hypervisor) SnapshotNames() (names []api.Name, err error) {
	folders, err := h.folders()
	for _, folder := range folders {
		if name, ok := strings.CutPrefix(string(folder), snapshotPrefix); ok {
			names = append(names, api.Name(name))
		}
	}
	return names, err
}

// DeleteSnapshot implements backend.Snapshotter.
func (h *Hypervisor) DeleteSnapshot(ctx context.Context, snapshot api.Name) error {
	saved := snapshotName(snapshot)
	return cmp.Or(h.removeLeftovers(ctx, saved), h.remove(ctx, saved))
}

// AbandonSnapshot implements backend.Snapshotter. Several state folders can share
// Tart's, so the name may be another's.
func (h *Hypervisor) AbandonSnapshot(ctx context.Context, snapshot api.Name, of backend.ID) error {
	info, err := h.InspectSnapshot(ctx, snapshot)
	// Without an ID it is what an interrupted deletion has left.
	if err != nil || info.ID != "" && info.ID != of {
		return err
	}
	return h.DeleteSnapshot(ctx, snapshot)
}

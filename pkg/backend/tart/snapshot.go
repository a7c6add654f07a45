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

// Save implements backend.Hypervisor.
func (h *Hypervisor) Save(ctx context.Context, spec backend.Spec, snapshot api.Name, memory bool) (bool, error) {
	saved := snapshotName(snapshot)
	if err := cmp.Or(h.settle(ctx, spec.Name), h.settle(ctx, saved), h.dropPartialMemory(ctx, spec)); err != nil {
		return false, err
	}
	if h.exists(saved) {
		return false, api.Errorf(api.Failed, "the Tart VM %s: %w", saved, fs.ErrExist).WithFix("choose another name")
	}
	if err := h.holdStill(ctx, spec, memory); err != nil {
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

// SavedFromAnother reports whether Tart has this snapshot, of a VM other than
// the given one. Several state folders can share Tart's.
func (h *Hypervisor) SavedFromAnother(snapshot api.Name, id backend.ID) bool {
	info, err := h.Inspect(snapshotName(snapshot))
	return err != nil || info.State != api.Absent && info.ID != id
}

// holdStill stops or suspends the VM, so that its disk can be copied.
func (h *Hypervisor) holdStill(ctx context.Context, spec backend.Spec, memory bool) error {
	running := h.isRunning(spec.Name)
	switch {
	case !running && memory && !h.hasSavedMemory(spec.Name):
		return api.Errorf(api.NotRunning, "%s is stopped, so it has no memory to save", spec.Name).WithFix("leave --memory out")
	case !running:
		return nil
	case !memory:
		api.Logf(ctx, "stopping %s to copy its disk; the guest restarts", spec.Name)
		return h.PowerOff(ctx, spec.Name)
	case !spec.Suspendable:
		// Tart would try, fail, and kill the VM.
		return api.Errorf(api.Usage, "--memory needs a VM that was booted with --suspendable").
			WithFix("run `tart-remote vm-down` and `tart-remote vm-up --suspendable`, or leave --memory out")
	default:
		api.Logf(ctx, "suspending %s to copy its memory", spec.Name)
		return h.suspend(ctx, spec)
	}
}

// Restore implements backend.Hypervisor.
func (h *Hypervisor) Restore(ctx context.Context, spec backend.Spec, snapshot api.Name) error {
	saved := snapshotName(snapshot)
	if !h.exists(saved) {
		return api.Errorf(api.Failed, "the snapshot %s is damaged: Tart no longer has the VM %s", snapshot, saved).
			WithFix("run `tart-remote snapshot delete %s`", snapshot)
	}
	if h.hasSavedMemory(saved) {
		if err := h.checkNoTwin(saved, spec.Name); err != nil {
			return err
		}
	}
	return h.build(ctx, spec, string(saved), func(draft api.Name) error {
		if h.isRunning(spec.Name) {
			api.Logf(ctx, "stopping %s to replace its disk; the guest restarts", spec.Name)
		}
		if err := h.PowerOff(ctx, spec.Name); err != nil {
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
	return cmp.Or(h.tart(ctx, "rename", string(draft), string(name)), h.settle(ctx, name))
}

// settle finishes or undoes what a killed command left of a VM.
func (h *Hypervisor) settle(ctx context.Context, name api.Name) error {
	folders, err := h.folders()
	for _, folder := range folders {
		replaced := folder.Key() == replacedName(name).Key()
		switch {
		case replaced && !h.exists(name):
			err = cmp.Or(err, h.tart(ctx, "rename", string(folder), string(name)))
		case replaced || strings.HasPrefix(string(folder), draftPrefix(name)):
			err = cmp.Or(err, h.remove(ctx, folder))
		}
	}
	return err
}

// DeleteSnapshot implements backend.Hypervisor.
func (h *Hypervisor) DeleteSnapshot(ctx context.Context, snapshot api.Name) error {
	return h.Delete(ctx, snapshotName(snapshot))
}

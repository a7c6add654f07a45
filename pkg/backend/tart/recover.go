package tart

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// Recover implements backend.Recoverer.
func (h *Hypervisor) Recover(ctx context.Context, spec backend.Spec) error {
	h.discardOldDrafts(ctx)
	return cmp.Or(h.removeLeftovers(ctx, spec.Name), h.dropPartialMemory(ctx, spec))
}

// removeLeftovers removes a VM's drafts, and finishes or undoes a swap.
func (h *Hypervisor) removeLeftovers(ctx context.Context, name api.Name) error {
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

// discard removes a draft, even after ctx has ended. Recover tries again.
func (h *Hypervisor) discard(ctx context.Context, name api.Name) {
	_ = h.remove(context.WithoutCancel(ctx), name)
}

// discardOldDrafts removes the drafts that no command can still be working on,
// whatever its state folder. A killed command's `tart clone` can make one after
// all else of that VM has been cleared away.
func (h *Hypervisor) discardOldDrafts(ctx context.Context) {
	const longestWork = time.Hour // a draft appears only once its disk is copied
	folders, _ := h.folders()     // `ls` reports a failure
	for _, folder := range folders {
		if !strings.HasPrefix(string(folder), anyDraftPrefix) {
			continue
		}
		if info, err := os.Stat(h.path(folder)); err == nil && time.Since(info.ModTime()) > longestWork {
			h.discard(ctx, folder)
		}
	}
}

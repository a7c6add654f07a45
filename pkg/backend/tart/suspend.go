package tart

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/daemon"
)

// suspend only asks: `tart run` then saves the memory and exits, or fails and
// takes the VM down with it.
func (h *Hypervisor) suspend(ctx context.Context, spec backend.Spec) error {
	const limit = 10 * time.Minute
	if err := os.WriteFile(h.path(spec.Name, suspendingFile), nil, 0o600); err != nil {
		return err
	}
	// Giving up halfway would leave a VM that seems to run, and is about to stop.
	ctx = context.WithoutCancel(ctx)
	if err := h.tart(ctx, "suspend", string(spec.Name)); err != nil {
		return err
	}
	if err := cmp.Or(h.awaitExit(ctx, spec.Name, limit), h.dropPartialMemory(ctx, spec)); err != nil {
		return err
	}
	if !h.hasSavedMemory(spec.Name) {
		return fmt.Errorf("the guest's memory was not saved: %w", h.WhyStopped(ctx, spec))
	}
	return nil
}

// dropPartialMemory removes what a suspend that failed or was killed has left.
// Tart saves straight to the file's final name, never clears up, and takes any
// such file for a suspended VM. Only its log tells that the file is whole.
func (h *Hypervisor) dropPartialMemory(ctx context.Context, spec backend.Spec) error {
	suspending := h.path(spec.Name, suspendingFile)
	if !isThere(suspending) || h.isRunning(ctx, spec.Name) {
		return nil
	}
	if h.hasSavedMemory(spec.Name) && !strings.Contains(daemon.LogTail(spec.Log, logLimit), "snapshot created successfully") {
		api.Warnf(ctx, "Tart did not finish saving the memory of %s, so the guest starts afresh from its disk", spec.Name)
		if err := h.tart(context.WithoutCancel(ctx), "stop", string(spec.Name)); err != nil {
			return err
		}
	}
	return os.Remove(suspending)
}

// checkResumable refuses a resume in which Tart would drop the saved memory: it
// does so when a running VM has the same MAC address.
func (h *Hypervisor) checkResumable(ctx context.Context, name api.Name) error {
	if !h.hasSavedMemory(name) {
		return nil
	}
	return h.checkMACIsFree(ctx, name, name)
}

func (h *Hypervisor) checkMACIsFree(ctx context.Context, saved, name api.Name) error {
	ours, err := readConfig(h.path(saved))
	if err != nil {
		return err
	}
	list, err := h.List(ctx)
	for _, other := range list {
		if other.State != api.Running || other.Name.Key() == name.Key() {
			continue
		}
		if theirs, _ := readConfig(h.path(other.Name)); strings.EqualFold(theirs.MAC, ours.MAC) {
			return api.Errorf(api.Refused, "%s would lose its saved memory, because %s runs with the same MAC address", name, other.Name).
				WithFix("stop %s first, or use a snapshot saved without --memory", other.Name)
		}
	}
	return err
}

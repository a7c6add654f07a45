package host

import (
	"context"

	"tart-remote/pkg/api"
)

// saveRecording moves a recording out of a guest that is about to be stopped,
// replaced or detached. --force goes on without.
func (h *Host) saveRecording(ctx context.Context, f found, target api.Target) error {
	if !f.running() {
		return nil
	}
	limited, cancel := briefIfForced(ctx, target)
	defer cancel()
	switch err := h.supervisor(f.Name).SaveRecording(limited); {
	case err == nil || ctx.Err() != nil:
		return context.Cause(ctx)
	case target.Force:
		api.Warnf(ctx, "the recording in the guest is lost: %v", err)
		return nil
	default:
		return api.Errorf(api.AsError(err).Kind, "%s was left as it is, because its recording would be lost: %w", f.Name, err).
			WithFix("run `tart-remote record stop OUT` first, or add --force to give the recording up")
	}
}

// discardRecording leaves no video on someone's own machine, which outlives its name.
func (h *Host) discardRecording(ctx context.Context, f found) {
	if !f.running() || !f.Attached {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, briefSyncLimit)
	defer cancel()
	if err := h.supervisor(f.Name).DiscardRecording(ctx); err != nil {
		api.Warnf(ctx, "a recording stays on the machine: %v", err)
	}
}

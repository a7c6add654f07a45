package suite

import (
	"context"

	"tart-remote/pkg/api"
)

// In a cluster a worker can die, or the controller restart, under any test. What then
// fails says nothing about the app.

// maxLosses is how often a boot or an attempt is repeated. A test that always loses its VM
// may be the cause, and so fails.
const maxLosses = 3

// isLoss goes by the failed step alone, so that no later fault can excuse a real failure.
func (w *worker) isLoss(failure error) bool {
	inCluster := w.vm != nil && w.vm.Status.Worker != ""
	return api.AsError(failure).Lost || inCluster && api.NotRunning.Is(failure)
}

func (w *worker) wasLostBooting(ctx context.Context, failure error) bool {
	if !w.isLoss(failure) || api.TimedOut.Is(failure) { // as when the image has no SSH server
		return false
	}
	_, err := w.Host.Status(ctx, w.target.VM) // a host that is out of reach has no other VM to give
	return err == nil
}

package suite

import (
	"context"
	"errors"

	"tart-remote/pkg/api"
)

// In a cluster a worker can die, or the controller restart, under any test. What then
// fails says nothing about the app.

// maxLosses is how often a boot or an attempt is repeated. A test that always loses its VM
// may be the cause, and so fails.
const maxLosses = 3

// watchForLoss returns a check for later: why the VM has been lost since, or nil. The
// failure alone would not tell, since it may be any wait's timeout.
func (w *worker) watchForLoss(ctx context.Context) (whyLost func(failure error) error) {
	if !w.isInCluster() {
		return func(error) error { return nil }
	}
	before, _ := w.Host.Status(ctx, w.target.VM) // without it, any break since the boot counts
	return func(failure error) error { return w.whyLost(ctx, before, failure) }
}

func (w *worker) isInCluster() bool { return w.vm != nil && w.vm.Status.Worker != "" }

func (w *worker) whyLost(ctx context.Context, before api.Status, failure error) error {
	// Only a round trip shows a connection that has just fallen silent.
	_, unreachable := w.Host.Machine(w.target).Exec(ctx, api.Command{Argv: []string{"true"}}, api.Stdio{})
	now, err := w.Host.Status(ctx, w.target.VM)
	switch {
	case err != nil:
		return err
	case !now.Running:
		return now.ErrNotRunning()
	case unreachable != nil:
		return unreachable
	case now.Disconnects != before.Disconnects || api.AsError(failure).Lost:
		return errors.New("the connection to the guest broke")
	}
	return nil
}

func (w *worker) wasLostBooting(ctx context.Context, failure error) bool {
	if w.isInCluster() { // so the provisioning has failed
		return w.whyLost(ctx, w.vm.Status, failure) != nil
	}
	if !api.AsError(failure).Lost || w.vm.Status.Exists || w.Request.Settings.SSH != "" {
		return false
	}
	_, err := w.Host.Status(ctx, w.target.VM) // a host that is out of reach has no other VM to give
	return err == nil
}

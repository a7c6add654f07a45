package supervisor

import (
	"context"
	"net/http"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/wire"
)

// The calls that only the host makes, once it has checked the caller.
const (
	callReady  wire.Call[Readiness, api.None]    = "supervisor/ready"
	callSync   wire.Call[api.None, api.None]     = "supervisor/sync"
	callReport wire.Call[api.None, Report]       = "supervisor/report"
	callProbe  wire.Call[api.None, guest.System] = "supervisor/probe"

	callSaveRecording    wire.Call[api.None, api.None] = "supervisor/recording/save"
	callDiscardRecording wire.Call[api.None, api.None] = "supervisor/recording/discard"
)

// Readiness asks the supervisor to wait until the VM is usable.
type Readiness struct {
	Timeout time.Duration
	// TTL is the VM's time to live from now on.
	TTL time.Duration
}

// Report is what only the supervisor knows. Asking for it does not reset the idle timer.
type Report struct {
	// Address is empty until a login has shown that it is this guest's.
	Address string
	Idle    time.Duration
	Drivers []api.DriverChoice
}

func (s *supervisor) handleControl(mux *http.ServeMux) {
	callReady.Handle(mux, func(ctx context.Context, req Readiness) (api.None, error) {
		s.use.setTTL(req.TTL)
		ctx, cancel := context.WithTimeoutCause(ctx, req.Timeout, api.Errorf(api.TimedOut, "gave up after %s", req.Timeout))
		defer cancel()
		return api.None{}, s.run(ctx, true, s.machine.AwaitReady)
	})
	callSync.Handle(mux, func(ctx context.Context, _ api.None) (api.None, error) {
		return api.None{}, s.run(ctx, true, s.machine.Guest.Sync)
	})
	callSaveRecording.Handle(mux, func(ctx context.Context, _ api.None) (api.None, error) {
		return api.None{}, s.run(ctx, true, s.machine.SaveRecording)
	})
	callDiscardRecording.Handle(mux, func(ctx context.Context, _ api.None) (api.None, error) {
		return api.None{}, s.run(ctx, false, s.machine.DiscardRecording)
	})
	callProbe.Handle(mux, func(ctx context.Context, _ api.None) (guest.System, error) { return s.machine.Guest.Probe(ctx) })
	callReport.Handle(mux, func(context.Context, api.None) (Report, error) {
		return Report{Address: s.machine.Guest.LastSeen().Address, Idle: s.use.idle(), Drivers: s.machine.Choices()}, nil
	})
}

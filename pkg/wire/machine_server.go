package wire

import (
	"context"
	"net/http"

	"tart-remote/pkg/api"
)

// machines finds the machine that a call is aimed at.
type machines struct {
	mux  *http.ServeMux
	find func(api.Target) api.Machine
}

// HandleMachines serves the machines that find names.
func HandleMachines(mux *http.ServeMux, find func(api.Target) api.Machine) {
	ms := machines{mux, find}
	answer(ms, callElements, api.Machine.Elements)
	answer(ms, callNextView, api.Machine.NextView)
	answer(ms, callText, func(m api.Machine, ctx context.Context, _ api.None) (api.WindowText, error) { return m.Text(ctx) })
	answer(ms, callClipboard, func(m api.Machine, ctx context.Context, _ api.None) (string, error) { return m.Clipboard(ctx) })

	obey(ms, callProvision, api.Machine.Provision)
	obey(ms, callSetPermission, api.Machine.SetPermission)
	obey(ms, callOpen, api.Machine.Open)
	obey(ms, callStartIDE, api.Machine.StartIDE)
	obey(ms, callAttend, api.Machine.Attend)
	obey(ms, callTouch, withNoArgs(api.Machine.Touch))
	obey(ms, callStartRecording, withNoArgs(api.Machine.StartRecording))
	obey(ms, callStartTrace, withNoArgs(api.Machine.StartTrace))

	carry(ms, callForward, func(ctx context.Context, m api.Machine, port uint16, stdio api.Stdio) error {
		return m.Forward(ctx, port, stdio.In, stdio.Out)
	})
	carry(ms, callPush, func(ctx context.Context, m api.Machine, path string, stdio api.Stdio) error {
		return m.Push(ctx, path, stdio.In)
	})
	carry(ms, callPull, func(ctx context.Context, m api.Machine, path string, stdio api.Stdio) error {
		return m.Pull(ctx, path, stdio.Out)
	})
	carry(ms, callRecord, func(ctx context.Context, m api.Machine, req recordRequest, stdio api.Stdio) error {
		return m.Record(ctx, req.Length, req.Container, stdio.Out)
	})
	carry(ms, callStopRecording, func(ctx context.Context, m api.Machine, container api.Container, stdio api.Stdio) error {
		return m.StopRecording(ctx, container, stdio.Out)
	})

	callExec.HandleStream(mux, func(ctx context.Context, req aimed[api.Command], stdio api.Stdio, send func(int) error) error {
		code, err := find(req.Target).Exec(ctx, req.Args, stdio)
		if err != nil {
			return err
		}
		return send(code)
	})
	callPerform.HandleStream(mux, func(ctx context.Context, req aimed[api.Batch], _ api.Stdio, send func(api.Outcome) error) error {
		return find(req.Target).Perform(ctx, req.Args, send)
	})
	callStopTrace.HandleStream(mux, func(ctx context.Context, req aimed[api.None], _ api.Stdio, send func(api.TraceEntry) error) error {
		return find(req.Target).StopTrace(ctx, send)
	})
}

// answer serves a method that has a result.
func answer[Args, Res any](ms machines, call Call[aimed[Args], Res], method func(api.Machine, context.Context, Args) (Res, error)) {
	call.Handle(ms.mux, func(ctx context.Context, req aimed[Args]) (Res, error) {
		return method(ms.find(req.Target), ctx, req.Args)
	})
}

// obey serves a method that has no result.
func obey[Args any](ms machines, call Call[aimed[Args], api.None], method func(api.Machine, context.Context, Args) error) {
	carry(ms, call, func(ctx context.Context, m api.Machine, args Args, _ api.Stdio) error { return method(m, ctx, args) })
}

// carry serves a method that has streams and no result.
func carry[Args any](ms machines, call Call[aimed[Args], api.None], serve func(context.Context, api.Machine, Args, api.Stdio) error) {
	call.HandleStream(ms.mux, func(ctx context.Context, req aimed[Args], stdio api.Stdio, _ func(api.None) error) error {
		return serve(ctx, ms.find(req.Target), req.Args, stdio)
	})
}

func withNoArgs(method func(api.Machine, context.Context) error) func(api.Machine, context.Context, api.None) error {
	return func(m api.Machine, ctx context.Context, _ api.None) error { return method(m, ctx) }
}

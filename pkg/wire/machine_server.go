package wire

import (
	"context"
	"net/http"

	"tart-remote/pkg/api"
)

// Lender lends the machine that a call is aimed at, for the length of the call.
type Lender func(ctx context.Context, target api.Target, use func(context.Context, api.Machine) error) error

type machines struct {
	mux  *http.ServeMux
	lend Lender
}

// HandleMachines serves the machines of a lender.
func HandleMachines(mux *http.ServeMux, lend Lender) {
	ms := machines{mux, lend}
	answer(ms, callElements, api.Machine.Elements)
	answer(ms, callNextView, api.Machine.NextView)
	answer(ms, callInspect, api.Machine.Inspect)
	answer(ms, callText, api.Machine.Text)
	answer(ms, callClipboard, func(m api.Machine, ctx context.Context, _ api.None) (string, error) { return m.Clipboard(ctx) })
	answer(ms, callControl, func(m api.Machine, ctx context.Context, _ api.None) (api.Control, error) { return m.Control(ctx) })

	obey(ms, callProvision, api.Machine.Provision)
	obey(ms, callSetPermission, api.Machine.SetPermission)
	obey(ms, callOpen, api.Machine.Open)
	obey(ms, callStartIDE, api.Machine.StartIDE)
	obey(ms, callAttend, api.Machine.Attend)
	obey(ms, callTouch, withNoArgs(api.Machine.Touch))
	obey(ms, callStartRecording, withNoArgs(api.Machine.StartRecording))
	obey(ms, callDiscardVideo, withNoArgs(api.Machine.DiscardRecording))
	obey(ms, callStartTrace, withNoArgs(api.Machine.StartTrace))
	obey(ms, callEndTrace, api.Machine.EndTrace)

	carry(ms, callForward, func(ctx context.Context, m api.Machine, port uint16, stdio api.Stdio) error {
		return m.Forward(ctx, port, stdio.In, stdio.Out)
	})
	carry(ms, callPush, func(ctx context.Context, m api.Machine, path string, stdio api.Stdio) error {
		return m.Push(ctx, path, stdio.In)
	})
	carry(ms, callPull, func(ctx context.Context, m api.Machine, path string, stdio api.Stdio) error {
		return m.Pull(ctx, path, stdio.Out)
	})

	stream(ms, callRecord, func(ctx context.Context, m api.Machine, req recordRequest, stdio api.Stdio, send func(api.None) error) error {
		return m.Record(ctx, req.Length, sendVideo(req.Container, stdio, send))
	})
	stream(ms, callStopRecording, func(ctx context.Context, m api.Machine, container api.Container, stdio api.Stdio, send func(api.None) error) error {
		return m.StopRecording(ctx, sendVideo(container, stdio, send))
	})
	stream(ms, callExec, func(ctx context.Context, m api.Machine, cmd api.Command, stdio api.Stdio, send func(int) error) error {
		code, err := m.Exec(ctx, cmd, stdio)
		if err != nil {
			return err
		}
		return send(code)
	})
	stream(ms, callPerform, func(ctx context.Context, m api.Machine, batch api.Batch, _ api.Stdio, send func(api.Outcome) error) error {
		return m.Perform(ctx, batch, send)
	})
	stream(ms, callWatchActivity, func(ctx context.Context, m api.Machine, _ api.None, _ api.Stdio, send func([]api.Activity) error) error {
		return m.WatchActivity(ctx, send)
	})
	stream(ms, callReadTrace, func(ctx context.Context, m api.Machine, after api.TracePosition, _ api.Stdio, send func(tracePart) error) error {
		end, err := m.ReadTrace(ctx, after, func(entry api.TraceEntry) error { return send(tracePart{Entry: &entry}) })
		if err != nil {
			return err
		}
		return send(tracePart{End: end})
	})
}

// stream serves a method that has streams and results.
func stream[Args, Res any](ms machines, call Call[aimed[Args], Res], serve func(context.Context, api.Machine, Args, api.Stdio, func(Res) error) error) {
	call.HandleStream(ms.mux, func(ctx context.Context, req aimed[Args], stdio api.Stdio, send func(Res) error) error {
		return ms.lend(api.WithCaller(ctx, req.Caller), req.Target, func(ctx context.Context, m api.Machine) error {
			return serve(ctx, m, req.Args, stdio, send)
		})
	})
}

// answer serves a method that has a result.
func answer[Args, Res any](ms machines, call Call[aimed[Args], Res], method func(api.Machine, context.Context, Args) (Res, error)) {
	stream(ms, call, func(ctx context.Context, m api.Machine, args Args, _ api.Stdio, send func(Res) error) error {
		result, err := method(m, ctx, args)
		if err != nil {
			return err
		}
		return send(result)
	})
}

// obey serves a method that has no result.
func obey[Args any](ms machines, call Call[aimed[Args], api.None], method func(api.Machine, context.Context, Args) error) {
	carry(ms, call, func(ctx context.Context, m api.Machine, args Args, _ api.Stdio) error { return method(m, ctx, args) })
}

// carry serves a method that has streams and no result.
func carry[Args any](ms machines, call Call[aimed[Args], api.None], serve func(context.Context, api.Machine, Args, api.Stdio) error) {
	stream(ms, call, func(ctx context.Context, m api.Machine, args Args, stdio api.Stdio, _ func(api.None) error) error {
		return serve(ctx, m, args, stdio)
	})
}

func withNoArgs(method func(api.Machine, context.Context) error) func(api.Machine, context.Context, api.None) error {
	return func(m api.Machine, ctx context.Context, _ api.None) error { return method(m, ctx) }
}

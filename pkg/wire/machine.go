package wire

import (
	"context"
	"io"
	"slices"
	"time"

	"tart-remote/pkg/api"
)

// aimed is a request to one machine.
type aimed[Args any] struct {
	Target api.Target
	Caller api.Caller
	Args   Args
}

func aim[Args any](ctx context.Context, m machine, args Args) aimed[Args] {
	return aimed[Args]{m.target, api.CallerOf(ctx), args}
}

type recordRequest struct {
	Length    time.Duration
	Container api.Container
}

// tracePart is an entry, or after the last one the position reached.
type tracePart struct {
	Entry *api.TraceEntry
	End   api.TracePosition
}

// The calls of a machine.
const (
	callTouch          Call[aimed[api.None], api.None]               = "machine/touch"
	callExec           Call[aimed[api.Command], int]                 = "machine/exec"
	callForward        Call[aimed[uint16], api.None]                 = "machine/forward"
	callPush           Call[aimed[string], api.None]                 = "machine/push"
	callPull           Call[aimed[string], api.None]                 = "machine/pull"
	callPerform        Call[aimed[api.Batch], api.Outcome]           = "machine/perform"
	callElements       Call[aimed[api.ElementQuery], api.Listing]    = "machine/elements"
	callText           Call[aimed[api.TextQuery], api.WindowText]    = "machine/text"
	callClipboard      Call[aimed[api.None], string]                 = "machine/clipboard"
	callRecord         Call[aimed[recordRequest], api.None]          = "machine/record"
	callStartRecording Call[aimed[api.None], api.None]               = "machine/record/start"
	callStopRecording  Call[aimed[api.Container], api.None]          = "machine/record/stop"
	callDiscardVideo   Call[aimed[api.None], api.None]               = "machine/record/discard"
	callProvision      Call[aimed[api.ProvisionRequest], api.None]   = "machine/provision"
	callSetPermission  Call[aimed[api.PermissionChange], api.None]   = "machine/permission"
	callOpen           Call[aimed[api.OpenRequest], api.None]        = "machine/open"
	callStartIDE       Call[aimed[api.IDELaunch], api.None]          = "machine/start-ide"
	callStartTrace     Call[aimed[api.None], api.None]               = "machine/trace/start"
	callReadTrace      Call[aimed[api.TracePosition], tracePart]     = "machine/trace/read"
	callEndTrace       Call[aimed[api.TracePosition], api.None]      = "machine/trace/end"
	callNextView       Call[aimed[api.ViewRequest], api.View]        = "machine/view/next"
	callAttend         Call[aimed[api.ViewerID], api.None]           = "machine/view/attend"
	callControl        Call[aimed[api.None], api.Control]            = "machine/view/control"
	callInspect        Call[aimed[api.InspectQuery], api.Inspection] = "machine/view/inspect"
	callWatchActivity  Call[aimed[api.None], []api.Activity]         = "machine/activity"
)

// Machine is one of the machines that a client's peer serves.
func Machine(client Client, target api.Target) api.Machine { return machine{client, target} }

type machine struct {
	client Client
	target api.Target
}

func ask[Args, Res any](ctx context.Context, m machine, call Call[aimed[Args], Res], args Args) (Res, error) {
	return call.Do(ctx, m.client, aim(ctx, m, args))
}

func pipe[Args any](ctx context.Context, m machine, call Call[aimed[Args], api.None], args Args, in io.Reader, out io.Writer) error {
	return errorOnly(call.Pipe(ctx, m.client, aim(ctx, m, args), api.Stdio{In: in, Out: out}))
}

func (m machine) Touch(ctx context.Context) error {
	return errorOnly(ask(ctx, m, callTouch, api.None{}))
}

func (m machine) Exec(ctx context.Context, cmd api.Command, stdio api.Stdio) (int, error) {
	return callExec.Pipe(ctx, m.client, aim(ctx, m, cmd), stdio)
}

func (m machine) Forward(ctx context.Context, port uint16, in io.Reader, out io.Writer) error {
	return pipe(ctx, m, callForward, port, in, out)
}

func (m machine) Push(ctx context.Context, path string, archive io.Reader) error {
	return pipe(ctx, m, callPush, path, archive, nil)
}

func (m machine) Pull(ctx context.Context, path string, archive io.Writer) error {
	return pipe(ctx, m, callPull, path, nil, archive)
}

func (m machine) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	err := callPerform.Stream(ctx, m.client, aim(ctx, m, batch), api.Stdio{}, done)
	if err != nil && ctx.Err() != nil && slices.ContainsFunc(batch.Steps, mayHoldSecret) {
		// A cancelled call returns at once, while the guest's keymap or clipboard still has the secret.
		const cleanUpLimit = 5 * time.Second
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
		defer cancel()
		_ = m.Perform(ctx, api.Batch{}, nil) // the guest cleans up, whether or not anyone waits
	}
	return err
}

func mayHoldSecret(step api.Step) bool {
	return step.Fill != nil || step.Type != nil && step.Type.Secret
}

func (m machine) Elements(ctx context.Context, query api.ElementQuery) (api.Listing, error) {
	return ask(ctx, m, callElements, query)
}

func (m machine) Text(ctx context.Context, query api.TextQuery) (api.WindowText, error) {
	return ask(ctx, m, callText, query)
}

func (m machine) Clipboard(ctx context.Context) (string, error) {
	return ask(ctx, m, callClipboard, api.None{})
}

func (m machine) Record(ctx context.Context, length time.Duration, out api.VideoOutput) error {
	return receiveVideo(ctx, m, callRecord, recordRequest{length, out.Container}, out)
}

func (m machine) StartRecording(ctx context.Context) error {
	return errorOnly(ask(ctx, m, callStartRecording, api.None{}))
}

func (m machine) StopRecording(ctx context.Context, out api.VideoOutput) error {
	return receiveVideo(ctx, m, callStopRecording, out.Container, out)
}

func (m machine) DiscardRecording(ctx context.Context) error {
	return errorOnly(ask(ctx, m, callDiscardVideo, api.None{}))
}

func (m machine) Provision(ctx context.Context, req api.ProvisionRequest) error {
	return errorOnly(ask(ctx, m, callProvision, req))
}

func (m machine) SetPermission(ctx context.Context, change api.PermissionChange) error {
	return errorOnly(ask(ctx, m, callSetPermission, change))
}

func (m machine) Open(ctx context.Context, req api.OpenRequest) error {
	return errorOnly(ask(ctx, m, callOpen, req))
}

func (m machine) StartIDE(ctx context.Context, req api.IDELaunch) error {
	return errorOnly(ask(ctx, m, callStartIDE, req))
}

func (m machine) StartTrace(ctx context.Context) error {
	return errorOnly(ask(ctx, m, callStartTrace, api.None{}))
}

func (m machine) ReadTrace(ctx context.Context, after api.TracePosition, each func(api.TraceEntry) error) (end api.TracePosition, err error) {
	err = callReadTrace.Stream(ctx, m.client, aim(ctx, m, after), api.Stdio{}, func(part tracePart) error {
		if part.Entry == nil {
			end = part.End
			return nil
		}
		return each(*part.Entry)
	})
	return end, err
}

func (m machine) EndTrace(ctx context.Context, saved api.TracePosition) error {
	return errorOnly(ask(ctx, m, callEndTrace, saved))
}

func (m machine) NextView(ctx context.Context, req api.ViewRequest) (api.View, error) {
	return ask(ctx, m, callNextView, req)
}

func (m machine) Attend(ctx context.Context, viewer api.ViewerID) error {
	return errorOnly(ask(ctx, m, callAttend, viewer))
}

func (m machine) Control(ctx context.Context) (api.Control, error) {
	return ask(ctx, m, callControl, api.None{})
}

func (m machine) Inspect(ctx context.Context, query api.InspectQuery) (api.Inspection, error) {
	return ask(ctx, m, callInspect, query)
}

func (m machine) WatchActivity(ctx context.Context, each func([]api.Activity) error) error {
	return callWatchActivity.Stream(ctx, m.client, aim(ctx, m, api.None{}), api.Stdio{}, each)
}

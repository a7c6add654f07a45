package agent

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"tart-remote/internal/model"
	"tart-remote/internal/tools"
	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

// maxIdle is how long a run may stand still before the model has to see the screen again.
const maxIdle = 2 * time.Minute

const (
	personNote    = "A person took control of the desktop, and has given it back. They may have changed anything, so look before you go on."
	idleNote      = "The run was paused for a while, so the screen may have changed."
	truncatedNote = "Your reply was cut off at the length limit. Go on in smaller pieces."
	textCallNote  = "Your tool call arrived as plain text, and was not run. Make a real tool call."
	emptyNote     = "Your reply was empty. Call a tool, or give the answer."
)

// addTurn completes the next message to the model, or the first of a new conversation.
func (r *Run) addTurn(ctx context.Context, anew bool) error {
	control, err := r.awaitPerson(ctx)
	if err != nil {
		return r.pauseFor(ctx, LostVM, err)
	} else if r.pause != nil {
		return nil
	}
	m, parts, look := message{PersonInput: control.LastInput}, slices.Clone(r.notes), true
	switch reply := r.lastReply(); {
	case anew:
		if m.Prompt, err = r.newPrompt(); err != nil {
			return err
		}
		parts = slices.Insert(parts, 0, r.describeTask(), r.summary.String())
	case reply.Stop == model.Truncated:
		parts = append(parts, truncatedNote)
	case len(reply.Calls) == 0 && isCallAsText(reply.Text):
		api.Warnf(ctx, "the model's tool call came as plain text; if that goes on, turn on its server's parser of tool calls")
		parts = append(parts, textCallNote)
	case len(reply.Calls) == 0 && len(parts) == 0:
		parts = append(parts, emptyNote)
	}
	switch {
	case r.personHasActed(control) && r.turns > 0:
		parts = append(parts, personNote)
	case !anew && r.clock.idleSince(r.lastLook) > maxIdle:
		parts = append(parts, idleNote)
	default:
		look = anew
	}
	var picture *model.Image
	if look {
		shot := r.callTool(ctx, "screenshot", "")
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		parts, picture = append(parts, shot.Text), imageOf(shot)
	}
	m.Text = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	return r.recordWith(record{Message: &m}, picture)
}

// isCallAsText recognises the forms in which open models write a call, which a server may pass on unparsed.
func isCallAsText(text string) bool {
	var call struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	if json.Unmarshal([]byte(text), &call) == nil && call.Name != "" && len(call.Arguments)+len(call.Parameters) > 0 {
		return true
	}
	return slices.ContainsFunc([]string{"<tool_call>", "<|tool_call", "[TOOL_CALLS]", "<function="}, func(mark string) bool { return strings.Contains(text, mark) })
}

func (r *Run) personHasActed(control api.Control) bool {
	return !control.LastInput.IsZero() && !control.LastInput.Equal(r.personInput)
}

// awaitPerson returns once nobody has control of the desktop, or a viewer has paused the run.
func (r *Run) awaitPerson(ctx context.Context) (api.Control, error) {
	control, err := r.control(ctx)
	if err != nil || control.Controller == "" {
		return control, err
	}
	api.Logf(ctx, "a person has control of %s; the run goes on when they give it back", r.task.VM)
	r.clock.stop()
	defer r.clock.start()
	err = wait.Poll(ctx, time.Second/4, func() (bool, error) {
		control, err = r.control(ctx)
		return control.Controller == "" || !r.applyWaitingCommands(ctx), err
	})
	return control, err
}

// control tries for a moment, because a laptop that has woken needs one to find its network.
func (r *Run) control(ctx context.Context) (api.Control, error) {
	for delay := time.Second; ; delay *= 2 {
		control, err := r.machine.Control(ctx)
		if err == nil || api.NotRunning.Is(err) || api.Refused.Is(err) || delay > 4*time.Second || wait.Sleep(ctx, delay) != nil {
			return control, err
		}
	}
}

func (r *Run) askModel(ctx context.Context) error {
	asking, cancel := r.withinBudget(ctx, 0)
	defer cancel()
	api.Report(ctx, api.Event{Message: "waiting for " + r.model.String(), Transient: true})
	reply, err := r.Client.Next(asking, r.conversation)
	if err == nil {
		if err = r.record(record{Reply: &reply}); err == nil {
			r.logReply(ctx, reply)
		}
		return err
	}
	var fault model.Fault
	if failure, ok := errors.AsType[*model.Error](err); ok {
		fault = failure.Fault
	}
	switch {
	case asking.Err() != nil:
		return nil // advance says why
	case fault == model.TooLong && len(r.conversation.Turns) > 1:
		api.Logf(ctx, "the conversation has grown too long for the model; going on from a summary")
		return r.addTurn(ctx, true)
	case r.turns == 0 && fault != model.NoCredit && fault != model.Unavailable:
		// There is no work to keep, and a paused run would hold its VM's slot.
		return errors.Join(err, r.finish(Failed, err.Error()))
	}
	return r.pauseFor(ctx, ProviderFault, err)
}

// withinBudget ends a context so long after the time is used up.
func (r *Run) withinBudget(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx) // exec would take a deadline for its own timeout
	timer := time.AfterFunc(r.limits.Total.Time-r.used().Time+grace, cancel)
	return ctx, func() { timer.Stop(); cancel() }
}

func (r *Run) logReply(ctx context.Context, reply model.Reply) {
	api.Logf(ctx, "turn %d: %d tokens in (%d cached), %d out; %d of %d used",
		r.turns, reply.Usage.Input, reply.Usage.Cached, reply.Usage.Output, r.used().Tokens, r.limits.Total.Tokens)
	if len(reply.Calls) > 0 && strings.TrimSpace(reply.Text) != "" {
		api.Logf(ctx, "  # %s", clip(reply.Text, maxLogLine))
	}
}

func imageOf(result tools.Result) *model.Image {
	if result.Picture == nil {
		return nil
	}
	return &model.Image{MediaType: screenshotType, Data: result.Picture.Data}
}

package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/risk"
	"tart-remote/pkg/desktop/steps"
)

// guardedHost gives the tools the one machine.
type guardedHost struct {
	api.Host
	machine api.Machine
}

func (h guardedHost) Machine(api.Target) api.Machine { return h.machine }

// guardedMachine is the VM as the tools see it. It sends one action at a time, writes each to the
// journal first, pauses before a risky one, and sends none twice.
type guardedMachine struct {
	api.Machine
	run *Run
	// reached counts the actions that the current call has asked for.
	reached int
	// report goes to the user, where a tool's own context reports to the model.
	report func(api.Event)
}

// rewind comes before each call.
func (m *guardedMachine) rewind(ctx context.Context) {
	m.reached, m.report = 0, func(event api.Event) { api.Report(ctx, event) }
}

// request is an action that a tool asks for.
type request struct {
	entry api.TraceEntry
	// continues is as in action.
	continues bool
	// risk is known beforehand for a command or a launch. The supervisor finds a step's.
	risk *api.Risk
	// send does it, and fills in the outcome.
	send func(ctx context.Context, approved string, done *action) error
}

func (r request) changesGuest() bool {
	return r.entry.Step == nil || steps.KindOf(*r.entry.Step).Effect == steps.Input
}

// Perform implements api.Machine.
func (m *guardedMachine) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	for i, step := range batch.Steps {
		outcome, err := m.performStep(ctx, step)
		if err != nil {
			return api.AsError(err).WithStep(i + 1)
		}
		if err := done(outcome); err != nil {
			return err
		}
	}
	return nil
}

func (m *guardedMachine) performStep(ctx context.Context, step api.Step) (outcome api.Outcome, err error) {
	if step.Screenshot != nil {
		err = m.Machine.Perform(ctx, api.Batch{Steps: []api.Step{step}}, func(taken api.Outcome) error { outcome = taken; return nil })
		return outcome, err
	}
	parts := risk.Split(step)
	for i, part := range parts {
		done, err := m.do(ctx, request{entry: api.TraceEntry{Step: &part}, continues: i > 0, send: m.sendStep})
		if err != nil && i > 0 {
			return outcome, fmt.Errorf("%s, and for what came next: %w", describeSent(parts[:i]), err)
		} else if err != nil {
			return outcome, err
		}
		outcome = done.Outcome
	}
	return outcome, nil
}

func (m *guardedMachine) sendStep(ctx context.Context, approved string, done *action) error {
	batch := api.Batch{Steps: []api.Step{*done.Step}, Guard: &api.Guard{Approved: approved}, Replayable: m.run.task.SaveTest != ""}
	var worked bool
	err := m.Machine.Perform(ctx, batch, func(outcome api.Outcome) error {
		done.Outcome, worked = outcome, true
		return nil
	})
	if worked {
		if done.Outcome.IntoPassword {
			done.TraceEntry = asSecret(done.TraceEntry)
		}
		return nil
	}
	failure := api.AsError(err)
	if click := done.Step.Click; failure.Risk != nil && failure.Risk.Effect != api.Unchecked && click != nil && click.Count > 1 {
		return api.Errorf(api.Usage, "not done: this would %s, which %s each time", failure.Risk.Action, failure.Risk.Effect).
			WithFix("click once; to open an item, click it and press return")
	}
	done.Unsure = failure.Step == 0 || ctx.Err() != nil // the supervisor's verdict has not arrived
	return err
}

// Exec implements api.Machine.
func (m *guardedMachine) Exec(ctx context.Context, cmd api.Command, stdio api.Stdio) (int, error) {
	input, err := io.ReadAll(stdio.In)
	if err != nil {
		return 0, err
	}
	stdio.In = strings.NewReader(string(input))
	recorded, sent := cmd, false
	if len(input) > 0 { // a script's commands have no stdin
		recorded.Line = "printf %s " + shellescape.Quote(string(input)) + " | {\n" + cmd.Line + "\n}"
	}
	done, err := m.do(ctx, request{
		entry: api.TraceEntry{Command: &recorded}, risk: risk.OfCommand(cmd.Line, string(input)),
		send: func(ctx context.Context, _ string, done *action) (err error) {
			done.ExitCode, err = m.Machine.Exec(ctx, cmd, stdio)
			if sent = true; err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return errors.New("the command was killed at its timeout")
			}
			done.Unsure = err != nil
			return err
		},
	})
	if err == nil && !sent {
		fmt.Fprint(stdio.Err, "[the command ran to its end, but the run was then interrupted and its output is lost]")
	}
	return done.ExitCode, err
}

// Open implements api.Machine.
func (m *guardedMachine) Open(ctx context.Context, req api.OpenRequest) error {
	_, err := m.do(ctx, request{
		entry: api.TraceEntry{Opened: req.Target, OpenedWith: req.Args}, risk: risk.OfLaunch(req.Target, req.Args),
		send: func(ctx context.Context, _ string, done *action) error {
			return noteIfUnsure(ctx, done, m.Machine.Open(ctx, req))
		},
	})
	return err
}

// StartIDE implements api.Machine.
func (m *guardedMachine) StartIDE(ctx context.Context, launch api.IDELaunch) error {
	_, err := m.do(ctx, request{
		entry: api.TraceEntry{Omitted: strings.TrimSpace("start-ide " + launch.Project)},
		send: func(ctx context.Context, _ string, done *action) error {
			return noteIfUnsure(ctx, done, m.Machine.StartIDE(ctx, launch))
		},
	})
	return err
}

func noteIfUnsure(ctx context.Context, done *action, err error) error {
	done.Unsure = err != nil && (api.AsError(err).Unanswered || api.NotRunning.Is(err) || ctx.Err() != nil)
	return err
}

// do carries out an action, or gives the outcome that it had before the run was interrupted.
func (m *guardedMachine) do(ctx context.Context, req request) (action, error) {
	call := m.run.call
	if m.reached++; m.reached <= len(call.actions) {
		done := call.actions[m.reached-1]
		if done.Failure != "" {
			return done, explain(done, errors.New(done.Failure))
		}
		return done, nil
	}
	if call.intent == nil && !m.run.applyWaitingCommands(ctx) {
		return action{}, api.Errorf(api.Paused, "the run is paused")
	}
	done := action{TraceEntry: req.entry, Continues: req.continues}
	done.Time = time.Now()
	var err error
	if call.intent != nil {
		done.Unsure, err = true, errors.New("the run was interrupted")
	} else {
		m.report(api.Event{Message: "  " + describe(withoutText(req.entry)), Transient: true})
		err = m.send(ctx, req, &done)
	}
	if err != nil {
		failure := api.AsError(err)
		if failure.Risk != nil {
			return done, errors.Join(err, m.run.record(record{Pause: &Pause{Reason: Approval, Message: failure.Message, Risk: failure.Risk}}))
		}
		if m.run.call.intent == nil && ctx.Err() != nil { // nothing has changed, so it can be tried again
			return done, err
		}
		done.Failure, done.Unsure = failure.Describe(), done.Unsure && req.changesGuest()
	}
	done.Took = time.Since(done.Time)
	if err := m.run.record(record{Action: &done}); err != nil {
		return done, err
	}
	m.logAction(done)
	return done, explain(done, err)
}

// send makes the checks that come before an action, and then sends it.
func (m *guardedMachine) send(ctx context.Context, req request, done *action) error {
	r := m.run
	if !req.changesGuest() {
		return req.send(ctx, "", done)
	}
	var approved string
	if r.hasUnusedApproval() {
		approved = r.call.risk.Fingerprint
	} else if r.call.answer != nil {
		return api.Errorf(api.Refused, "not done: the user has refused to let you %s", r.call.risk.Action).
			WithFix("unless the user has said otherwise, do not try it in another way: go on without it, ask, or give up")
	}
	switch control, err := r.control(ctx); {
	case len(r.notes) > 0:
		return api.Errorf(api.Refused, "not done: the user has said something").WithFix("read that first")
	case err != nil:
		return fmt.Errorf("not done: %w", err)
	case r.personHasActed(control):
		return api.Errorf(api.Refused, "not done: a person took control of the desktop").WithFix("look at the screen as they have left it")
	case req.entry.Step != nil && approved == "" && r.clock.idleSince(r.lastLook) > maxIdle:
		return api.Errorf(api.Failed, "not done: the run was paused for a while, so the screen may have changed").
			WithFix("look at the screenshot, and repeat the steps that are still right")
	case req.risk != nil && req.risk.Fingerprint != approved:
		return api.ErrNeedsApproval(*req.risk)
	}
	if err := r.record(record{Intent: &req.entry}); err != nil {
		return err
	}
	return req.send(ctx, approved, done)
}

// explain tells the model of an action whose fate is unknown.
func explain(done action, err error) error {
	if !done.Unsure {
		return err
	}
	return api.Errorf(api.Failed, "this may or may not have been done, or only in part: %w", err).
		WithFix("find out from the screen or the guest's files before you repeat it")
}

func (m *guardedMachine) logAction(done action) {
	var outcome string
	if done.Failure != "" {
		done.TraceEntry, outcome = withoutText(done.TraceEntry), " (failed)"
	}
	if done.Unsure {
		outcome = " (outcome unknown)"
	}
	m.report(api.Event{Message: "  " + clip(describe(done.TraceEntry), maxLogLine) + outcome})
}

// Package agent does a task on a VM with a language model, as `tart-remote run`. The model picks
// the actions, and this package keeps the rules: approvals, budgets and checked files.
//
// A run is its journal. Each event is written before it takes effect, and the next thing to do
// follows from the records alone, so resuming after a kill is no special case.
package agent

import (
	"context"
	"errors"
	"strings"
	"time"

	"tart-remote/internal/model"
	"tart-remote/internal/tools"
	"tart-remote/pkg/api"
)

// Run is one task, and what has been done of it.
type Run struct {
	progress
	Environment
	id      ID
	store   Store
	journal *journal
	clock   clock
	// isResumed says that an earlier process began the run.
	isResumed bool

	// Work sets these.
	machine  api.Machine
	guarded  *guardedMachine
	toolbox  *tools.Toolbox
	tools    []tools.Tool
	commands chan waitingCommand
}

// Environment is what a run needs and does not store.
type Environment struct {
	Host   api.Host
	Client *model.Client
	// Login has the passwords for the VM, and whether to use it by force.
	Login api.UpRequest
	// ReadScript reads the script that Disposable.Provision names.
	ReadScript func(path string) ([]byte, error)
	// Ask, unless nil, puts a pause to the user. Without an answer the run stays paused.
	Ask func(context.Context, Pause) (answer Answer, answered bool)
	// HasViewer keeps Work waiting at every pause, for a viewer's Command.
	HasViewer bool
}

// Task is what the run was started with.
func (r *Run) Task() Task { return r.task }

// Model is the one that the run talks to.
func (r *Run) Model() ModelChoice { return r.model }

// SetModel goes on with another model, which is given a summary of the work so far.
func (r *Run) SetModel(choice ModelChoice) error {
	switch {
	case choice == r.model || r.end != nil:
		return nil
	case r.nextCall() != nil:
		return api.Errorf(api.Usage, "the model cannot be changed while an action of %s is waiting", r.model.Spec).
			WithFix("resume without --model, --base-url and --coordinates")
	}
	return r.record(record{Model: &choice})
}

// KeptFor is how long the run's own VM outlives this process, or zero if there is none.
func (r *Run) KeptFor() time.Duration {
	if r.task.Disposable == nil || r.guest == nil {
		return 0
	}
	return r.task.Disposable.TTL
}

// Close lets another process resume the run.
func (r *Run) Close() { r.journal.close() }

// Work goes on until the run ends or pauses, which Status then tells. After an error it can be
// resumed, unless Status says that it has failed.
func (r *Run) Work(ctx context.Context, env Environment) error {
	r.Environment = env
	if r.end != nil {
		r.deleteVM(ctx) // in case a kill came first
		return nil
	}
	working, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop, err := r.listen(cancel)
	if err != nil {
		return err
	}
	release, err := r.holdVM(working)
	defer release()
	if err == nil && r.end == nil {
		err = r.work(working)
	}
	stop() // first, so that no cancel is accepted after this check
	if r.end == nil && errors.Is(context.Cause(working), errCancelled) {
		return r.finish(Cancelled, errCancelled.Error())
	}
	return err
}

func (r *Run) work(ctx context.Context) (err error) {
	r.guarded = &guardedMachine{Machine: r.machine, run: r}
	r.toolbox = tools.New(ctx, guardedHost{r.Host, r.guarded}, tools.Options{
		Up: api.UpRequest{Target: r.target()}, Grid: r.model.Grid, OneVM: true,
		MaxWait: 2 * api.DefaultIDETimeout, // no work may go on behind the journal's back
	})
	defer r.toolbox.Close()
	r.tools = r.toolbox.Tools()
	r.clock.start()
	for r.end == nil && err == nil {
		if r.applyWaitingCommands(ctx) {
			err = r.advance(ctx)
		} else if answered, err := r.askUser(ctx); !answered || err != nil {
			return err
		}
	}
	return err
}

// advance does the one thing that comes next.
func (r *Run) advance(ctx context.Context) error {
	reply := r.lastReply()
	isLastWord := reply != nil && len(reply.Calls) == 0 && len(r.notes) == 0
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case reply != nil && reply.Stop == model.Declined:
		return r.finish(Failed, strings.TrimSuffix("the model has declined the task: "+reply.Text, ": "))
	case isLastWord && reply.Stop == model.Complete && strings.TrimSpace(reply.Text) != "" && !isCallAsText(reply.Text):
		return r.answer(ctx, strings.TrimSpace(reply.Text))
	case r.nextCall() != nil:
		return r.runCall(ctx, *r.nextCall())
	}
	switch pause := r.limits.reached(r.used()); {
	case pause != nil:
		return r.record(record{Pause: pause})
	case r.repetition.isStuck():
		return r.record(record{Pause: &Pause{Reason: Repetition, Message: "the model keeps doing the same thing, and nothing changes"}})
	case r.awaitsReply() && !r.modelChanged:
		return r.askModel(ctx)
	}
	return r.addTurn(ctx, r.modelChanged || reply == nil)
}

// answer ends the run with the model's last word.
func (r *Run) answer(ctx context.Context, text string) error {
	switch {
	case r.lastDeliveryFailed && len(r.deliveries) == 0:
		return r.finish(Failed, "the model has answered, but none of its files was delivered. It says: "+text)
	case r.lastDeliveryFailed:
		api.Warnf(ctx, "the last file that the model tried to deliver was refused")
	}
	if r.task.SaveTest != "" {
		if err := r.saveTest(ctx); err != nil {
			return r.pauseFor(ctx, CannotSave, err)
		}
	}
	return r.finish(Done, text)
}

func (r *Run) finish(state State, text string) error {
	return r.record(record{End: &end{State: state, Text: text}})
}

func (r *Run) record(event record) error { return r.recordWith(event, nil) }

func (r *Run) recordWith(event record, picture *model.Image) error {
	event.moment = r.clock.now()
	if err := r.journal.append(event, picture); err != nil {
		return err
	}
	r.apply(event, picture)
	return nil
}

func (r *Run) used() Budget { return r.usedAt(r.clock.now()) }

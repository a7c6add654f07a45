// Package trace records what is done to a VM. The trace is on disk beside the VM,
// so it outlives its supervisor.
package trace

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// screenshotTimeout limits the screenshot of a failure, since the caller's context may have ended.
const screenshotTimeout = 5 * time.Second

// Recorder passes calls on, and records them while a trace runs.
type Recorder struct {
	desktop api.Desktop
	journal *journal
	secrets Secrets
	// personRecorded keeps a person's consecutive inputs to one entry.
	personRecorded atomic.Bool
}

var _ api.Tracing = (*Recorder)(nil)

// NewRecorder keeps its trace in dir, and continues one that is already there.
func NewRecorder(dir string, desktop api.Desktop) *Recorder {
	return &Recorder{desktop: desktop, journal: openJournal(dir)}
}

// StartTrace begins a trace, unless one runs.
func (r *Recorder) StartTrace(context.Context) error {
	r.personRecorded.Store(false)
	return r.journal.start()
}

// ReadTrace passes each entry after a position. The last, if there are any, is a
// screenshot of the final screen.
func (r *Recorder) ReadTrace(ctx context.Context, after api.TracePosition, each func(api.TraceEntry) error) (api.TracePosition, error) {
	if r.journal.running() && !r.journal.endsAt(after) {
		if end := r.screenshot(ctx); end.Picture != nil {
			// Only a picture is lost if this fails.
			_ = r.journal.append(api.TraceEntry{Time: time.Now(), Step: &api.Step{Screenshot: &api.Screenshot{}}, Outcome: end})
		}
	}
	return r.journal.readEntries(ctx, after, each)
}

// EndTrace stops the trace, and deletes what has been saved of it.
func (r *Recorder) EndTrace(ctx context.Context, saved api.TracePosition) error {
	kept, err := r.journal.end(saved)
	if err == nil {
		r.secrets.keepLast(0)
	}
	if kept && err == nil {
		api.Warnf(ctx, "more steps came while the files were saved; `tart-remote trace stop` to another folder saves those")
	}
	return err
}

// Perform calls the desktop's, and records each step.
func (r *Recorder) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	if !r.journal.running() || len(batch.Steps) == 0 {
		return r.desktop.Perform(ctx, batch, done)
	}
	if batch.Viewer != "" { // a person's keys may spell a password
		if !r.personRecorded.Swap(true) {
			r.Omit(ctx, "a person's input through `view`")
		}
		return r.desktop.Perform(ctx, batch, done)
	}
	r.personRecorded.Store(false)

	illustrated := batch
	illustrated.Illustrate, illustrated.Replayable = true, true
	finished, began := 0, time.Now()
	var callerFailure error
	err := r.desktop.Perform(ctx, illustrated, func(outcome api.Outcome) error {
		step := batch.Steps[finished]
		r.record(ctx, began, api.TraceEntry{Step: new(steps.WithoutSecret(step)), Outcome: outcome})
		r.secrets.Add(steps.SecretText(step)) // its own control was named before it was typed
		if step.Screenshot == nil && !batch.Illustrate {
			outcome.Picture = nil
		}
		if !batch.Replayable {
			outcome.Replay = nil
		}
		if done != nil {
			callerFailure = done(outcome)
		}
		finished, began = finished+1, time.Now()
		return callerFailure
	})
	// A step that waits for approval has not happened. It is recorded when it does.
	if err != nil && callerFailure == nil && !api.Paused.Is(err) {
		step := batch.Steps[batch.FailedStep(err, finished)]
		r.secrets.Add(steps.SecretText(step))
		r.record(ctx, began, api.TraceEntry{Step: new(steps.WithoutSecret(step)), Failure: failureOf(err), Outcome: r.screenshot(ctx)})
	}
	return err
}

// Exec calls the shell's, and records the command but not its input or output.
func (r *Recorder) Exec(ctx context.Context, shell api.Shell, cmd api.Command, stdio api.Stdio) (int, error) {
	if !r.journal.running() {
		return shell.Exec(ctx, cmd, stdio)
	}
	input := &watchedReader{Reader: stdio.In}
	if stdio.In != nil {
		stdio.In = input
	}
	began := time.Now()
	code, err := shell.Exec(ctx, cmd, stdio)
	entry := api.TraceEntry{Command: &cmd, Failure: failureOf(err)}
	if err == nil && code != 0 {
		entry.Failure = fmt.Sprintf("exit %d", code)
	}
	switch {
	case cmd.Line == "" && len(cmd.Argv) == 0:
		entry.Command, entry.Omitted = nil, "a shell in the guest"
	case input.used.Load() && cmd.Line != "":
		entry.Command, entry.Omitted = nil, "a command that was given input: "+cmd.Line
	case input.used.Load():
		entry.Command, entry.Omitted = nil, fmt.Sprintf("a command that was given input: %q", cmd.Argv)
	}
	r.record(ctx, began, entry)
	return code, err
}

type watchedReader struct {
	io.Reader
	used atomic.Bool
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.used.Store(true)
	}
	return n, err
}

// Open calls open, and records the request.
func (r *Recorder) Open(ctx context.Context, req api.OpenRequest, open func(context.Context, api.OpenRequest) error) error {
	began := time.Now()
	err := open(ctx, req)
	if r.journal.running() {
		r.record(ctx, began, api.TraceEntry{Opened: req.Target, OpenedWith: req.Args, Failure: failureOf(err), Outcome: r.screenshot(ctx)})
	}
	return err
}

// Omit records an action that the trace's script cannot repeat.
func (r *Recorder) Omit(ctx context.Context, what string) {
	r.record(ctx, time.Now(), api.TraceEntry{Omitted: what})
}

func failureOf(err error) string {
	if err == nil {
		return ""
	}
	return api.AsError(err).Describe()
}

// screenshot has no picture if none can be taken.
func (r *Recorder) screenshot(ctx context.Context) (outcome api.Outcome) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), screenshotTimeout)
	defer cancel()
	shot := api.Batch{Steps: []api.Step{{Screenshot: &api.Screenshot{Format: api.JPEG}}}}
	_ = r.desktop.Perform(ctx, shot, func(taken api.Outcome) error { outcome = taken; return nil })
	return outcome
}

// record does not fail the action, which has happened and must not be repeated.
func (r *Recorder) record(ctx context.Context, began time.Time, entry api.TraceEntry) {
	entry.Time, entry.Took = began, time.Since(began)
	if err := r.journal.append(r.secrets.Hide(entry)); err != nil {
		api.Warnf(ctx, "this action is missing from the trace: %v", err)
	}
}

package trace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
	"tart-remote/pkg/wait"
)

const (
	// keptActivities is how many of the latest a new watcher is told of.
	keptActivities = 200
	// watchGap gathers quick steps, so that showing them takes little from an agent on the same machine.
	watchGap = 250 * time.Millisecond

	maxWords, maxWordLength, maxFailureLength = 50, 300, 4000
)

// Feed tells viewers what callers are doing. Unlike a trace it is always on, and only in memory. The zero Feed is ready.
type Feed struct {
	secrets Secrets

	mu      sync.Mutex
	recent  []change
	changes uint64
	// changed is closed at the next change. It is nil unless someone waits.
	changed chan struct{}
}

// change is the latest state of an activity, and its number among all changes.
type change struct {
	api.Activity
	number uint64
}

// Watch is api.Machine's WatchActivity.
func (f *Feed) Watch(ctx context.Context, each func([]api.Activity) error) error {
	var seen uint64
	for {
		news, changed := f.takeNews(&seen)
		if err := each(news); err != nil {
			return err
		}
		if err := wait.Sleep(ctx, watchGap); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// takeNews gives what has changed after the number seen, which it raises.
func (f *Feed) takeNews(seen *uint64) (news []api.Activity, changed <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	for _, c := range f.recent {
		if c.number > *seen {
			news = append(news, c.Activity)
		}
	}
	*seen = f.changes
	return news, f.changed
}

func (f *Feed) publish(activity api.Activity) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changes++
	if i := slices.IndexFunc(f.recent, func(c change) bool { return c.ID == activity.ID }); i >= 0 {
		f.recent[i] = change{activity, f.changes}
	} else {
		f.recent = append(f.recent[max(len(f.recent)-keptActivities+1, 0):], change{activity, f.changes})
	}
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

func (f *Feed) begin(ctx context.Context, words []string, marks []api.Point) api.Activity {
	activity := api.Activity{ID: rand.Text(), Caller: api.CallerOf(ctx), Words: shortened(words), Began: time.Now(), Marks: marks}
	f.publish(activity)
	return activity
}

func (f *Feed) end(activity api.Activity, err error) {
	if errors.Is(err, context.Canceled) {
		err = errors.New("its caller has stopped it, or has gone")
	}
	if activity.Ended = time.Now(); err != nil {
		failure := api.AsError(err)
		activity.Failure = &api.Error{Kind: failure.Kind, Message: api.Shorten(f.secrets.hideLines(failure.Describe()), maxFailureLength), Fix: failure.Fix}
	}
	f.publish(activity)
}

// Begin announces a command. end takes its outcome, and returns that.
func (f *Feed) Begin(ctx context.Context, words ...string) (end func(error) error) {
	activity := f.begin(ctx, words, nil)
	return func(err error) error {
		f.end(activity, err)
		return err
	}
}

// Exec calls exec, and counts an exit code as a failure.
func (f *Feed) Exec(ctx context.Context, cmd api.Command, exec func() (int, error)) (int, error) {
	activity := f.begin(ctx, CommandLine(api.TraceEntry{Command: &cmd}), nil)
	code, err := exec()
	if err == nil && code != 0 {
		f.end(activity, fmt.Errorf("exit %d", code))
	} else {
		f.end(activity, err)
	}
	return code, err
}

// Performer is the part of a desktop that runs steps.
type Performer interface {
	Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error
}

// Perform calls the performer's. It leaves out a person's input, which may spell a password.
func (f *Feed) Perform(ctx context.Context, performer Performer, batch api.Batch, done func(api.Outcome) error) error {
	if batch.Viewer != "" || len(batch.Steps) == 0 {
		return performer.Perform(ctx, batch, done)
	}
	finished := 0
	running := new(f.beginStep(ctx, batch.Steps[0]))
	err := performer.Perform(ctx, batch, func(outcome api.Outcome) error {
		f.endStep(*running, batch.Steps[finished], outcome)
		if running = nil; done != nil {
			if err := done(outcome); err != nil {
				return err
			}
		}
		if finished++; finished < len(batch.Steps) {
			running = new(f.beginStep(ctx, batch.Steps[finished]))
		}
		return nil
	})
	if running != nil && err != nil {
		failed := batch.Steps[batch.FailedStep(err, finished)] // a later one may have failed its check
		f.noteSecret(failed)
		running.Words, running.Marks = shortened(wordsWithoutText(failed)), steps.Marks(failed, api.AsError(err).Point)
		f.end(*running, err)
	}
	return err
}

func (f *Feed) beginStep(ctx context.Context, step api.Step) api.Activity {
	return f.begin(ctx, wordsWithoutText(step), steps.Marks(step, nil))
}

func (f *Feed) endStep(activity api.Activity, step api.Step, outcome api.Outcome) {
	if outcome.IntoPassword {
		step = steps.AsSecret(step)
	}
	f.noteSecret(step)
	activity.Words, activity.Marks = shortened(wordsOf(step)), steps.Marks(step, outcome.At)
	f.end(activity, nil)
}

func (f *Feed) noteSecret(step api.Step) {
	f.secrets.Add(steps.SecretText(step))
	f.secrets.keepLast(keptActivities)
}

func wordsWithoutText(step api.Step) []string { return wordsOf(steps.WithText(step, "…")) }

// wordsOf leaves out a screenshot's size and format, which an agent repeats at every look.
func wordsOf(step api.Step) []string {
	if step.Screenshot != nil {
		step.Screenshot = &api.Screenshot{Region: step.Screenshot.Region}
	}
	return steps.CommandLine(step)
}

func shortened(words []string) []string {
	if len(words) > maxWords {
		words = append(words[:maxWords:maxWords], "…")
	}
	short := make([]string, len(words))
	for i, word := range words {
		short[i] = api.Shorten(word, maxWordLength)
	}
	return short
}

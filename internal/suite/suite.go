// Package suite runs scripts as tests, each from a clean start, on VMs of its own.
package suite

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

// Suite is tests, and how to run them. Scripts are known here only by name.
type Suite struct {
	Tests []string
	// Setup may be empty.
	Setup string
	// Jobs and Repeat are at least 1.
	Jobs, Repeat, Retries int

	Host api.Host
	// Request is what each VM is made from.
	Request         api.UpRequest
	ProvisionScript []byte

	// Play runs an attempt. It is called for several VMs at once.
	Play func(context.Context, Turn) results.Attempt
	// Played is told of each attempt that was not interrupted, and did not lose its VM.
	Played func(Turn, results.Attempt)
}

// Turn is one attempt that is to be played.
type Turn struct {
	// Name is the test's, or the set-up's.
	Name string
	// Scripts are played one after another.
	Scripts         []string
	Target          api.Target
	Repetition, Try int
	// IsLastTry says that a failure will not be retried.
	IsLastTry bool
}

// runner is a suite that is running.
type runner struct {
	Suite
	// noSnapshots is set once saving one has failed.
	noSnapshots atomic.Bool
	// setups counts the VMs that the set-up has run on, without retries.
	setups atomic.Int32
	// noneLeft ends when every test has been taken, or the run has stopped.
	noneLeft   context.Context
	takeNoMore context.CancelFunc

	mu    sync.Mutex
	taken int
	run   results.Run
	setup results.Test
}

// Run deletes its VMs before it returns. When ctx ends, it returns the results so far.
func (s Suite) Run(ctx context.Context) results.Run {
	r := &runner{Suite: s, run: results.Run{Began: time.Now()}, setup: results.Test{Name: s.Setup}}
	for _, name := range s.Tests {
		r.run.Tests = append(r.run.Tests, results.Test{Name: name})
	}
	r.noneLeft, r.takeNoMore = context.WithCancel(ctx)
	defer r.takeNoMore()

	var others sync.WaitGroup
	first := &worker{runner: r}
	if err := first.prepare(ctx); err != nil {
		r.stop(err)
	} else if !first.attached {
		for range min(s.Jobs, r.total()) - 1 {
			other := &worker{runner: r, snapshot: first.snapshot}
			others.Go(func() { other.join(ctx) })
		}
	}
	first.work(ctx)
	others.Wait()
	return r.finish(ctx)
}

func (r *runner) total() int { return len(r.Tests) * r.Repeat }

// take hands out the next repetition of a test.
func (r *runner) take() (test *results.Test, repetition int, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.noneLeft.Err() != nil {
		return nil, 0, false
	}
	next := r.taken
	if r.taken++; r.taken == r.total() {
		r.takeNoMore()
	}
	return &r.run.Tests[next/r.Repeat], next%r.Repeat + 1, true
}

func (r *runner) record(test *results.Test, turn Turn, attempt results.Attempt) {
	attempt.Repetition, attempt.Try = turn.Repetition, turn.Try
	r.mu.Lock()
	defer r.mu.Unlock()
	test.Attempts = append(test.Attempts, attempt)
	r.Played(turn, attempt)
}

// stop lets the attempts under way finish, and starts no other test.
func (r *runner) stop(why error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.takeNoMore()
	r.run.Stopped = cmp.Or(r.run.Stopped, api.AsError(why))
}

// note tells the user something once, now and in the results.
func (r *runner) note(ctx context.Context, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.run.Notes, text) {
		r.run.Notes = append(r.run.Notes, text)
		api.Logf(ctx, "%s", text)
	}
}

func (r *runner) finish(ctx context.Context) results.Run {
	run := r.run
	for i := range run.Tests {
		test := &run.Tests[i]
		slices.SortStableFunc(test.Attempts, func(a, b results.Attempt) int { return a.Repetition - b.Repetition })
		test.Unfinished = r.finishedRepetitions(*test) < r.Repeat
		if test.Unfinished && ctx.Err() != nil {
			run.Stopped = api.AsError(context.Cause(ctx))
		}
	}
	if len(r.setup.FailedAttempts()) > 0 {
		run.Tests = slices.Insert(run.Tests, 0, r.setup)
	}
	run.Took = time.Since(run.Began)
	return run
}

func (r *runner) finishedRepetitions(test results.Test) (count int) {
	for _, attempt := range test.Attempts {
		if attempt.Failure == nil || attempt.Try > r.Retries {
			count++
		}
	}
	return count
}

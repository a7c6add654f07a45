package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"tart-remote/internal/results"
	"tart-remote/internal/suite"
	"tart-remote/pkg/api"
)

// stillRunningEvery is how often a log says where a long test is.
const stillRunningEvery = 30 * time.Second

// testProgress logs a suite's attempts as they go.
type testProgress struct {
	ctx   context.Context
	suite suite.Suite
	// finished counts the repetitions that will not be tried again.
	finished atomic.Int64
}

func (p *testProgress) count() string {
	return fmt.Sprintf("[%d/%d]", p.finished.Load(), len(p.suite.Tests)*p.suite.Repeat)
}

// follow shows each command of an attempt as it starts, until ended is called.
func (p *testProgress) follow(turn suite.Turn) (onStep func(scriptCommand), ended func()) {
	var current atomic.Pointer[scriptCommand]
	ctx, cancel := context.WithCancel(p.ctx)
	go func() {
		for ticks := time.Tick(stillRunningEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				if c := current.Load(); c != nil {
					api.Logf(ctx, "%s is still running, at %s (%s)", turn.Name, c.place, c.summary)
				}
			}
		}
	}()
	return func(c scriptCommand) {
		current.Store(&c)
		api.Report(ctx, api.Event{Message: fmt.Sprintf("%s %s  %s", p.count(), c.place, c.summary), Transient: true})
	}, cancel
}

func (p *testProgress) played(turn suite.Turn, attempt results.Attempt) {
	status, details := results.Passed, shortDuration(attempt.Took)
	switch {
	case attempt.Failure != nil:
		status, details = results.Failed, details+", at "+attempt.Failure.Place.String()
	case turn.Try > 1:
		status, details = results.Flaky, fmt.Sprintf("%s, passed on try %d", details, turn.Try)
	}
	if turn.Name == p.suite.Setup {
		details = "the set-up, " + details
	} else {
		if attempt.Failure == nil || turn.IsLastTry {
			p.finished.Add(1)
		}
		if p.suite.Repeat > 1 {
			details = fmt.Sprintf("run %d, %s", turn.Repetition, details)
		}
	}
	if attempt.Failure != nil && !turn.IsLastTry {
		details += "; trying again"
	}
	api.Logf(p.ctx, "%s %-6s %s (%s)", p.count(), status, turn.Name, details)
}

func shortDuration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

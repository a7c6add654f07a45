package desktop

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// proofLimit leaves time to copy the helper into a slow guest.
	proofLimit = 3 * time.Minute
	// A driver that fails is left alone twice as long each time.
	firstRetry, lastRetry = 10 * time.Second, 10 * time.Minute
	// retryLull lets the actions that follow one another go first.
	retryLull = time.Second
)

// candidate is one ability of one driver.
type candidate struct {
	driver  Driver
	ability api.Ability

	proving  chan struct{}
	retrying atomic.Bool

	mu    sync.Mutex
	known standing
}

// standing is what is known of a candidate. At first it is neither proven nor failed.
type standing struct {
	proven bool
	// crashed tells a failure at work from a failed proof.
	crashed  bool
	failure  error
	failedAt time.Time
	rest     time.Duration
}

func newCandidate(driver Driver, ability api.Ability) *candidate {
	return &candidate{driver: driver, ability: ability, proving: make(chan struct{}, 1)}
}

// sendsInput reports whether the proof touches what input does.
func (c *candidate) sendsInput() bool {
	return c.ability != api.AbilityScreen && c.ability != api.AbilityTree
}

func (c *candidate) standing() standing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known
}

// review is the standing, after asking a driver that may have died between actions.
func (c *candidate) review() standing {
	if limited, ok := c.driver.(Limited); ok && c.standing().proven {
		if err := limited.Refuse(api.Step{}); errors.Is(err, ErrBroken) {
			c.demote(err, true)
		}
	}
	return c.standing()
}

func (c *candidate) update(change func(*standing)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.known)
}

// prove runs the driver's proof. Callers that arrive meanwhile share its result.
func (c *candidate) prove(ctx context.Context) error {
	asked := time.Now()
	select {
	case c.proving <- struct{}{}:
		defer func() { <-c.proving }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if known := c.standing(); known.proven || known.failedAt.After(asked) {
		return known.failure
	}
	limited, cancel := context.WithTimeout(ctx, proofLimit)
	defer cancel()
	err := c.driver.Prove(limited, c.ability)
	switch {
	case err == nil:
		c.update(func(s *standing) { *s = standing{proven: true, rest: s.rest} })
	case ctx.Err() == nil: // a caller that left says nothing about the driver
		c.demote(err, false)
	}
	return err
}

func (c *candidate) demote(reason error, crashed bool) {
	c.update(func(s *standing) {
		*s = standing{crashed: crashed, failure: reason, failedAt: time.Now(), rest: min(max(2*s.rest, firstRetry), lastRetry)}
	})
}

func (c *candidate) demoteIfBroken(ctx context.Context, err error) bool {
	broken := errors.Is(err, ErrBroken) && ctx.Err() == nil
	if broken {
		c.demote(err, true)
	}
	return broken
}

// claimRetry reports whether the caller is now to call retry.
func (c *candidate) claimRetry() bool {
	known := c.standing()
	return known.failure != nil && time.Since(known.failedAt) >= known.rest && c.retrying.CompareAndSwap(false, true)
}

// retry proves the candidate again, unless input is or comes under way.
func (c *candidate) retry(ctx context.Context, hands *hands) {
	defer c.retrying.Store(false)
	if wait.Sleep(ctx, retryLull) != nil {
		return
	}
	if c.sendsInput() {
		turn := hands.spare(ctx)
		if turn == nil {
			return
		}
		defer turn.end()
		ctx = turn.ctx
	}
	_ = c.prove(ctx) // the standing keeps the result
}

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
	// proveTimeout leaves time to copy the helper into a slow guest.
	proveTimeout = 3 * time.Minute
	// The delay before a failed driver is tried again doubles each time.
	firstRetry, lastRetry = 10 * time.Second, 10 * time.Minute
	// retryPause lets a quick series of actions go first.
	retryPause = time.Second
)

// candidate is one ability of one driver.
type candidate struct {
	driver  Driver
	ability api.Ability

	proving  chan struct{}
	retrying atomic.Bool

	mu    sync.Mutex
	known driverState
}

// driverState is what is known of a candidate. At first it is neither proven nor failed.
type driverState struct {
	proven bool
	// crashed tells a failure during an action from a failed Prove.
	crashed    bool
	failure    error
	failedAt   time.Time
	retryDelay time.Duration
}

func newCandidate(driver Driver, ability api.Ability) *candidate {
	return &candidate{driver: driver, ability: ability, proving: make(chan struct{}, 1)}
}

// sendsInput reports whether proving the ability uses the pointer, keys or clipboard.
func (c *candidate) sendsInput() bool {
	return c.ability != api.AbilityScreen && c.ability != api.AbilityTree
}

func (c *candidate) state() driverState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known
}

// refreshState returns the driverState, after asking a driver that may have died between actions.
func (c *candidate) refreshState() driverState {
	if limited, ok := c.driver.(Limited); ok && c.state().proven {
		if err := limited.Refuse(api.Step{}); errors.Is(err, ErrBroken) {
			c.demote(err, true)
		}
	}
	return c.state()
}

func (c *candidate) update(change func(*driverState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.known)
}

// prove calls the driver's Prove. Callers that arrive meanwhile share its result.
func (c *candidate) prove(ctx context.Context) error {
	asked := time.Now()
	select {
	case c.proving <- struct{}{}:
		defer func() { <-c.proving }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if known := c.state(); known.proven || known.failedAt.After(asked) {
		return known.failure
	}
	limited, cancel := context.WithTimeout(ctx, proveTimeout)
	defer cancel()
	err := c.driver.Prove(limited, c.ability)
	switch {
	case err == nil:
		c.update(func(s *driverState) { *s = driverState{proven: true, retryDelay: s.retryDelay} })
	case ctx.Err() == nil: // a cancelled call is not the driver's fault
		c.demote(err, false)
	}
	return err
}

func (c *candidate) demote(reason error, crashed bool) {
	c.update(func(s *driverState) {
		*s = driverState{crashed: crashed, failure: reason, failedAt: time.Now(), retryDelay: min(max(2*s.retryDelay, firstRetry), lastRetry)}
	})
}

func (c *candidate) demoteIfBroken(ctx context.Context, err error) bool {
	broken := errors.Is(err, ErrBroken) && ctx.Err() == nil
	if broken {
		c.demote(err, true)
	}
	return broken
}

// claimRetry reports whether the caller should now call retry.
func (c *candidate) claimRetry() bool {
	known := c.state()
	return known.failure != nil && time.Since(known.failedAt) >= known.retryDelay && c.retrying.CompareAndSwap(false, true)
}

// retry proves the candidate again, unless input is being sent or starts meanwhile.
func (c *candidate) retry(ctx context.Context, inputLock *inputLock) {
	defer c.retrying.Store(false)
	if wait.Sleep(ctx, retryPause) != nil {
		return
	}
	if c.sendsInput() {
		turn := inputLock.tryAcquire(ctx)
		if turn == nil {
			return
		}
		defer turn.end()
		ctx = turn.ctx
	}
	_ = c.prove(ctx) // the driverState keeps the result
}

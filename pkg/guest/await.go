package guest

import (
	"context"
	"errors"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

// bootLimits are how long a login to a booting guest may take.
type bootLimits struct {
	// greeting is how long a direct connection may stay silent. QEMU's forwarded
	// port accepts before the guest has a network, and then retries so slowly that
	// dialling again is quicker. But each abandoned connection still reaches sshd
	// in the end, which has a limit on them, so there must be few.
	greeting time.Duration
	login    time.Duration
}

type bootLimitsKey struct{}

// bootLimitsAfter grows with the wait, since a guest that boots slowly logs in slowly.
func bootLimitsAfter(waited time.Duration) bootLimits {
	return bootLimits{greeting: 5*time.Second + waited/20, login: reachLimit + waited}
}

const (
	retryEvery  = 500 * time.Millisecond
	remindEvery = 30 * time.Second
	// A booting guest can refuse a right password, and a stale lease lasts until
	// the guest has asked for its own.
	passwordGrace = 4 * time.Second
	leaseGrace    = time.Minute
	// A guest that is still being set up may refuse commands for a while.
	shellGrace = 2 * time.Minute
)

// Await logs in to a guest that may still be booting.
func (c *Conn) Await(ctx context.Context) error {
	start := time.Now()
	reminded := start
	firstSeen := map[error]time.Time{}
	var last error
	for {
		_, err := c.System(context.WithValue(ctx, bootLimitsKey{}, bootLimitsAfter(time.Since(start))))
		if err == nil {
			return nil
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		for lasting, grace := range map[error]time.Duration{ErrPassword: passwordGrace, errLoginShell: shellGrace, ErrWrongGuest: leaseGrace} {
			if !errors.Is(err, lasting) {
				continue
			}
			if first, seen := firstSeen[lasting]; !seen {
				firstSeen[lasting] = time.Now()
			} else if time.Since(first) > grace {
				return err
			}
		}
		if time.Since(reminded) > remindEvery {
			reminded = time.Now()
			api.Logf(ctx, "still waiting for SSH after %s (a screenshot may show why): %v", time.Since(start).Round(time.Second), last)
		}
		if cause := wait.Sleep(ctx, retryEvery); cause != nil {
			if !api.TimedOut.Is(cause) {
				return cause
			}
			return api.Errorf(api.TimedOut, "%v while waiting for SSH: %w", cause, last)
		}
	}
}

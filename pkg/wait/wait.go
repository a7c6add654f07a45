// Package wait sleeps and polls for no longer than a context lasts.
package wait

import (
	"context"
	"time"
)

// Sleep returns the cause of ctx if that has ended, as soon as it does.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return context.Cause(ctx)
}

// Poll calls check until it reports true or fails, or ctx ends.
func Poll(ctx context.Context, every time.Duration, check func() (bool, error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		if err := Sleep(ctx, every); err != nil {
			return err
		}
	}
}

package orchard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/wait"
)

// Orchard deletes by name. Of two callers who have both seen a VM, the slower one would
// so delete a new VM that has got the name meanwhile. Each therefore claims the deletion
// with an event, and only the first goes on.

const (
	claimEvent eventKind = backend.ReservedPrefix + "delete"
	// claimTimestamp puts claims before all other events, in the order of their arrival.
	claimTimestamp = 1
	// claimLife is how long the claim of a caller who was killed holds others back.
	claimLife = 3 * requestLimit
)

// Delete implements backend.Backend. The worker cuts the power a few seconds later.
func (b Backend) Delete(ctx context.Context, spec backend.Spec) error {
	ctx, cancel := context.WithTimeoutCause(ctx, restartPatience+2*claimLife, api.Errorf(api.TimedOut, "%s is still in the cluster, although its deletion has been claimed", spec.Name))
	defer cancel()
	return wait.Poll(ctx, time.Second, func() (bool, error) { return b.tryDelete(ctx, spec) })
}

// tryDelete reports whether the VM has gone. If not, another caller is deleting it.
func (b Backend) tryDelete(ctx context.Context, spec backend.Spec) (gone bool, err error) {
	caller := rand.Text()
	// A deletion that got no answer may have worked, so every step is repeated with it.
	err = b.retry(ctx, func() error {
		claimed := time.Now()
		first, err := b.claim(ctx, spec, caller)
		if err != nil {
			return err
		}
		v, err := b.vmOf(ctx, spec)
		if gone = v.state() == api.Absent; err != nil || gone || !first {
			return err
		}
		if time.Since(claimed) > claimLife-2*requestLimit {
			return b.errDown(errors.New("it answers too slowly"))
		}
		_, err = b.send(ctx, http.MethodDelete, vmPath(spec.Name), nil)
		gone = err == nil
		return err
	})
	if errors.Is(err, errNotFound) {
		return true, nil
	}
	return gone && err == nil, err
}

// claim reports whether the caller has the first claim that is still valid.
func (c *client) claim(ctx context.Context, spec backend.Spec, caller string) (first bool, err error) {
	const form = "%s %s %d"
	holder := func() (string, error) {
		events, err := get[[]event](ctx, c, eventsPath(spec.Name)+"?order=asc&limit=1000")
		for _, e := range events {
			var id backend.ID
			var by string
			var at int64
			if _, err := fmt.Sscanf(e.Payload, form, &id, &by, &at); err == nil && e.Kind == claimEvent && id == spec.ID && c.now().Sub(time.Unix(at, 0)) < claimLife {
				return by, nil
			}
		}
		return "", err
	}
	// Whoever waits adds no claim, which would hold up the next in its turn.
	if by, err := holder(); err != nil || by != "" && by != caller {
		return false, err
	}
	if err := post(ctx, c, eventsPath(spec.Name), []event{{claimEvent, claimTimestamp, fmt.Sprintf(form, spec.ID, caller, c.now().Unix())}}); err != nil {
		return false, err
	}
	by, err := holder()
	return by == caller, err
}

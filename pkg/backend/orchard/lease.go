package orchard

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// A VM's marks cannot change, so its last use is an event. Orchard sorts events by the time
// that their sender gives, which here is the time of use by the controller's clock.

type eventKind string

const useEvent eventKind = backend.ReservedPrefix + "use"

type event struct {
	Kind eventKind `json:"kind"`
	// Timestamp is in seconds since 1970.
	Timestamp int64 `json:"timestamp"`
	// Payload starts with the VM's ID, since events are sent to whichever VM has the name.
	Payload string `json:"payload"`
}

func eventsPath(name api.Name) string { return vmPath(name) + "/events" }

// renewalGrace is for a note that is on its way, and for a holder who has been waiting
// for the controller to come back.
const renewalGrace = 2 * time.Second

// queueLease lets a dead waiter leave the queue, although its VM has no time to live.
const queueLease = 90 * time.Second

// lease is zero for a VM that is never reaped.
func (v vm) lease() time.Duration {
	switch m := v.marks(); {
	case !m.isOurs():
		return 0
	case m.ttl == 0 && v.isQueued(): // it has no disk yet
		return queueLease
	default:
		return m.ttl
	}
}

// NoteUse implements backend.Cluster. It tries once, since a repeated note would be out of date.
func (b Backend) NoteUse(ctx context.Context, spec backend.Spec, ago time.Duration) error {
	used := b.now().Add(time.Second - ago) // the clock is known to a second, and too late is safe
	body, err := json.Marshal([]event{{useEvent, used.Unix(), string(spec.ID)}})
	if err == nil {
		_, err = b.send(ctx, http.MethodPost, eventsPath(spec.Name), body)
	}
	if errors.Is(err, errNotFound) { // which the caller learns in its own way
		return nil
	}
	return err
}

// lastUse is when the VM was last used, scheduled or created.
func (c *client) lastUse(ctx context.Context, v vm) (time.Time, error) {
	isUse := func(e event) bool { return e.Kind == useEvent && e.Payload == string(v.id()) }
	const few = 10
	events, err := get[[]event](ctx, c, eventsPath(v.Name)+"?order=desc&limit=10")
	if err == nil && len(events) >= few && !slices.ContainsFunc(events, isUse) {
		events, err = get[[]event](ctx, c, eventsPath(v.Name))
	}
	times := []time.Time{v.Created, v.Scheduled}
	for _, e := range only(events, isUse) {
		times = append(times, time.Unix(e.Timestamp, 0))
	}
	if errors.Is(err, errNotFound) { // it has just been deleted, and is nobody's to reap
		return c.now(), nil
	}
	return slices.MaxFunc(times, time.Time.Compare), err
}

// idle is how long the VM has been unused. A queued one's lease lasts as long as it has
// waited already, if that is more, and idleness starts later by as much.
func (c *client) idle(ctx context.Context, v vm) (time.Duration, error) {
	used, err := c.lastUse(ctx, v)
	idle := c.now().Sub(used)
	if v.isQueued() {
		idle -= max(0, used.Sub(v.Created)-v.lease())
	}
	return max(0, idle), err
}

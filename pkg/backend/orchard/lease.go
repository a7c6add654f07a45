package orchard

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/wait"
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

// NoteUse implements backend.Cluster.
func (b Backend) NoteUse(ctx context.Context, spec backend.Spec, ago time.Duration) error {
	used := b.now().Add(time.Second - ago) // the clock is known to a second, and too late is safe
	err := post(ctx, b.client, eventsPath(spec.Name), []event{{useEvent, used.Unix(), string(spec.ID)}})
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
// waited already, if that is more than its time to live, and idleness starts later by as much.
func (c *client) idle(ctx context.Context, v vm) (time.Duration, error) {
	used, err := c.lastUse(ctx, v)
	idle := c.now().Sub(used)
	if v.isQueued() {
		idle -= max(0, used.Sub(v.Created)-v.marks().ttl)
	}
	return max(0, idle), err
}

// hasLapsed reports whether a VM of ours has gone without a note for too long.
func (c *client) hasLapsed(ctx context.Context, v vm) (bool, error) {
	m := v.marks()
	limit := m.ttl + backend.NoteUseEvery(m.ttl) + renewalGrace
	if !m.isOurs() || m.ttl <= 0 || c.now().Sub(v.Created) < limit {
		return false, nil
	}
	idle, err := c.idle(ctx, v)
	return err == nil && idle >= limit, err
}

// isStillLapsed is the second look, renewalGrace after the first.
func (c *client) isStillLapsed(ctx context.Context, first vm) (bool, error) {
	v, err := c.vmOf(ctx, backend.Spec{Name: first.Name, ID: first.id()})
	if err != nil {
		return false, err
	}
	return c.hasLapsed(ctx, v)
}

// HasExpired implements backend.Cluster.
func (b Backend) HasExpired(ctx context.Context, spec backend.Spec) bool {
	v, _ := b.vmOf(ctx, spec)
	if lapsed, _ := b.hasLapsed(ctx, v); !lapsed || wait.Sleep(ctx, renewalGrace) != nil {
		return false
	}
	lapsed, _ := b.isStillLapsed(ctx, v)
	return lapsed
}

// Reap implements backend.Cluster.
func (b Backend) Reap(ctx context.Context) error {
	vms, err := b.vms(ctx)
	if err == nil {
		_, err = b.reap(ctx, vms, true)
	}
	return err
}

// reap returns the UIDs of the VMs that have gone. Without wholeQueue it stops at the first
// queued VM that is still wanted: those behind it are in nobody's way yet, and each job of a
// long queue would ask about every other.
func (b Backend) reap(ctx context.Context, oldestFirst []vm, wholeQueue bool) (map[string]bool, error) {
	var queued, placed []vm
	wanted := false
	for _, v := range oldestFirst {
		if v.isQueued() && wanted && !wholeQueue {
			continue
		}
		switch lapsed, err := b.hasLapsed(ctx, v); {
		case err != nil:
			return nil, err
		case lapsed && v.isQueued():
			queued = append(queued, v)
		case lapsed:
			placed = append(placed, v)
		case v.isQueued() && v.marks().ttl > 0:
			wanted = true
		}
	}
	if len(queued)+len(placed) == 0 {
		return nil, nil
	}
	reaped := map[string]bool{}
	// The queued go first, or they would get the others' slots, and a new lease with them.
	return reaped, errors.Join(wait.Sleep(ctx, renewalGrace), b.deleteLapsed(ctx, queued, reaped), b.deleteLapsed(ctx, placed, reaped))
}

func (b Backend) deleteLapsed(ctx context.Context, vms []vm, reaped map[string]bool) error {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for _, v := range vms {
		group.Go(func() error {
			if lapsed, err := b.isStillLapsed(ctx, v); !lapsed {
				return err
			}
			api.Logf(ctx, "deleting %s, which nobody has used for %s", describeHolders([]vm{v}), v.marks().ttl)
			_, err := b.tryDelete(ctx, backend.Spec{Name: v.Name, ID: v.id()})
			mu.Lock()
			defer mu.Unlock()
			reaped[v.UID] = err == nil
			return err
		})
	}
	return group.Wait()
}

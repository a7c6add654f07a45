package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/queue"
	"tart-remote/pkg/wait"
)

const (
	queuePoll = 200 * time.Millisecond
	// A waiter frees the slots of expired VMs whose supervisors have died.
	queueReapEvery = 2 * time.Second
	// After a back end's own refusal, only another try tells whether there is room.
	startRetryEvery = 2 * time.Second
)

// slot is a caller's place in a pool. It has no ticket if the VM needs no slot.
type slot struct {
	ticket   *queue.Ticket
	wait     time.Duration
	deadline time.Time
	// refusal is the last one that the caller has been told.
	refusal string
}

func poolOf(b backend.Backend, spec backend.Spec) *backend.Pool {
	if limited, ok := b.(backend.Limited); ok {
		return limited.Pool(spec)
	}
	return nil
}

// awaitSlot returns once the VM may run. It deletes expired VMs meanwhile.
func (h *Host) awaitSlot(ctx context.Context, b backend.Backend, spec backend.Spec, wait time.Duration) (_ *slot, err error) {
	s := &slot{wait: wait, deadline: time.Now().Add(wait)}
	pool := poolOf(b, spec)
	if pool == nil {
		h.reap(ctx)
		return s, nil
	}
	if s.ticket, err = (queue.Queue{Dir: h.store.Queue(), Pool: *pool}).Join(ctx, spec.Name); err != nil {
		return nil, err
	}
	if err := h.waitInLine(ctx, s, pool); err != nil {
		s.leave()
		return nil, err
	}
	return s, nil
}

func (h *Host) waitInLine(ctx context.Context, s *slot, pool *backend.Pool) error {
	var reaped time.Time
	for place := 0; ; {
		if time.Since(reaped) > queueReapEvery {
			h.reap(ctx)
			reaped = time.Now()
		}
		position, err := s.ticket.Try(ctx)
		switch {
		case err != nil || position.Admitted:
			return err
		case s.wait == 0:
			return api.Errorf(api.Refused, "%s: %s", pool.Full, h.describe(ctx, pool, position)).WithFix("%s", pool.Fix)
		case time.Now().After(s.deadline):
			return s.errTimedOut(h.describe(ctx, pool, position))
		case place != len(position.Ahead)+1:
			place = len(position.Ahead) + 1
			api.Logf(ctx, "number %d in the queue: %s", place, h.describe(ctx, pool, position))
		}
		if err := wait.Sleep(ctx, queuePoll); err != nil {
			return err
		}
	}
}

func (h *Host) describe(ctx context.Context, pool *backend.Pool, position queue.Position) string {
	var holders []string
	for _, name := range position.Holders {
		holder := string(name)
		if f, err := h.find(ctx, name); err == nil && f.record.Owner != "" {
			holder += fmt.Sprintf(" (%s)", f.record.Owner)
		}
		holders = append(holders, holder)
	}
	text := pool.Limit
	switch {
	case len(holders) == 0:
	case pool.Slots == 1:
		text += ", and it is held by " + strings.Join(holders, " and ")
	default:
		text += ", and slots are held by " + strings.Join(holders, " and ")
	}
	if len(position.Ahead) > 0 {
		text += fmt.Sprintf("; %d waiting ahead", len(position.Ahead))
	}
	return text
}

// awaitRetry keeps the caller's place after the back end has refused to start the
// VM. It returns nil when it is time to try again.
func (s *slot) awaitRetry(ctx context.Context, refusal error) error {
	switch {
	case s.wait == 0:
		return refusal
	case time.Now().After(s.deadline):
		return s.errTimedOut(refusal.Error())
	case s.ticket != nil:
		if err := s.ticket.Retry(); err != nil {
			return errors.Join(refusal, err)
		}
	}
	if s.refusal != refusal.Error() {
		s.refusal = refusal.Error()
		api.Logf(ctx, "number 1 in the queue: %s", s.refusal)
	}
	return wait.Sleep(ctx, startRetryEvery)
}

func (s *slot) errTimedOut(why string) error {
	return api.Errorf(api.TimedOut, "no slot came free in %s: %s", s.wait, why).WithFix("give a longer --wait")
}

func (s *slot) leave() {
	if s.ticket != nil {
		s.ticket.Leave()
	}
}

package host

import (
	"context"
	"fmt"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend/tart"
	"tart-remote/pkg/host/queue"
	"tart-remote/pkg/wait"
)

const (
	queuePoll = 200 * time.Millisecond
	// A waiter frees the slots of expired VMs whose supervisors have died.
	queueReapEvery = 2 * time.Second
	// After Tart's own refusal, only another try tells whether there is room.
	bounceRetry = 2 * time.Second
)

// slot is a caller's claim on one of the host's macOS slots. It has no ticket
// if the VM needs none.
type slot struct {
	ticket   *queue.Ticket
	deadline time.Time
	bounced  bool
}

func (h *Host) queue() queue.Queue {
	return queue.Queue{Dir: h.store.Queue(), Slots: tart.MacOSSlots, Running: func() ([]api.Name, error) {
		infos, err := h.tart.List()
		var running []api.Name
		for _, info := range infos {
			if info.MacOS && info.State == api.Running {
				running = append(running, info.Name)
			}
		}
		return running, err
	}}
}

// awaitSlot returns once the VM may run. It reaps the expired on the way.
func (h *Host) awaitSlot(ctx context.Context, f found, patience time.Duration) (_ *slot, err error) {
	s := &slot{deadline: time.Now().Add(patience)}
	if !f.MacOS {
		h.reap(ctx)
		return s, nil
	}
	if s.ticket, err = h.queue().Join(ctx, f.Name); err != nil {
		return nil, err
	}
	if err := h.waitInLine(ctx, s, patience); err != nil {
		s.leave()
		return nil, err
	}
	return s, nil
}

func (h *Host) waitInLine(ctx context.Context, s *slot, patience time.Duration) error {
	var reaped time.Time
	for place := 0; ; {
		if time.Since(reaped) > queueReapEvery {
			h.reap(ctx)
			reaped = time.Now()
		}
		standing, err := s.ticket.Try(ctx)
		switch {
		case err != nil || standing.Admitted:
			return err
		case patience == 0:
			return api.Errorf(api.Refused, "%w: %s", tart.ErrHostFull, h.describe(standing)).
				WithFix("queue with --wait 20m, or stop a VM of yours with `tart-remote vm-down`")
		case time.Now().After(s.deadline):
			return api.Errorf(api.TimedOut, "no slot came free in %s: %s", patience, h.describe(standing)).WithFix("give a longer --wait")
		case place != len(standing.Ahead)+1:
			place = len(standing.Ahead) + 1
			api.Logf(ctx, "number %d in the queue: %s", place, h.describe(standing))
		}
		if err := wait.Sleep(ctx, queuePoll); err != nil {
			return err
		}
	}
}

func (h *Host) describe(standing queue.Standing) string {
	var holders []string
	for _, name := range standing.Holders {
		holder := string(name)
		if f, err := h.find(name); err == nil && f.record.Owner != "" {
			holder += fmt.Sprintf(" (%s)", f.record.Owner)
		}
		holders = append(holders, holder)
	}
	text := fmt.Sprintf("a Mac runs %d macOS guests at most", tart.MacOSSlots)
	if len(holders) > 0 {
		text += ", and slots are held by " + strings.Join(holders, " and ")
	}
	if len(standing.Ahead) > 0 {
		text += fmt.Sprintf("; %d waiting ahead", len(standing.Ahead))
	}
	return text
}

// awaitRetry keeps the caller's place after Tart has refused to run the VM, and
// reports whether there is time to try again.
func (s *slot) awaitRetry(ctx context.Context) bool {
	if s.ticket == nil || time.Now().After(s.deadline) || s.ticket.Bounce() != nil {
		return false
	}
	if !s.bounced {
		s.bounced = true
		api.Logf(ctx, "number 1 in the queue: Tart says that the host is full")
	}
	return wait.Sleep(ctx, bounceRetry) == nil
}

func (s *slot) leave() {
	if s.ticket != nil {
		s.ticket.Leave()
	}
}

package viewer

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// maxQueue is how much input may wait for a guest that does not keep up.
	maxQueue = 4096
	// A batch is kept short, as a failure drops the rest of it.
	maxBatch   = 32
	maxNotches = 20
	maxTyped   = 256
)

// person is whoever sits at this viewer. Each of their turns at the controls has
// its own ViewerID, so that the end of one cannot undo the start of the next.
type person string

func newPerson() person { return person(rand.Text()) }

func (p person) turn(number int) api.ViewerID { return api.ViewerID(fmt.Sprintf("%s-%d", p, number)) }

func (p person) is(viewer api.ViewerID) bool { return strings.HasPrefix(string(viewer), string(p)) }

// order is a step, or else the end of a turn.
type order struct {
	step     api.Step
	handBack bool
}

// hands sends the person's input to the guest, in order. One goroutine gives
// the orders, while run carries them out.
type hands struct {
	machine api.Machine
	person  person
	notify  func(string)
	orders  chan order
	// turns counts the times that control was handed back.
	turns int
	// Once the person has left, no notice is seen, so a failure is kept in lost.
	left atomic.Bool
	lost error
}

func (h *hands) do(steps ...api.Step) {
	for _, step := range steps {
		h.give(order{step: step})
	}
}

func (h *hands) handBack() {
	if h.give(order{handBack: true}) {
		h.turns++
	}
}

// leave gives the last orders.
func (h *hands) leave(steps ...api.Step) {
	h.left.Store(true)
	h.do(steps...)
	close(h.orders)
}

// holds reports whether controller is this person, who has not handed back since.
func (h *hands) holds(controller api.ViewerID) bool { return controller == h.person.turn(h.turns) }

func (h *hands) give(o order) bool {
	select {
	case h.orders <- o:
		return true
	default:
		h.notify("the guest does not keep up, so some input was not sent")
		return false
	}
}

// run returns once the person has left and all orders are carried out.
func (h *hands) run(ctx context.Context) error {
	for number := 0; h.takeTurn(ctx, h.person.turn(number)); {
		number++
	}
	return h.lost
}

// takeTurn sends input as viewer, and reports whether it ended by handing back.
func (h *hands) takeTurn(ctx context.Context, viewer api.ViewerID) bool {
	var attending sync.WaitGroup
	defer attending.Wait()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	attending.Go(func() {
		for ctx.Err() == nil {
			_ = h.machine.Attend(ctx, viewer) // the display reports a lost VM
			_ = wait.Sleep(ctx, retryPause)   // the loop ends with ctx
		}
	})

	var steps []api.Step
	for o := range h.orders {
		if !o.handBack {
			steps = merge(steps, o.step)
		}
		if len(steps) > 0 && (o.handBack || len(h.orders) == 0 || len(steps) == maxBatch) {
			if err := h.machine.Perform(ctx, api.Batch{Steps: steps, Viewer: viewer}, nil); err != nil && h.left.Load() {
				h.lost = fmt.Errorf("not all of your last input arrived: %w", err)
			} else if err != nil {
				h.notify(err.Error())
			}
			steps = nil
		}
		if o.handBack {
			return true
		}
	}
	return false
}

// merge appends a step, or folds it into the last, so that input which piled up
// behind a slow guest costs little.
func merge(steps []api.Step, next api.Step) []api.Step {
	if len(steps) == 0 {
		return append(steps, next)
	}
	switch last := &steps[len(steps)-1]; {
	case last.Move != nil && next.Move != nil:
		*last = next
	case last.Type != nil && next.Type != nil && len(last.Type.Text)+len(next.Type.Text) <= maxTyped:
		last.Type.Text += next.Type.Text
	case last.Scroll != nil && next.Scroll != nil && last.Scroll.Direction == next.Scroll.Direction &&
		*last.Scroll.At == *next.Scroll.At && last.Scroll.Notches < maxNotches:
		last.Scroll.Notches += next.Scroll.Notches
	default:
		return append(steps, next)
	}
	return steps
}

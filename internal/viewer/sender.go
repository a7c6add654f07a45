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

func (p person) viewerID(number int) api.ViewerID {
	return api.ViewerID(fmt.Sprintf("%s-%d", p, number))
}

func (p person) is(viewer api.ViewerID) bool { return strings.HasPrefix(string(viewer), string(p)) }

// request is a step to send, or else hands control back.
type request struct {
	step     api.Step
	handBack bool
}

// sender sends the person's input to the guest, in order. One goroutine queues
// requests, while run sends them.
type sender struct {
	machine api.Machine
	person  person
	notify  func(string)
	queue   chan request
	// turns counts the times that control was handed back.
	turns int
	// Once the person has left, no notice is seen, so a failure is kept in lost.
	left atomic.Bool
	lost error
}

func (s *sender) do(steps ...api.Step) {
	for _, step := range steps {
		s.enqueue(request{step: step})
	}
}

func (s *sender) handBack() {
	if s.enqueue(request{handBack: true}) {
		s.turns++
	}
}

// leave queues the last steps, and closes the queue.
func (s *sender) leave(steps ...api.Step) {
	s.left.Store(true)
	s.do(steps...)
	close(s.queue)
}

// hasControl reports whether controller is this person, who has not handed back since.
func (s *sender) hasControl(controller api.ViewerID) bool {
	return controller == s.person.viewerID(s.turns)
}

func (s *sender) enqueue(r request) bool {
	select {
	case s.queue <- r:
		return true
	default:
		s.notify("the guest cannot keep up, so some input was not sent")
		return false
	}
}

// run returns once the person has left and the queue is empty.
func (s *sender) run(ctx context.Context) error {
	for number := 0; s.takeTurn(ctx, s.person.viewerID(number)); {
		number++
	}
	return s.lost
}

// takeTurn sends input as viewer, and reports whether it ended by handing back.
func (s *sender) takeTurn(ctx context.Context, viewer api.ViewerID) bool {
	var attending sync.WaitGroup
	defer attending.Wait()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	attending.Go(func() {
		for ctx.Err() == nil {
			_ = s.machine.Attend(ctx, viewer) // the display reports a lost VM
			_ = wait.Sleep(ctx, retryPause)   // the loop ends with ctx
		}
	})

	var steps []api.Step
	for r := range s.queue {
		if !r.handBack {
			steps = merge(steps, r.step)
		}
		if len(steps) > 0 && (r.handBack || len(s.queue) == 0 || len(steps) == maxBatch) {
			if err := s.machine.Perform(ctx, api.Batch{Steps: steps, Viewer: viewer}, nil); err != nil && s.left.Load() {
				s.lost = fmt.Errorf("not all of your last input arrived: %w", err)
			} else if err != nil {
				s.notify(api.AsError(err).Describe())
			}
			steps = nil
		}
		if r.handBack {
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

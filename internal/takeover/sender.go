// Package takeover turns what a person does in a viewer into a guest's input, and keeps
// control for them meanwhile. The viewers in the terminal and in the browser share it.
package takeover

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// LastInputTimeout is how long input may take to arrive after the person has left.
	LastInputTimeout = 10 * time.Second
	// RetryPause is how long a viewer waits to ask again, as links and supervisors come back.
	RetryPause = time.Second

	// MaxQueue is how much input may wait for a guest that does not keep up.
	MaxQueue = 4096

	maxBatch   = 32
	maxNotches = 20
	maxTyped   = 256
)

// Person is whoever sits at a viewer. Each of their turns at the controls has
// its own ViewerID, so that the end of one cannot undo the start of the next.
type Person string

// NewPerson makes one up.
func NewPerson() Person { return Person(rand.Text()) }

func (p Person) viewerID(number int) api.ViewerID {
	return api.ViewerID(fmt.Sprintf("%s-%d", p, number))
}

// Is reports whether a ViewerID is one of theirs.
func (p Person) Is(viewer api.ViewerID) bool { return strings.HasPrefix(string(viewer), string(p)) }

// Guest is the part of a machine that takes a person's input.
type Guest interface {
	Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error
	Attend(ctx context.Context, viewer api.ViewerID) error
}

// Call is work that must come after the input before it, and before the input after it.
type Call func(ctx context.Context, viewer api.ViewerID) error

// request is a step to send, a call, or else hands control back.
type request struct {
	step     *api.Step
	call     Call
	handBack bool
}

// Sender sends a person's input to the guest, in order. One goroutine queues
// requests, while Run sends them.
type Sender struct {
	guest  Guest
	person Person
	notify func(error)
	queue  chan request
	// turns counts the times that control was handed back.
	turns int
	// stale counts the requests that were waiting at a failure. Their steps count on the input
	// that failed, as a password does on the click in its field, so they are not sent.
	stale int
	// busySince is nil while nothing waits or is being sent.
	busySince atomic.Pointer[time.Time]
	// Once the person has left, no notice is seen, so a failure is kept in lost.
	left atomic.Bool
	lost error
}

// NewSender tells notify of each failure.
func NewSender(guest Guest, person Person, notify func(error)) *Sender {
	return &Sender{guest: guest, person: person, notify: notify, queue: make(chan request, MaxQueue)}
}

// Do queues steps, which take control.
func (s *Sender) Do(steps ...api.Step) {
	for _, step := range steps {
		s.enqueue(request{step: &step})
	}
}

// Call queues a call.
func (s *Sender) Call(call Call) { s.enqueue(request{call: call}) }

// TakeControl sends no input.
func (s *Sender) TakeControl() {
	s.Call(func(ctx context.Context, viewer api.ViewerID) error {
		return s.guest.Perform(ctx, api.Batch{Viewer: viewer}, nil)
	})
}

// HandBack gives up control once the input before it is sent.
func (s *Sender) HandBack() {
	if s.enqueue(request{handBack: true}) {
		s.turns++
	}
}

// Leave queues the last steps, and closes the queue.
func (s *Sender) Leave(steps ...api.Step) {
	s.left.Store(true)
	s.Do(steps...)
	close(s.queue)
}

// HasControl reports whether controller is this person, who has not handed back since.
func (s *Sender) HasControl(controller api.ViewerID) bool {
	return controller == s.person.viewerID(s.turns)
}

// IsBehind reports whether the guest has not caught up with the person for a second.
func (s *Sender) IsBehind() bool {
	since := s.busySince.Load()
	return since != nil && time.Since(*since) > time.Second
}

func (s *Sender) enqueue(r request) bool {
	select {
	case s.queue <- r:
		return true
	default:
		s.notify(api.Errorf(api.Failed, "the guest cannot keep up, so some input was not sent"))
		return false
	}
}

// Run returns once the person has left and the queue is empty.
func (s *Sender) Run(ctx context.Context) error {
	for number := 0; s.takeTurn(ctx, s.person.viewerID(number)); {
		number++
	}
	return s.lost
}

// takeTurn sends input as viewer, and reports whether it ended by handing back.
func (s *Sender) takeTurn(ctx context.Context, viewer api.ViewerID) bool {
	var attending sync.WaitGroup
	defer attending.Wait()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	attending.Go(func() {
		for ctx.Err() == nil {
			_ = s.guest.Attend(ctx, viewer) // the display reports a lost VM
			_ = wait.Sleep(ctx, RetryPause) // the loop ends with ctx
		}
	})

	var steps []api.Step
	for r := range s.queue {
		s.busySince.CompareAndSwap(nil, new(time.Now()))
		if r.step != nil && s.stale == 0 {
			steps = merge(steps, *r.step)
		}
		s.stale = max(s.stale-1, 0)
		if len(steps) > 0 && (r.step == nil || len(s.queue) == 0 || len(steps) == maxBatch) {
			s.report(s.guest.Perform(ctx, api.Batch{Steps: steps, Viewer: viewer}, nil))
			steps = nil
		}
		if r.call != nil {
			s.report(r.call(ctx, viewer))
		}
		if len(s.queue) == 0 {
			s.busySince.Store(nil)
		}
		if r.handBack {
			return true
		}
	}
	return false
}

func (s *Sender) report(err error) {
	if err == nil {
		return
	}
	if s.stale = len(s.queue); s.left.Load() {
		s.lost = fmt.Errorf("not all of your last input arrived: %w", err)
	} else {
		s.notify(err)
	}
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
	case last.Type != nil && next.Type != nil && !last.Type.Paste && !next.Type.Paste && len(last.Type.Text)+len(next.Type.Text) <= maxTyped:
		last.Type.Text += next.Type.Text
	case last.Scroll != nil && next.Scroll != nil && last.Scroll.Direction == next.Scroll.Direction &&
		*last.Scroll.At == *next.Scroll.At && last.Scroll.Notches < maxNotches:
		last.Scroll.Notches += next.Scroll.Notches
	default:
		return append(steps, next)
	}
	return steps
}

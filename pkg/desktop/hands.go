package desktop

import (
	"context"
	"sync"
	"time"

	"tart-remote/pkg/api"
)

const (
	// controlLapse is how long a person keeps control with no input.
	controlLapse = 2 * time.Minute
	// unattendedLapse takes its place for a viewer that does not attend, and so
	// could leave unnoticed. Its input may merely have arrived first.
	unattendedLapse = 5 * time.Second
)

// hands gives the pointer and keyboard to one caller at a time, in order of
// arrival, and to a person before any agent.
type hands struct {
	taken chan struct{}

	mu       sync.Mutex
	current  *turn
	waiting  int
	person   api.ViewerID
	personAt time.Time
	// attending counts each viewer's calls of Attend, which overlap when it reconnects.
	attending map[api.ViewerID]int
	last      inputMark
}

// inputMark tells whether any input was sent between two moments.
type inputMark struct {
	count uint64
	at    time.Time
}

// turn is the right to send input, for as long as its ctx lasts.
type turn struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	hands  *hands
	kind   turnKind
}

type turnKind int

const (
	firmTurn  turnKind = iota // nothing cuts it short
	agentTurn                 // a person cuts it short
	spareTurn                 // anyone cuts it short
)

// turnKey marks the context of a turn, so that its holder can borrow it again.
type turnKey struct{}

func newHands() *hands {
	return &hands{taken: make(chan struct{}, 1), attending: map[api.ViewerID]int{}}
}

func errPersonHasControl() error {
	return api.Errorf(api.Refused, "a person has control of this VM through `tart-remote view`").
		WithFix("try again once they hand it back, leave, or are idle for two minutes; screenshots still work")
}

// take waits for a turn to send input. A viewer's turn takes control.
func (h *hands) take(ctx context.Context, viewer api.ViewerID) (*turn, error) {
	if err := h.admit(viewer); err != nil {
		return nil, err
	}
	kind := agentTurn
	if viewer != "" {
		kind = firmTurn
	}
	turn, err := h.queue(ctx, kind)
	if err != nil {
		return nil, err
	}
	if err := h.admit(viewer); err != nil { // control may have changed meanwhile
		turn.end()
		return nil, err
	}
	return turn, nil
}

// borrow waits until no input is under way, whoever has control.
func (h *hands) borrow(ctx context.Context) (*turn, error) {
	if ctx.Value(turnKey{}) != nil {
		return &turn{ctx: ctx}, nil
	}
	return h.queue(ctx, firmTurn)
}

// spare returns a turn that gives way to anyone, or nil if the hands are in use.
func (h *hands) spare(ctx context.Context) *turn {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.waiting > 0 || h.controllerLocked() != "" {
		return nil
	}
	select {
	case h.taken <- struct{}{}:
		return h.beginLocked(ctx, spareTurn)
	default:
		return nil
	}
}

func (h *hands) queue(ctx context.Context, kind turnKind) (*turn, error) {
	h.mu.Lock()
	h.waiting++
	h.interruptLocked(spareTurn, context.Canceled)
	h.mu.Unlock()

	var err error
	select {
	case h.taken <- struct{}{}:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.waiting--
	if err != nil {
		return nil, err
	}
	return h.beginLocked(ctx, kind), nil
}

func (h *hands) beginLocked(ctx context.Context, kind turnKind) *turn {
	h.current = &turn{hands: h, kind: kind}
	h.current.ctx, h.current.cancel = context.WithCancelCause(context.WithValue(ctx, turnKey{}, true))
	return h.current
}

func (h *hands) interruptLocked(kind turnKind, cause error) {
	if h.current != nil && h.current.kind == kind {
		h.current.cancel(cause)
	}
}

func (t *turn) end() {
	if t.hands == nil { // borrowed from the caller's own turn
		return
	}
	t.cancel(nil)
	t.hands.mu.Lock()
	defer t.hands.mu.Unlock()
	t.hands.current = nil
	<-t.hands.taken
}

// admit refuses all but the person in control. It gives control to a viewer,
// and stops an agent's input at once.
func (h *hands) admit(viewer api.ViewerID) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if person := h.controllerLocked(); person != "" && person != viewer {
		return errPersonHasControl()
	}
	if viewer != "" {
		h.person, h.personAt = viewer, time.Now()
		h.interruptLocked(agentTurn, errPersonHasControl())
	}
	return nil
}

func (h *hands) arrive(viewer api.ViewerID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.attending[viewer]++
}

func (h *hands) leave(viewer api.ViewerID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.attending[viewer]--; h.attending[viewer] > 0 {
		return
	}
	delete(h.attending, viewer)
	if h.person == viewer {
		h.person = ""
	}
}

func (h *hands) controller() api.ViewerID {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.controllerLocked()
}

func (h *hands) controllerLocked() api.ViewerID {
	if idle := time.Since(h.personAt); idle >= controlLapse || idle >= unattendedLapse && h.attending[h.person] == 0 {
		return ""
	}
	return h.person
}

func (h *hands) noteInput() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.last = inputMark{count: h.last.count + 1, at: time.Now()}
}

func (h *hands) lastInput() inputMark {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}

package screen

import "tart-remote/internal/standin/spec"

// promise is text on the clipboard that its owner supplies only when it is first read.
type promise struct {
	owner *session
	// wanted says that a reader waits, until ended is closed.
	wanted bool
	ended  chan struct{}
}

// Promise adds text that is still to come to the clipboard's first item.
func (c *session) Promise(_ spec.None, _ *spec.None) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.promise = &promise{owner: c, ended: make(chan struct{})}
	return nil
}

func (c *session) Wanted(_ spec.None, wanted *bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	*wanted = c.promise != nil && c.promise.owner == c && c.promise.wanted
	return nil
}

func (c *session) Provide(text []byte, _ *spec.None) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.promise != nil && c.promise.owner == c {
		c.state.Pasteboard[0][PlainText], c.state.Clipboard = text, string(text)
		c.endPromise()
	}
	return nil
}

func (c *session) AwaitPromised(_ spec.None, _ *spec.None) error {
	c.awaitPromised()
	return nil
}

// awaitPromised returns once any promised text has come, or never will.
func (s *server) awaitPromised() {
	s.mu.Lock()
	p := s.promise
	if p != nil {
		p.wanted = true
	}
	s.mu.Unlock()
	if p != nil {
		<-p.ended
	}
}

func (s *server) endPromise() {
	if s.promise != nil {
		close(s.promise.ended)
		s.promise = nil
	}
}

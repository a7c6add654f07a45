// Package helper is the part of this program that runs inside a guest. It
// serves that guest's desktop to pkg/desktop/helper, over stdin and stdout.
package helper

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/helper/protocol"
)

// Desktop is one system's access to its desktop. It may also be a desktop.Screen or a
// verifiedScreen, and a desktop.Clipboard. Input that fails may leave keys down: Release follows.
type Desktop interface {
	desktop.Pointer
	desktop.Keyboard
	tree.System
	Size(ctx context.Context) (api.Size, error)
	Windows(ctx context.Context) (desktop.Walk, error)
	Prove(ctx context.Context, ability api.Ability) error
	// Release lets go of every key and button, also those of an earlier helper.
	Release() error
	// Ended is closed when the desktop has gone for good, as at a logout.
	Ended() <-chan struct{}
}

// settler is a Desktop that knows when its last input has had its effect.
type settler interface {
	PrepareToAim(ctx context.Context) error
	PrepareToPoint(ctx context.Context) error
}

// sessionChecker is a Desktop that can say why input would not reach the user's apps.
type sessionChecker interface {
	CheckSession(ctx context.Context) error
}

// loginSession is a Desktop that also knows the user's login session on Linux.
type loginSession interface {
	XDisplay(ctx context.Context) (protocol.XDisplay, error)
	EnableAccessibility(ctx context.Context) (changed bool, err error)
	ConsoleLayout(ctx context.Context, keys []desktop.Keycode) (*desktop.Layout, error)
	// RestoreKeymap undoes the changes that typing made to the keymap.
	RestoreKeymap() error
}

// System is a kind of guest.
type System struct {
	Lacks protocol.Lacks
	// Open is tried at each call until it works: the desktop may be starting.
	Open func(protocol.Options) (Desktop, error)
}

// releaseLimit keeps a frozen desktop from holding up the helper's exit.
const releaseLimit = 5 * time.Second

type server struct {
	system System
	stop   context.CancelCauseFunc
	input  chan struct{} // held by the one call that may press keys

	mu      sync.Mutex
	options protocol.Options
	desktop Desktop
}

var errFinished = errors.New("the host or the desktop has gone")

// Serve answers calls until the input, the desktop or ctx ends, and then lets go
// of every key. Only the end of ctx is an error.
func Serve(ctx context.Context, system System, in io.Reader, out io.Writer) error {
	if _, err := io.WriteString(out, protocol.Ready); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &server{system: system, stop: stop, input: make(chan struct{}, 1)}
	listener := protocol.Listen(protocol.Pipe{ReadCloser: io.NopCloser(eofWatcher{in, stop}), Writer: out})
	web := &http.Server{
		Handler:     s.routes(),
		Protocols:   protocol.HTTP2(),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() { stop(web.Serve(listener)) }()
	<-ctx.Done()

	released := make(chan error, 1)
	go func() { released <- s.releaseAtExit() }()
	select {
	case <-released: // it fails only if the desktop has gone, and its keys with it
	case <-time.After(releaseLimit):
	}
	if cause := context.Cause(ctx); !errors.Is(cause, errFinished) {
		return cause
	}
	return nil
}

func (s *server) releaseAtExit() error {
	s.input <- struct{}{}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.desktop == nil {
		return nil
	}
	err := s.desktop.Release()
	if session, ok := s.desktop.(loginSession); ok && s.options.Attached && err == nil {
		return session.RestoreKeymap()
	}
	return err
}

func (s *server) hello(_ context.Context, options protocol.Options) (protocol.Lacks, error) {
	s.mu.Lock()
	s.options = options
	s.mu.Unlock()
	_, _ = s.open() // for its Release; Prove reports a missing desktop
	return s.system.Lacks, nil
}

// open returns the desktop, with nothing left down on it.
func (s *server) open() (Desktop, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.desktop != nil {
		return s.desktop, nil
	}
	opened, err := s.system.Open(s.options)
	if err != nil {
		return nil, err
	}
	s.desktop = opened
	go func() { <-opened.Ended(); s.stop(errFinished) }()
	return opened, opened.Release()
}

// withInputLock runs one input at a time, and cleans up after a failure.
func (s *server) withInputLock(ctx context.Context, d Desktop, input func() error) error {
	select {
	case s.input <- struct{}{}:
		defer func() { <-s.input }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	done := false
	defer func() { // also after a panic, which the HTTP server survives
		if !done {
			_ = d.Release() // the input's own error is more useful
		}
	}()
	err := input()
	done = err == nil
	return err
}

// eofWatcher reports the end of the helper's input.
type eofWatcher struct {
	io.Reader
	stop context.CancelCauseFunc
}

func (w eofWatcher) Read(data []byte) (int, error) {
	n, err := w.Reader.Read(data)
	if err != nil {
		w.stop(errFinished)
	}
	return n, err
}

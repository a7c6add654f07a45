package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// ErrLost means that the connection broke, so the result of whatever was under
// way is unknown.
var ErrLost = errors.New("lost the connection to the guest")

// login is one SSH connection.
type login struct {
	client *ssh.Client
	system System
	fix    string
	done   context.Context
	close  func()
	silent atomic.Bool
	// cut says that the connection broke before it was closed.
	cut      atomic.Bool
	watchdog watchdog

	// Conn.mu guards these.
	sessions, capacity, forwards int
}

func (l *login) closed() bool { return l.done.Err() != nil }

// broke reports whether the connection has ended other than by our choice.
func (l *login) broke() bool { return l.cut.Load() || l.silent.Load() }

// lost explains an error of a broken connection.
func (l *login) lost(cause error) error {
	if l.silent.Load() {
		cause = fmt.Errorf("it has not answered for %s", quietFor+silentBeats*heartbeat)
	}
	return api.Errorf(api.Failed, "%w: %w", ErrLost, cause).WithFix("%s", l.fix)
}

// logIn tries each dialer until one reaches the guest's SSH server.
func logIn(ctx context.Context, config Config) (*login, error) {
	endpoint, err := config.Connect(ctx)
	if err != nil && ctx.Err() != nil { // the time went in waiting for another login
		return nil, api.Errorf(api.Failed, "cannot reach the guest's SSH server: %w", context.Cause(ctx)).WithFix("%s", config.fix())
	} else if err != nil {
		return nil, err
	}
	fix := cmp.Or(endpoint.Fix, config.fix())
	var reasons, last error
	for _, dialer := range endpoint.Dialers {
		l, err := logInBy(ctx, dialer, endpoint)
		if err == nil {
			l.system.Address, l.fix, l.capacity = endpoint.Address, fix, config.sessionsPerLogin()
			return l, nil
		}
		if errors.Is(err, ErrPassword) || errors.Is(err, ErrWrongGuest) || errors.Is(err, errLoginShell) || api.Refused.Is(err) {
			return nil, err
		}
		if last = err; reasons == nil {
			reasons = fmt.Errorf("%s: %w", dialer.Name, err)
		} else {
			reasons = fmt.Errorf("%w; %s: %w", reasons, dialer.Name, err)
		}
		if ctx.Err() != nil {
			break
		}
	}
	failure := api.Errorf(api.Failed, "cannot reach the guest's SSH server at %s (%w)", endpoint.Address, reasons)
	if config.Attached {
		failure = api.Errorf(api.Failed, "cannot log in to %s: %w", endpoint.Address, last)
	}
	return nil, failure.WithFix("%s", cmp.Or(failure.Fix, fix))
}

func logInBy(ctx context.Context, dialer Dialer, endpoint Endpoint) (*login, error) {
	raw, err := dialer.Dial(ctx)
	if err != nil {
		return nil, err
	}
	done, cancel := context.WithCancel(context.Background())
	l := &login{done: done, close: sync.OnceFunc(func() { cancel(); raw.Close() })}
	// The library has no timeout for a server that accepts and then says nothing.
	defer context.AfterFunc(ctx, l.close)()

	conn := &watchedConn{Conn: raw, quiet: time.NewTimer(quietFor), broke: func() {
		l.cut.CompareAndSwap(false, !l.closed())
		l.close()
	}}
	if booting, ok := ctx.Value(bootLimitsKey{}).(bootLimits); ok && dialer.AcceptsEarly {
		defer time.AfterFunc(booting.greeting, func() {
			if conn.reads.Load() == 0 {
				l.silent.Store(true)
				l.close()
			}
		}).Stop()
	}
	if l.client, err = endpoint.LogIn(ctx, conn); err == nil {
		l.system, err = identify(l.client, endpoint.Identity)
	}
	if err != nil {
		if l.silent.Load() {
			err = errors.New("the SSH server has not answered yet")
		}
		l.close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	go func() {
		_ = l.client.Wait() // sessions report the reason themselves
		l.close()
	}()
	go l.watch(conn)
	return l, nil
}

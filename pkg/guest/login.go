package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// ErrPassword means that the guest refused the user name or the password.
var ErrPassword = errors.New("the guest refused the login")

// ErrLost means that the connection broke, so the fate of whatever was under
// way is unknown.
var ErrLost = errors.New("lost the connection to the guest")

// login is one SSH connection.
type login struct {
	client *ssh.Client
	system System
	done   context.Context
	close  func()
	silent atomic.Bool
	tether tether

	// Conn.mu guards these.
	sessions, capacity, forwards int
}

func (l *login) closed() bool { return l.done.Err() != nil }

// lost explains an error of a broken connection.
func (l *login) lost(cause error) error {
	if l.silent.Load() {
		cause = fmt.Errorf("it has not answered for %s", quietFor+silentBeats*heartbeat)
	}
	return api.Errorf(api.Failed, "%w: %w", ErrLost, cause).
		WithFix("see `tart-remote vm-status`; if the guest has hung, run `tart-remote vm-down --force` and `tart-remote vm-up`")
}

// logIn tries each route until one reaches the guest's SSH server.
func logIn(ctx context.Context, config Config) (*login, error) {
	endpoint, err := config.Locate(ctx)
	if err != nil && ctx.Err() != nil { // the time went in waiting for another login
		return nil, api.Errorf(api.Failed, "cannot reach the guest's SSH server: %w", context.Cause(ctx)).WithFix(awaitFix)
	} else if err != nil {
		return nil, err
	}
	var reasons []string
	for _, route := range routes(config, endpoint.Address) {
		l, err := logInBy(ctx, route, config, endpoint.MAC)
		if err == nil {
			l.system.Address = endpoint.Address
			return l, nil
		}
		if errors.Is(err, ErrPassword) || errors.Is(err, ErrWrongGuest) {
			return nil, err
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", route.name, err))
		if ctx.Err() != nil {
			break
		}
	}
	return nil, unreachable(endpoint.Address, strings.Join(reasons, "; "))
}

func logInBy(ctx context.Context, route route, config Config, mac string) (*login, error) {
	raw, err := route.dial(ctx)
	if err != nil {
		return nil, err
	}
	done, cancel := context.WithCancel(context.Background())
	l := &login{capacity: sessionsPerLogin, done: done, close: sync.OnceFunc(func() { cancel(); raw.Close() })}
	// The library has no timeout for a server that accepts and then says nothing.
	defer context.AfterFunc(ctx, l.close)()

	conn := &watchedConn{Conn: raw, broke: l.close, quiet: time.NewTimer(quietFor)}
	if booting, ok := ctx.Value(patienceKey{}).(patience); ok && route.name == api.DialDirect {
		defer time.AfterFunc(booting.greeting, func() {
			if conn.reads.Load() == 0 {
				l.silent.Store(true)
				l.close()
			}
		}).Stop()
	}
	if l.client, err = handshake(conn, config); err == nil {
		l.system, err = identify(l.client, mac)
	}
	if err != nil {
		if l.silent.Load() {
			err = errors.New("no greeting yet")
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

func handshake(conn net.Conn, config Config) (*ssh.Client, error) {
	password := string(config.Password)
	server, channels, requests, err := ssh.NewClientConn(conn, "guest", &ssh.ClientConfig{
		User: config.User,
		Auth: []ssh.AuthMethod{
			ssh.Password(password),
			ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
				return slices.Repeat([]string{password}, len(questions)), nil
			}),
		},
		// Clones of an image share one host key, so it proves nothing; identify
		// tells guests apart instead.
		HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	})
	switch {
	case err == nil:
		return ssh.NewClient(server, channels, requests), nil
	case refusal.MatchString(err.Error()):
		return nil, wrongPassword(config.User)
	default:
		return nil, err
	}
}

// refusal is how a wrong password reads, since the library has no type for it:
// its own words, its words when sshd then refuses keyboard-interactive outright
// (message 51), and those of the system's ssh.
var refusal = regexp.MustCompile(`unable to authenticate|unexpected message type 51|Permission denied \(`)

func wrongPassword(user string) error {
	return api.Errorf(api.Failed, "%w of %q", ErrPassword, user).
		WithFix("set TART_USER and TART_PASS to the image's login, and run `tart-remote vm-up`")
}

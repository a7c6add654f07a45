// Package guest is the inner hop: the SSH connection from a host into one of
// its VMs, and the commands and files that travel over it.
package guest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// Config says how to reach a guest.
type Config struct {
	// Connect is asked before each login, because an address can change.
	Connect func(context.Context) (Endpoint, error)
	// Name is the VM's, for the commands that a fix advises.
	Name api.Name
	// Password is for sudo. With none, sudo must not need one.
	Password api.Secret
	// Attached marks someone's own machine, which nobody is advised to power off.
	Attached bool
}

// fix is the advice for a guest that does not answer.
func (c Config) fix() string {
	if c.Attached {
		return "check that the machine is awake and on the network, and run `tart-remote vm-up`"
	}
	return fmt.Sprintf("run `tart-remote vm-up --vm %[1]s`, which waits for a booting guest; if it has hung, run `tart-remote vm-down --force --vm %[1]s` first", c.Name)
}

// sessionsPerLogin leaves one of sshd's ten for the watchdog, and on an attached
// machine another for the keepalive, which the system's ssh sends as a session.
func (c Config) sessionsPerLogin() int {
	if c.Attached {
		return 8
	}
	return 9
}

// Conn keeps one connection into a guest, and logs in again when it breaks.
// sshd allows ten sessions a connection, so under load Conn opens more
// connections, and closes them when the load has passed.
type Conn struct {
	config  Config
	dialing chan struct{}
	// life ends with End.
	life context.Context
	end  context.CancelCauseFunc

	mu     sync.Mutex
	logins []*login
	freed  chan struct{} // closed and replaced whenever a session ends
	system System
	// disconnects counts the logins that failed, and those that broke and have been dropped.
	disconnects int
	// refusal is the last login's error, if that was ErrPassword.
	refusal error
}

// priority keeps users' commands from crowding out a click.
type priority int

const (
	ownPriority  priority = 0
	userPriority priority = 5 // sessions of the first connection that a user's command may not take
)

const (
	// launchd starts at most 42 sshd processes, and people need some too.
	maxLogins  = 16
	spareLife  = 10 * time.Second
	reachLimit = 14 * time.Second
)

// New makes a Conn. It connects on first use.
func New(config Config) *Conn {
	c := &Conn{config: config, dialing: make(chan struct{}, 1), freed: make(chan struct{})}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c
}

// End is Close for good, also of a login under way. A process must call it before
// it exits, or a child that carries a connection to a dead guest stays behind.
func (c *Conn) End() {
	c.end(ErrLost)
	c.dialing <- struct{}{}
	defer func() { <-c.dialing }()
	c.Close()
}

// Close drops the connections. A later call logs in again.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.logins {
		l.close()
	}
	c.dropClosed()
	return nil
}

// dropClosed needs c.mu.
func (c *Conn) dropClosed() {
	c.logins = slices.DeleteFunc(c.logins, func(l *login) bool {
		closed := l.closed()
		if closed && l.broke() {
			c.disconnects++
		}
		return closed
	})
}

// Refusal is nil unless the guest has refused the last login.
func (c *Conn) Refusal() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refusal
}

// Disconnects counts the connections that have broken, fallen silent or could not be made again.
func (c *Conn) Disconnects() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropClosed()
	return c.disconnects
}

// System describes the guest. It logs in if no connection is open.
func (c *Conn) System(ctx context.Context) (System, error) {
	l, err := c.reserve(ctx, ownPriority)
	if err != nil {
		return System{}, err
	}
	defer c.release(l)
	return l.system, nil
}

// Probe is System after a round trip, which a connection that is open does not prove.
func (c *Conn) Probe(ctx context.Context) (System, error) {
	_, err := c.Run(ctx, Script{Text: "true"})
	return c.LastSeen(), err
}

// Connected reports whether a connection is open.
func (c *Conn) Connected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.logins, func(l *login) bool { return !l.closed() })
}

// LastSeen describes the guest as of the last login, without connecting.
func (c *Conn) LastSeen() System {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.system
}

// session is an open SSH session, and the connection that it counts against.
type session struct {
	*ssh.Session
	login *login
	end   func()
}

// open starts a session. Nothing has reached the guest when it fails.
func (c *Conn) open(ctx context.Context, p priority) (*session, error) {
	for attempt := 1; ; attempt++ {
		l, err := c.reserve(ctx, p)
		if err != nil {
			return nil, err
		}
		s, err := l.client.NewSession()
		if err == nil {
			return &session{Session: s, login: l, end: sync.OnceFunc(func() { s.Close(); c.release(l) })}, nil
		}
		if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
			c.markFull(l)
		} else {
			l.close()
		}
		c.release(l)
		// A guest that has fallen silent has already cost the caller its wait.
		if l.silent.Load() || attempt == maxLogins {
			return nil, l.lost(err)
		}
	}
}

// reserve takes a place for one session, logging in or queueing as needed.
func (c *Conn) reserve(ctx context.Context, p priority) (*login, error) {
	for {
		l, mayDial, freed := c.take(p)
		if l != nil {
			return l, nil
		}
		dialing := c.dialing
		if !mayDial {
			dialing = nil
		}
		asked := time.Now()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-freed:
		case dialing <- struct{}{}:
			l, err := c.takeOrDial(ctx, p, asked)
			<-c.dialing
			if l != nil || err != nil {
				return l, err
			}
		}
	}
}

func (c *Conn) takeOrDial(ctx context.Context, p priority, asked time.Time) (*login, error) {
	if l, mayDial, _ := c.take(p); l != nil || !mayDial {
		return l, nil
	}
	if c.life.Err() != nil {
		return nil, context.Cause(c.life)
	}
	limit := reachLimit
	if booting, ok := ctx.Value(bootLimitsKey{}).(bootLimits); ok {
		limit = booting.login.Round(time.Second)
	}
	ctx, cancel := context.WithDeadlineCause(ctx, asked.Add(limit), fmt.Errorf("no answer in %s", limit))
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	l, err := logIn(ctx, c.config)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refusal = nil; errors.Is(err, ErrPassword) {
		c.refusal = err
		return nil, err
	}
	if err != nil {
		if c.system.User != "" { // before the first login, the guest may be booting
			c.disconnects++
		}
		return nil, err
	}
	l.sessions = 1
	c.logins = append(c.logins, l)
	c.system = l.system
	c.announce()
	return l, nil
}

func (c *Conn) take(p priority) (l *login, mayDial bool, freed <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropClosed()
	for i, l := range c.logins {
		room := l.capacity - l.sessions
		if i == 0 {
			room -= int(p)
		}
		if room > 0 {
			l.sessions++
			return l, false, nil
		}
	}
	return nil, len(c.logins) < maxLogins, c.freed
}

// markFull notes that sshd refused a session: it allows fewer than usual, or
// has not yet freed one that ended.
func (c *Conn) markFull(l *login) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l.capacity = l.sessions - 1
	time.AfterFunc(spareLife, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		l.capacity = c.config.sessionsPerLogin()
		c.announce()
	})
}

func (c *Conn) release(l *login) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l.sessions--
	c.announce()
	c.closeLaterIfSpare(l)
}

// keepOpen keeps a connection from being closed as spare, until done is called.
func (c *Conn) keepOpen(l *login) (done func()) {
	add := func(n int) {
		c.mu.Lock()
		defer c.mu.Unlock()
		l.forwards += n
		c.closeLaterIfSpare(l)
	}
	add(1)
	return func() { add(-1) }
}

// closeLaterIfSpare closes an extra connection that stays unused. c.mu is held.
func (c *Conn) closeLaterIfSpare(l *login) {
	spare := func() bool { return l.sessions+l.forwards == 0 && slices.Index(c.logins, l) > 0 }
	if spare() {
		time.AfterFunc(spareLife, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if spare() {
				l.close()
			}
		})
	}
}

// announce wakes the callers that wait for a place. c.mu is held.
func (c *Conn) announce() {
	close(c.freed)
	c.freed = make(chan struct{})
}

// Package qmp is a client of QEMU's machine protocol.
package qmp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

// ErrClosed says that the connection is gone, usually because QEMU is.
var ErrClosed = errors.New("the connection to QEMU has closed")

// Args are a command's arguments, in the form that QEMU's schema gives them.
type Args map[string]any

// Conn is a connection that several goroutines can use at once.
type Conn struct {
	socket  net.Conn
	closed  chan struct{}
	waiting sync.Map // from a request's id to its chan reply
	// lastID starts at random, unlike any of the previous client's. Ids are short
	// because QEMU reads a byte at a time.
	lastID atomic.Uint32
}

type request struct {
	Execute   string `json:"execute"`
	Arguments Args   `json:"arguments,omitempty"`
	ID        uint32 `json:"id"`
}

type reply struct {
	ID     uint32          `json:"id"`
	Return json.RawMessage `json:"return"`
	Error  *struct {
		Desc string `json:"desc"`
	} `json:"error"`
}

// Dial connects to a QMP socket. A socket serves one client at a time, so Dial
// waits until the one before has left.
func Dial(ctx context.Context, path string) (*Conn, error) {
	conn := &Conn{closed: make(chan struct{})}
	conn.lastID.Store(rand.Uint32N(1 << 29))
	err := wait.Poll(ctx, 10*time.Millisecond, func() (connected bool, err error) {
		conn.socket, err = new(net.Dialer).DialContext(ctx, "unix", path)
		if errors.Is(err, syscall.EAGAIN) { // QEMU's backlog is one client long
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, fmt.Errorf("connecting to QEMU: %w", err)
	}
	go conn.deliverReplies()
	if err := conn.Run(ctx, "qmp_capabilities", nil); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// deliverReplies drops the greeting, events, and replies that nobody waits for,
// such as one to the previous client.
func (c *Conn) deliverReplies() {
	defer close(c.closed)
	decoder := json.NewDecoder(c.socket)
	for {
		var message reply
		if decoder.Decode(&message) != nil {
			return
		}
		if waiter, ok := c.waiting.LoadAndDelete(message.ID); ok {
			waiter.(chan reply) <- message
		}
	}
}

// Close ends the connection and every call that waits on it.
func (c *Conn) Close() error { return c.socket.Close() }

// Alive reports whether the connection is still open.
func (c *Conn) Alive() bool {
	select {
	case <-c.closed:
		return false
	default:
		return true
	}
}

// Run runs a command and drops its result.
func (c *Conn) Run(ctx context.Context, command string, args Args) error {
	_, err := Query[json.RawMessage](ctx, c, command, args)
	return err
}

// RunEach runs a command once with each of the arguments, and sends them all
// before it waits for any.
func (c *Conn) RunEach(ctx context.Context, command string, each []Args) error {
	_, err := c.exchange(ctx, command, each)
	return err
}

// Query runs a command and returns its result. QEMU runs commands in order, and
// finishes one that was sent even if ctx ends.
func Query[Result any](ctx context.Context, c *Conn, command string, args Args) (result Result, err error) {
	raw, err := c.exchange(ctx, command, []Args{args})
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(raw, &result)
}

// exchange returns the last command's result, or the first failure.
func (c *Conn) exchange(ctx context.Context, command string, each []Args) (last json.RawMessage, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var requests bytes.Buffer
	answers := make(chan reply, len(each))
	for _, args := range each {
		id := c.lastID.Add(1)
		c.waiting.Store(id, answers)
		defer c.waiting.Delete(id)
		if err := json.NewEncoder(&requests).Encode(request{Execute: command, Arguments: args, ID: id}); err != nil {
			return nil, err
		}
	}
	if _, err := requests.WriteTo(c.socket); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrClosed, err)
	}
	for range each {
		select {
		case message := <-answers:
			if message.Error != nil {
				return nil, fmt.Errorf("QEMU refused %s: %s", command, message.Error.Desc)
			}
			last = message.Return
		case <-c.closed:
			return nil, ErrClosed
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for QEMU to answer %s: %w", command, context.Cause(ctx))
		}
	}
	return last, nil
}

// Human runs a command of the human monitor and returns what it printed. Such a
// command reports a failure only in that text.
func (c *Conn) Human(ctx context.Context, line string) (string, error) {
	text, err := Query[string](ctx, c, "human-monitor-command", Args{"command-line": line})
	return strings.TrimSpace(text), err
}

// Running tells a guest that runs from one that is paused. One that QEMU has
// halted for good is an error.
func (c *Conn) Running(ctx context.Context) (bool, error) {
	state, err := Query[struct{ Status string }](ctx, c, "query-status", nil)
	if state.Status == "internal-error" || state.Status == "guest-panicked" {
		return false, api.Errorf(api.Failed, "QEMU has halted the guest: %s", state.Status).
			WithFix("see its log with `tart-remote doctor`, and stop it with `tart-remote vm-down --force --vm NAME`")
	}
	return state.Status == "running", err
}

package cluster

import (
	"bytes"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// reservePort binds a loopback port without listening on it. The port then refuses connections while
// nothing else listens there, and the kernel gives it to no other test.
func reservePort(t testing.TB) (address string) {
	t.Helper()
	syscall.ForkLock.RLock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(socket)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	t.Cleanup(func() { syscall.Close(socket) })
	require.NoError(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	require.NoError(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	bound, err := syscall.Getsockname(socket)
	require.NoError(t, err)
	return fmt.Sprint("127.0.0.1:", bound.(*syscall.SockaddrInet4).Port)
}

// listener remembers its connections, which an http.Server forgets once they are hijacked.
type listener struct {
	net.Listener
	roundTrip *atomic.Int64
	open      sync.Map // of *conn
	wasCut    atomic.Bool
}

func listen(address string, roundTrip *atomic.Int64) (*listener, error) {
	inner, err := net.Listen("tcp4", address)
	return &listener{Listener: inner, roundTrip: roundTrip}, err
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, listener: l}
	l.open.Store(c, nil)
	if l.wasCut.Load() {
		c.cut()
	}
	return c, nil
}

// cut closes the port and its connections, as the death of a process does.
func (l *listener) cut() {
	l.wasCut.Store(true)
	l.Close()
	for c := range l.open.Range {
		c.(*conn).cut()
	}
}

// conn delays what it sends by a whole round trip, which a client cannot tell from half each way.
type conn struct {
	net.Conn
	listener *listener
	wasCut   atomic.Bool

	mu   sync.Mutex
	last chan struct{} // closed when the latest delayed step is done
}

func (c *conn) cut() {
	c.wasCut.Store(true)
	c.close()
}

func (c *conn) close() {
	c.Conn.Close()
	c.listener.open.Delete(c)
}

func (c *conn) Write(data []byte) (int, error) {
	if !c.delayed() {
		return c.Conn.Write(data)
	}
	data = bytes.Clone(data)
	c.later(func() { _, _ = c.Conn.Write(data) }) // the next read reports a broken connection
	return len(data), nil
}

func (c *conn) Close() error {
	if c.delayed() {
		c.later(c.close)
	} else {
		c.close()
	}
	return nil
}

// SetWriteDeadline spares delayed writes: TLS sets a deadline in the past when it closes.
func (c *conn) SetWriteDeadline(deadline time.Time) error {
	if c.delayed() {
		return nil
	}
	return c.Conn.SetWriteDeadline(deadline)
}

func (c *conn) delayed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.listener.roundTrip.Load() > 0 || c.last != nil && !isClosed(c.last)
}

// later runs a step after the round trip, and after the steps before it.
func (c *conn) later(step func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous, done := c.last, make(chan struct{})
	c.last = done
	time.AfterFunc(time.Duration(c.listener.roundTrip.Load()), func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		step()
	})
}

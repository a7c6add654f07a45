package protocol

import (
	"io"
	"net"
	"time"
)

// Pipe makes a connection of a process's two streams. It has no deadlines,
// which HTTP/2 does without.
type Pipe struct {
	io.ReadCloser
	io.Writer
}

// LocalAddr implements net.Conn.
func (Pipe) LocalAddr() net.Addr { return Listener(nil).Addr() }

// RemoteAddr implements net.Conn.
func (p Pipe) RemoteAddr() net.Addr { return p.LocalAddr() }

// SetDeadline implements net.Conn.
func (Pipe) SetDeadline(time.Time) error { return nil }

// SetReadDeadline implements net.Conn.
func (Pipe) SetReadDeadline(time.Time) error { return nil }

// SetWriteDeadline implements net.Conn.
func (Pipe) SetWriteDeadline(time.Time) error { return nil }

// Listener hands an HTTP server its one connection.
type Listener chan net.Conn

// Listen makes a Listener that accepts conn, and then waits to be closed.
func Listen(conn net.Conn) Listener {
	l := make(Listener, 1)
	l <- conn
	return l
}

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

// Close implements net.Listener.
func (l Listener) Close() error {
	close(l)
	return nil
}

// Addr implements net.Listener.
func (Listener) Addr() net.Addr { return &net.UnixAddr{Net: "stdio"} }

package sshclient

import (
	"net"
	"time"
)

// Conn is the pipe as a connection. Its errors say why it broke, and it ignores
// deadlines: both ends of a link watch each other with pings.
func (p *Pipe) Conn() net.Conn { return conn{p} }

type conn struct{ pipe *Pipe }

func (c conn) Read(p []byte) (int, error)  { return c.explained(c.pipe.Read(p)) }
func (c conn) Write(p []byte) (int, error) { return c.explained(c.pipe.Write(p)) }

func (c conn) explained(n int, err error) (int, error) {
	if err != nil {
		err = c.pipe.Why()
	}
	return n, err
}

func (c conn) Close() error {
	c.pipe.Close()
	return nil
}

func (conn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (conn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (conn) SetDeadline(time.Time) error      { return nil }
func (conn) SetReadDeadline(time.Time) error  { return nil }
func (conn) SetWriteDeadline(time.Time) error { return nil }

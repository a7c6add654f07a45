package guest

import (
	"net"
	"sync/atomic"
	"time"
)

// A guest that has been quiet for quietFor has silentBeats to answer a keepalive.
const (
	quietFor    = 3500 * time.Millisecond // longer than between the helper's pings
	heartbeat   = 2 * time.Second
	silentBeats = 4
)

// watch closes a connection on which nothing arrives, not even the answer to a
// keepalive. It counts beats and not time, so a host's sleep is no silence.
func (l *login) watch(conn *watchedConn) {
	for seen, beats := int64(-1), 0; ; {
		select {
		case <-l.done.Done():
			return
		case <-conn.quiet.C:
		}
		conn.quiet.Reset(heartbeat)
		if reads := conn.reads.Load(); reads != seen {
			seen, beats = reads, 0
			go func() { _, _, _ = l.client.SendRequest("keepalive@openssh.com", true, nil) }()
		} else if beats++; beats == silentBeats {
			l.silent.Store(true)
			l.close()
			return
		}
	}
}

type watchedConn struct {
	net.Conn
	reads atomic.Int64
	// quiet is put off by each read, so that watching a live connection wakes nobody.
	quiet *time.Timer
	// broke runs before the library ends its channels, which it does as if they were complete.
	broke func()
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.reads.Add(1)
	c.quiet.Reset(quietFor)
	if err != nil {
		c.broke()
	}
	return n, err
}

// Package relay is a TCP relay on loopback that plays a slow or failing network,
// for tests and benchmarks.
package relay

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Network describes what lies between the two ends. The zero value adds nothing.
type Network struct {
	RoundTrip time.Duration
	// BitsPerSecond limits each direction, for all connections together. What
	// exceeds it queues up and is never dropped.
	BitsPerSecond int64
}

// Relay passes connections on to one address, until the test ends.
type Relay struct {
	// Port is where it listens on 127.0.0.1.
	Port int

	up, down    direction
	connections atomic.Int64

	mu      sync.Mutex
	network Network
	open    map[*net.TCPConn]bool
	thawed  chan struct{} // closed unless the relay is frozen
}

type direction struct {
	bytes  atomic.Int64
	freeAt time.Time // when what is queued will have been sent
}

// New starts a relay to target, which is HOST:PORT.
func New(t testing.TB, target string, network Network) *Relay {
	t.Helper()
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	r := &Relay{Port: listener.Addr().(*net.TCPAddr).Port, network: network, open: map[*net.TCPConn]bool{}, thawed: make(chan struct{})}
	close(r.thawed)
	t.Cleanup(func() {
		listener.Close()
		r.Cut()
		r.Thaw()
	})
	go func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			r.connections.Add(1)
			go r.join(client, target)
		}
	}()
	return r
}

// Set changes the network, for open connections too.
func (r *Relay) Set(network Network) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.network = network
}

// Connections counts the connections that were ever made.
func (r *Relay) Connections() int { return int(r.connections.Load()) }

// Bytes counts what has been delivered to the target, and from it.
func (r *Relay) Bytes() (up, down int64) { return r.up.bytes.Load(), r.down.bytes.Load() }

// Freeze holds back every byte, and every close, until Thaw.
func (r *Relay) Freeze() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.frozen() {
		r.thawed = make(chan struct{})
	}
}

// Thaw delivers what Freeze held back.
func (r *Relay) Thaw() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.frozen() {
		close(r.thawed)
	}
}

func (r *Relay) frozen() bool {
	select {
	case <-r.thawed:
		return false
	default:
		return true
	}
}

// Cut resets every open connection, and loses what was on its way.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for conn := range r.open {
		_ = conn.SetLinger(0) // it may be closing already
		conn.Close()
	}
}

func (r *Relay) join(client *net.TCPConn, target string) {
	defer r.track(client)()
	dialed, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	server := dialed.(*net.TCPConn)
	defer r.track(server)()
	var both sync.WaitGroup
	both.Go(func() { r.carry(server, client, &r.up) })
	both.Go(func() { r.carry(client, server, &r.down) })
	both.Wait()
}

func (r *Relay) track(conn *net.TCPConn) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[conn] = true
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, conn)
		conn.Close()
	}
}

// packet is some bytes, or with none the end of the stream.
type packet struct {
	data []byte
	due  time.Time
}

func (r *Relay) carry(to, from *net.TCPConn, way *direction) {
	queue := make(chan packet, 4096)
	go func() {
		defer close(queue)
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			queue <- packet{append([]byte(nil), buffer[:n]...), r.schedule(way, n)}
			if err != nil {
				return
			}
		}
	}()
	for p := range queue {
		time.Sleep(time.Until(p.due))
		r.mu.Lock()
		thawed := r.thawed
		r.mu.Unlock()
		<-thawed
		n, err := to.Write(p.data)
		way.bytes.Add(int64(n))
		if err != nil {
			from.Close()
		}
	}
	_ = to.CloseWrite() // it may have been cut
}

// schedule says when n bytes that are sent now arrive.
func (r *Relay) schedule(way *direction, n int) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); way.freeAt.Before(now) {
		way.freeAt = now
	}
	if r.network.BitsPerSecond > 0 {
		way.freeAt = way.freeAt.Add(time.Duration(int64(n) * 8 * int64(time.Second) / r.network.BitsPerSecond))
	}
	return way.freeAt.Add(r.network.RoundTrip / 2)
}

package remote

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wire"
)

// HTTP/2's window is sized for a fast link. On a slow one it all queues up in
// SSH and TCP, and a click waits behind it: for 0.7 s at 20 Mbit/s. So each end
// tells the other how many bytes it has received, and a call with much to send
// keeps only as much in flight as the link's rate and delay need.

// callReceipts carries those counts both ways, as 8 bytes each.
const callReceipts wire.Call[api.None, api.None] = "host/receipts"

const (
	// unpaced is how much any call may send at once. Most screenshots fit.
	unpaced = 256 << 10
	// pacedChunk is the most that is sent between two looks at the window.
	pacedChunk  = 32 << 10
	leastWindow = 64 << 10
	firstWindow = 256 << 10
	// A receipt is due after this many bytes, and no more often than this.
	receiptBytes = 8 << 10
	receiptEvery = 5 * time.Millisecond
	// slack covers late receipts, and processes that wait for a processor.
	slack = 15 * time.Millisecond
	// A window is the largest of the last one or two of these periods.
	windowMemory = 500 * time.Millisecond
	delayMemory  = 10 * time.Second
)

// pacer is a connection that knows how much of what it sent is still on its way.
type pacer struct {
	net.Conn
	received atomic.Int64
	arrived  chan struct{}
	// life ends when the connection is closed, after which no receipt comes.
	life context.Context
	end  context.CancelFunc

	mu          sync.Mutex
	sent, acked int64
	writes      []write       // from the latest receipt on
	moved       chan struct{} // closed and replaced at each receipt
	heldUntil   int64         // a sender had to wait for the bytes up to here
	delay       time.Duration // the round trip of an empty link
	delayAt     time.Time
	windows     [2]int64
	windowAt    time.Time
}

// write notes the state of the link as some bytes were sent.
type write struct {
	end, acked int64
	at         time.Time
}

func newPacer(conn net.Conn) *pacer {
	p := &pacer{Conn: conn, arrived: make(chan struct{}, 1), moved: make(chan struct{}), windows: [2]int64{firstWindow}, writes: []write{{}}}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

func (p *pacer) Close() error {
	p.end()
	return p.Conn.Close()
}

func (p *pacer) Read(data []byte) (int, error) {
	n, err := p.Conn.Read(data)
	if total := p.received.Add(int64(n)); total/receiptBytes != (total-int64(n))/receiptBytes {
		select {
		case p.arrived <- struct{}{}:
		default:
		}
	}
	return n, err
}

func (p *pacer) Write(data []byte) (int, error) {
	p.mu.Lock()
	p.sent += int64(len(data))
	p.writes = append(p.writes, write{end: p.sent, acked: p.acked, at: time.Now()})
	p.mu.Unlock()
	return p.Conn.Write(data)
}

func (p *pacer) sendReceipts(ctx context.Context, out io.Writer) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.arrived:
		}
		if binary.Write(out, binary.BigEndian, p.received.Load()) != nil {
			return
		}
		time.Sleep(receiptEvery)
	}
}

// receipts takes what the other end's sendReceipts writes.
func (p *pacer) receipts() io.Writer { return &receiptReader{pacer: p} }

type receiptReader struct {
	pacer *pacer
	held  []byte
}

func (r *receiptReader) Write(data []byte) (int, error) {
	for r.held = append(r.held, data...); len(r.held) >= 8; r.held = r.held[8:] {
		r.pacer.acknowledge(int64(binary.BigEndian.Uint64(r.held)), time.Now())
	}
	return len(data), nil
}

func (p *pacer) acknowledge(received int64, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasHeld := p.acked < p.heldUntil
	p.acked = received
	close(p.moved)
	p.moved = make(chan struct{})

	for len(p.writes) > 1 && p.writes[0].end < received {
		p.writes = p.writes[1:]
	}
	last := p.writes[0] // it holds the last byte that was received
	trip := max(now.Sub(last.at), time.Microsecond)
	// A route can get longer, but only a write into a nearly empty link shows it.
	remeasured := now.Sub(p.delayAt) > delayMemory && last.end-last.acked <= leastWindow+pacedChunk
	if p.delay == 0 || trip < p.delay || remeasured {
		p.delay, p.delayAt = trip, now
	}
	// Only a sender that was held back shows how fast the link is: by this window,
	// or by HTTP/2's once the link has slowed. The window is then what arrives in
	// one and a half round trips, which lets it grow.
	if wasHeld || last.end-last.acked > firstWindow {
		if now.Sub(p.windowAt) > windowMemory {
			p.windows, p.windowAt = [2]int64{0, p.windows[0]}, now
		}
		rate := float64(received-last.acked) / trip.Seconds()
		p.windows[0] = max(p.windows[0], int64(rate*(p.delay*3/2+slack).Seconds()))
	}
}

// await returns when the link has room for more.
func (p *pacer) await(ctx context.Context) error {
	for {
		p.mu.Lock()
		full, moved := p.sent-p.acked >= max(leastWindow, p.windows[0], p.windows[1]), p.moved
		if full {
			p.heldUntil = p.sent
		}
		p.mu.Unlock()
		if !full {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.life.Done():
			return net.ErrClosed
		case <-moved:
		}
	}
}

// bulk paces one direction of one call.
type bulk struct {
	ctx     context.Context
	pacer   *pacer
	carried int
}

// carry waits its turn, and then moves at most one chunk.
func (b *bulk) carry(data []byte, move func([]byte) (int, error)) (int, error) {
	if b.carried >= unpaced {
		if err := b.pacer.await(b.ctx); err != nil {
			return 0, err
		}
	}
	n, err := move(data[:min(len(data), pacedChunk)])
	b.carried += n
	return n, err
}

// pacedBody is a call's input, at the link.
type pacedBody struct {
	io.ReadCloser
	bulk
}

func (b *pacedBody) Read(data []byte) (int, error) { return b.carry(data, b.ReadCloser.Read) }

// pacedResponse is a call's output, on the host.
type pacedResponse struct {
	http.ResponseWriter
	bulk
}

func (r *pacedResponse) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		var n int
		n, err = r.carry(data[written:], r.ResponseWriter.Write)
		written += n
	}
	return written, err
}

// Unwrap lets http.ResponseController flush.
func (r *pacedResponse) Unwrap() http.ResponseWriter { return r.ResponseWriter }

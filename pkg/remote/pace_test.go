package remote

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// simulated is a link with a rate, a delay and an endless queue, which sends its own receipts.
type simulated struct {
	net.Conn
	pacer     *pacer
	rate      float64 // bytes a second
	roundTrip time.Duration
	sent      int64
	freeAt    time.Time
}

func (s *simulated) queue() time.Duration { return max(0, time.Until(s.freeAt)) }

func (s *simulated) Write(data []byte) (int, error) {
	s.sent += int64(len(data))
	s.freeAt = time.Now().Add(s.queue() + time.Duration(float64(len(data))/s.rate*float64(time.Second)))
	received := s.sent
	time.AfterFunc(s.queue()+s.roundTrip, func() { s.pacer.acknowledge(received, time.Now()) })
	return len(data), nil
}

// saturate sends all that the pacer allows, and returns the share of the rate that was used and
// the longest queue.
func (s *simulated) saturate(length time.Duration) (used float64, queue time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()
	before, sender, chunk := s.sent, bulk{ctx: ctx, pacer: s.pacer, carried: unpaced}, make([]byte, pacedChunk)
	for err := error(nil); err == nil; queue = max(queue, s.queue()) {
		_, err = sender.carry(chunk, s.pacer.Write)
	}
	return float64(s.sent-before) / s.rate / length.Seconds(), queue
}

func TestATransferFillsALinkButNotItsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link := &simulated{}
		link.pacer = newPacer(link)
		// One connection meets each in turn, as a laptop does.
		for _, network := range []struct {
			megabits  float64
			roundTrip time.Duration
		}{{20, 50 * time.Millisecond}, {300, 50 * time.Millisecond}, {20, 5 * time.Millisecond}, {50, 200 * time.Millisecond}} {
			link.rate, link.roundTrip = network.megabits*1e6/8, network.roundTrip
			link.saturate(delayMemory + 5*time.Second)

			used, queue := link.saturate(3 * delayMemory)

			assert.Greater(t, used, 0.95, "%+v", network)
			assert.Less(t, queue, network.roundTrip/2+90*time.Millisecond, "%+v", network)
		}
		time.Sleep(time.Minute)
	})
}

func TestReceiptsMayArriveInPieces(t *testing.T) {
	p := newPacer(nil)
	receipts := p.receipts()
	for _, piece := range []string{"\x00\x00\x00", "\x00\x00\x00\x00\x01\x00\x00\x00\x00", "\x00\x00\x01\x02\x00"} {
		_, _ = io.WriteString(receipts, piece)
	}
	assert.EqualValues(t, 0x102, p.acked)
}

func TestAWindowWiderThanHTTP2sShrinksOnASlowLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const http2Window = 1800 << 10
		link := &simulated{rate: 20e6 / 8, roundTrip: 50 * time.Millisecond}
		link.pacer = newPacer(link)
		link.pacer.windows[0] = 2 * http2Window // from a time when the link was fast

		// HTTP/2 holds the sender back before the pacer has to.
		for range 6 {
			for range http2Window / pacedChunk {
				_, _ = link.pacer.Write(make([]byte, pacedChunk))
			}
			time.Sleep(link.queue() + 2*link.roundTrip)
		}

		_, queue := link.saturate(time.Second)
		assert.Less(t, queue, 3*link.roundTrip)
	})
}

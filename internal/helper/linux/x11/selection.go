package x11

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
)

// piece is well under the longest request, of 256 KiB. Longer contents go in
// pieces, by the INCR protocol of the ICCCM.
const piece = 128 << 10

// destination is the property in which an app wants a format.
type destination struct {
	window   xproto.Window
	property xproto.Atom
}

// transfer is the rest of a format that is going out in pieces.
type transfer struct {
	rest   format
	expiry *time.Timer
}

// serveSelection answers an app that asks for a selection that this process owns.
func (d *Display) serveSelection(request xproto.SelectionRequestEvent) {
	c := &d.clipboard
	c.mu.Lock()
	defer c.mu.Unlock()
	to := destination{request.Requestor, request.Property}
	if to.property == xproto.AtomNone {
		to.property = request.Target
	}
	formats := c.offers[request.Selection]
	switch i := slices.IndexFunc(formats, func(f format) bool { return f.Target == request.Target }); {
	case request.Target == d.atom("TARGETS"):
		list := binary.LittleEndian.AppendUint32(nil, uint32(request.Target))
		for _, f := range formats {
			list = binary.LittleEndian.AppendUint32(list, uint32(f.Target))
		}
		d.put(to, xproto.AtomAtom, 32, list)
		sendLatest(c.served, servedRequest{requestor: to.window})
	case i >= 0:
		d.send(to, formats[i])
	default:
		to.property = xproto.AtomNone
		sendLatest(c.served, servedRequest{requestor: to.window})
	}
	answer := xproto.SelectionNotifyEvent{Time: request.Time, Requestor: to.window, Selection: request.Selection, Target: request.Target, Property: to.property}
	xproto.SendEvent(d.conn, false, to.window, xproto.EventMaskNoEvent, string(answer.Bytes()))
}

func (d *Display) send(to destination, f format) {
	c := &d.clipboard
	if len(f.Data) <= piece {
		d.put(to, f.Type, f.Bits, f.Data)
		sendLatest(c.served, servedRequest{to.window, f.Target != d.atom(historyHint)})
		return
	}
	t := &transfer{rest: f}
	t.expiry = time.AfterFunc(answerLimit, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.transfers[to] == t {
			delete(c.transfers, to)
		}
	})
	c.transfers[to] = t
	xproto.ChangeWindowAttributes(d.conn, to.window, xproto.CwEventMask, []uint32{xproto.EventMaskPropertyChange})
	d.put(to, d.atom("INCR"), 32, binary.LittleEndian.AppendUint32(nil, uint32(len(f.Data))))
}

// continueTransfer follows pieces in both directions. The receiver deletes each
// to ask for the next, and an empty one is the last.
func (d *Display) continueTransfer(event xproto.PropertyNotifyEvent) {
	c := &d.clipboard
	if event.State == xproto.PropertyNewValue {
		if event.Atom == d.atom(inbox) {
			sendLatest(c.replies, selectionReply{window: event.Window, piece: true})
		}
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	to := destination{event.Window, event.Atom}
	t := c.transfers[to]
	if t == nil {
		return
	}
	n := min(len(t.rest.Data), piece)
	d.put(to, t.rest.Type, t.rest.Bits, t.rest.Data[:n])
	t.rest.Data = t.rest.Data[n:]
	t.expiry.Reset(answerLimit)
	if n == 0 {
		t.expiry.Stop()
		delete(c.transfers, to)
		sendLatest(c.served, servedRequest{to.window, true})
	}
}

func (c *clipboard) isSending() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.transfers) > 0
}

func (d *Display) put(to destination, kind xproto.Atom, bits byte, data []byte) {
	xproto.ChangeProperty(d.conn, xproto.PropModeReplace, to.window, to.property, kind, bits, uint32(len(data)*8/int(bits)), data)
}

package x11

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// piece is well under the longest request, of 256 KiB. Longer text goes in
// pieces, by the INCR protocol of the ICCCM.
const piece = 128 << 10

// destination is the property in which an app wants a text.
type destination struct {
	window   xproto.Window
	property xproto.Atom
}

// transfer is the rest of a text that is going out in pieces.
type transfer struct {
	target xproto.Atom
	rest   []byte
	expiry *time.Timer
}

// serveSelection answers an app that asks for a selection that the helper owns.
func (d *Display) serveSelection(request xproto.SelectionRequestEvent) {
	c := &d.clipboard
	c.mu.Lock()
	defer c.mu.Unlock()
	to := destination{request.Requestor, request.Property}
	if to.property == xproto.AtomNone {
		to.property = request.Target
	}
	targets := []xproto.Atom{d.atom("TARGETS"), d.atom("UTF8_STRING"), d.atom("text/plain;charset=utf-8"), xproto.AtomString}
	text := []byte(c.texts[request.Selection])
	switch {
	case request.Target == targets[0]:
		list, _ := binary.Append(nil, binary.LittleEndian, targets) // atoms have a fixed size
		d.put(to, xproto.AtomAtom, 32, list)
	case request.Target == xproto.AtomString:
		text, _ = encoding.ReplaceUnsupported(charmap.ISO8859_1.NewEncoder()).Bytes(text) // it replaces, and so cannot fail
		d.send(to, request.Target, text)
	case slices.Contains(targets, request.Target):
		d.send(to, request.Target, text)
	default:
		to.property = xproto.AtomNone
	}
	answer := xproto.SelectionNotifyEvent{Time: request.Time, Requestor: to.window, Selection: request.Selection, Target: request.Target, Property: to.property}
	xproto.SendEvent(d.conn, false, to.window, xproto.EventMaskNoEvent, string(answer.Bytes()))
}

func (d *Display) send(to destination, target xproto.Atom, text []byte) {
	c := &d.clipboard
	if len(text) <= piece {
		d.put(to, target, 8, text)
		sendLatest(c.served, struct{}{})
		return
	}
	t := &transfer{target: target, rest: text}
	t.expiry = time.AfterFunc(answerLimit, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.transfers[to] == t {
			delete(c.transfers, to)
		}
	})
	c.transfers[to] = t
	xproto.ChangeWindowAttributes(d.conn, to.window, xproto.CwEventMask, []uint32{xproto.EventMaskPropertyChange})
	d.put(to, d.atom("INCR"), 32, binary.LittleEndian.AppendUint32(nil, uint32(len(text))))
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
	n := min(len(t.rest), piece)
	d.put(to, t.target, 8, t.rest[:n])
	t.rest = t.rest[n:]
	t.expiry.Reset(answerLimit)
	if n == 0 {
		t.expiry.Stop()
		delete(c.transfers, to)
		sendLatest(c.served, struct{}{})
	}
}

func (d *Display) put(to destination, kind xproto.Atom, bits int, data []byte) {
	xproto.ChangeProperty(d.conn, xproto.PropModeReplace, to.window, to.property, kind, byte(bits), uint32(len(data)*8/bits), data)
}

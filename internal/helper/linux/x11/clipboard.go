package x11

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/helper/protocol"
)

// X has no store for a selection: its owner sends the contents to each app that asks.
type clipboard struct {
	owner xproto.Window
	// reading is held while replies belong to one reader.
	reading sync.Mutex
	replies chan selectionReply
	// served gets each request that has been answered in full.
	served chan servedRequest
	// lost gets a value when another program takes a selection.
	lost chan struct{}

	mu        sync.Mutex
	offers    map[xproto.Atom][]format // by selection
	transfers map[destination]*transfer
}

// format is a selection's contents in one form. Apps ask for it by Target.
type format struct {
	Target, Type xproto.Atom
	Bits         byte
	Data         []byte
}

type servedRequest struct {
	requestor xproto.Window
	// contents is false for a refusal, the list of targets and the hint for clipboard managers.
	contents bool
}

// selectionReply says that an owner has answered, or sent the next piece.
type selectionReply struct {
	window         xproto.Window
	piece, refused bool
}

const (
	// answerLimit is how long another app may take over each step of a transfer.
	answerLimit = 15 * time.Second
	// maxSaved is how many bytes of a selection's formats are kept during a paste.
	maxSaved = 128 << 20
)

func (d *Display) prepareClipboard() (err error) {
	c := &d.clipboard
	c.replies, c.served, c.lost = make(chan selectionReply, 16), make(chan servedRequest, 256), make(chan struct{}, 1)
	c.offers, c.transfers = map[xproto.Atom][]format{}, map[destination]*transfer{}
	if c.owner, err = xproto.NewWindowId(d.conn); err != nil {
		return err
	}
	return d.createWindow(c.owner)
}

func (d *Display) createWindow(id xproto.Window) error {
	return explainEOF(xproto.CreateWindowChecked(d.conn, 0, id, d.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0,
		xproto.CwEventMask, []uint32{xproto.EventMaskPropertyChange}).Check())
}

// WriteClipboard implements desktop.Clipboard.
func (d *Display) WriteClipboard(_ context.Context, text string) error {
	if text == "" { // there is nothing to keep
		return d.own(d.atom("CLIPBOARD"), d.textFormats(text))
	}
	k, err := d.startKeeper(d.atom("CLIPBOARD"), d.textFormats(text))
	if err != nil {
		return err
	}
	return k.takeOver()
}

func (d *Display) textFormats(text string) (formats []format) {
	utf8 := []byte(text)
	for _, target := range []xproto.Atom{d.atom("UTF8_STRING"), d.atom("text/plain;charset=utf-8")} {
		formats = append(formats, format{target, target, 8, utf8})
	}
	latin1, _ := encoding.ReplaceUnsupported(charmap.ISO8859_1.NewEncoder()).Bytes(utf8) // it replaces, and so cannot fail
	return append(formats, format{xproto.AtomString, xproto.AtomString, 8, latin1})
}

func (d *Display) own(selection xproto.Atom, formats []format) error {
	d.clipboard.offer(selection, formats)
	return explainEOF(xproto.SetSelectionOwnerChecked(d.conn, d.clipboard.owner, selection, xproto.TimeCurrentTime).Check())
}

func (c *clipboard) offer(selection xproto.Atom, formats []format) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offers[selection] = formats
}

func (d *Display) owns(selection xproto.Atom) bool {
	reply, err := xproto.GetSelectionOwner(d.conn, selection).Reply()
	return err == nil && reply.Owner == d.clipboard.owner
}

// ReadClipboard implements desktop.Clipboard. One that holds no text is empty.
func (d *Display) ReadClipboard(ctx context.Context) (string, error) {
	return d.readText(ctx, d.atom("CLIPBOARD"))
}

func (d *Display) readText(ctx context.Context, selection xproto.Atom) (string, error) {
	for _, target := range []xproto.Atom{d.atom("UTF8_STRING"), xproto.AtomString} {
		switch f, err := d.readFormat(ctx, selection, target, protocol.MaxClipboard); {
		case errors.Is(err, errTooLarge):
			return "", api.Errorf(api.Failed, "the guest's clipboard holds more than the limit of %d bytes", protocol.MaxClipboard).
				WithFix("save the text as a file, and `tart-remote pull` that")
		case err != nil:
			return "", err
		case f.Type == xproto.AtomString:
			return fromLatin1(f.Data), nil
		case f.Type == d.atom("UTF8_STRING"): // some owners answer with a picture, whatever was asked for
			return string(f.Data), nil
		}
	}
	return "", nil
}

// notContents are targets that ask about a selection or change it, and those whose answer is a resource of its owner.
var notContents = []string{
	"TARGETS", "MULTIPLE", "TIMESTAMP", "SAVE_TARGETS", "INCR", "DELETE", "INSERT_SELECTION", "INSERT_PROPERTY",
	"PIXMAP", "BITMAP", "DRAWABLE", "COLORMAP", "GTK_TEXT_BUFFER_CONTENTS",
}

// readFormats reads all that a selection holds. An app offers one picture in a dozen formats, the
// best first, so those that no longer fit in maxSaved are left out.
func (d *Display) readFormats(ctx context.Context, selection xproto.Atom) (formats []format, err error) {
	list, err := d.readFormat(ctx, selection, d.atom("TARGETS"), protocol.MaxShort)
	if err != nil {
		return nil, err
	}
	if list.Bits != 32 { // it has no owner, or one too old to list its targets
		text, err := d.readText(ctx, selection)
		if text == "" {
			return nil, err
		}
		return d.textFormats(text), nil
	}
	skipped := map[xproto.Atom]bool{xproto.AtomNone: true}
	for _, name := range notContents {
		skipped[d.atom(name)] = true
	}
	room, overflowed := maxSaved, false
	for word := range slices.Chunk(list.Data, 4) {
		target := xproto.Atom(xgb.Get32(word))
		if skipped[target] {
			continue
		}
		skipped[target] = true
		switch f, err := d.readFormat(ctx, selection, target, room); {
		case errors.Is(err, errTooLarge):
			overflowed = true
		case err != nil:
			return nil, err
		case f.Type != xproto.AtomNone:
			formats, room = append(formats, f), room-len(f.Data)
		}
	}
	if overflowed && len(formats) == 0 {
		return nil, errTooLarge
	}
	return formats, nil
}

const inbox = "_TART_REMOTE_SELECTION"

var errTooLarge = errors.New("it holds too much")

// readFormat gives a format with no Type if the owner refuses, or there is no owner.
func (d *Display) readFormat(ctx context.Context, selection, target xproto.Atom, limit int) (format, error) {
	d.clipboard.reading.Lock()
	defer d.clipboard.reading.Unlock()
	// With a window for each reading, a late answer cannot pass for the next one's.
	window, err := xproto.NewWindowId(d.conn)
	if err == nil {
		err = d.createWindow(window)
	}
	if err != nil {
		return format{}, err
	}
	defer xproto.DestroyWindow(d.conn, window)
	xproto.ConvertSelection(d.conn, window, selection, target, d.atom(inbox), xproto.TimeCurrentTime)
	if answer, err := d.await(ctx, window, false); err != nil || answer.refused {
		return format{}, err
	}
	f, err := d.collect(ctx, window, limit)
	f.Target = target
	return f, err
}

// collect reads an answer, which for long contents only announces their pieces. It also
// reads those past the limit, because some owners serve nobody else until the last has gone.
func (d *Display) collect(ctx context.Context, window xproto.Window, limit int) (f format, err error) {
	for size, inPieces := 0, false; ; inPieces = true {
		reply, err := xproto.GetProperty(d.conn, true, window, d.atom(inbox), xproto.GetPropertyTypeAny, 0, maxSaved/4+1).Reply()
		if err != nil {
			return format{}, explainEOF(err)
		}
		if reply.Type != d.atom("INCR") {
			if size += len(reply.Value); size <= limit && (!inPieces || len(reply.Value) > 0) {
				f = format{Type: reply.Type, Bits: reply.Format, Data: append(f.Data, reply.Value...)}
			}
			switch last := !inPieces || len(reply.Value) == 0; {
			case last && size > limit:
				return format{}, errTooLarge
			case last:
				return f, nil
			}
		}
		if _, err := d.await(ctx, window, true); err != nil {
			return format{}, err
		}
	}
}

func (d *Display) await(ctx context.Context, window xproto.Window, piece bool) (selectionReply, error) {
	for late := time.After(answerLimit); ; {
		select {
		case a := <-d.clipboard.replies:
			if a.window == window && a.piece == piece {
				return a, nil
			}
		case <-late:
			return selectionReply{}, api.Errorf(api.TimedOut, "the app that owns the guest's clipboard did not answer in %s", answerLimit)
		case <-ctx.Done():
			return selectionReply{}, context.Cause(ctx)
		}
	}
}

// proveClipboard passes text through a selection that nobody else uses.
func (d *Display) proveClipboard(ctx context.Context) error {
	const sample = "Grüße"
	selection := d.atom("_TART_REMOTE_PROOF")
	if err := d.own(selection, d.textFormats(sample)); err != nil {
		return err
	}
	if text, err := d.readText(ctx, selection); err != nil || text == sample {
		return err
	}
	return api.Errorf(api.Failed, "text did not come back from an X selection")
}

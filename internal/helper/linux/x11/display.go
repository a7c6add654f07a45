// Package x11 drives an X server in pure Go: input through XTEST, the clipboard,
// captures and the list of windows.
package x11

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/randr"
	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/shape"
	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"tart-remote/pkg/api"
)

// ErrWayland refuses Xwayland, whose input and captures miss every native app.
var ErrWayland = api.Errorf(api.Failed, "the guest's desktop runs on Wayland, and the helper needs X11").WithSession(api.Wayland).
	WithFix("choose the Xorg session at the guest's login")

// Display is a connection to an X server. Input comes one call at a time.
type Display struct {
	name, authority string

	conn  *xgb.Conn
	root  xproto.Window
	xkb   byte // the extension's opcode
	atoms sync.Map
	ended chan struct{}
	pongs chan uint32

	clipboard clipboard
	keyboard  keyboard
	probe     managerProbe
	settling  settling
}

// Open connects to a display, with an Xauthority file or the default one.
func Open(name, authority string) (*Display, error) {
	return connect(name, authority, (*Display).prepare)
}

func connect(name, authority string, prepare func(*Display) error) (*Display, error) {
	// The library takes the file from the environment, and logs a missing one.
	xgb.Logger.SetOutput(io.Discard)
	if err := os.Setenv("XAUTHORITY", authority); err != nil {
		return nil, err
	}
	conn, err := xgb.NewConnDisplay(name)
	if err != nil {
		return nil, err
	}
	d := &Display{
		name: name, authority: authority, conn: conn, root: xproto.Setup(conn).DefaultScreen(conn).Root,
		ended: make(chan struct{}), pongs: make(chan uint32, 16),
	}
	if err := prepare(d); err != nil {
		conn.Close()
		return nil, fmt.Errorf("display %s: %w", name, err)
	}
	go d.dispatch()
	return d, nil
}

func (d *Display) prepare() error {
	if d.isXwayland() {
		return ErrWayland
	}
	d.loadChanges()
	// Apps answer a ping to whoever watches the root window's children.
	// GTK answers a ping to those who select the first, and Qt to those who select the second.
	const pongs = xproto.EventMaskSubstructureNotify | xproto.EventMaskStructureNotify
	watch := xproto.ChangeWindowAttributesChecked(d.conn, d.root, xproto.CwEventMask, []uint32{pongs})
	return errors.Join(watch.Check(), xtest.Init(d.conn), res.Init(d.conn), shape.Init(d.conn), d.useXKB(), d.prepareClipboard(), d.prepareProbe())
}

// isXwayland goes by the extension that Xwayland has from 23.1, or by its outputs' names before that.
func (d *Display) isXwayland() bool {
	if _, present := d.extension("XWAYLAND"); present || randr.Init(d.conn) != nil {
		return present
	}
	resources, err := randr.GetScreenResourcesCurrent(d.conn, d.root).Reply()
	if err != nil || len(resources.Outputs) == 0 {
		return false
	}
	output, err := randr.GetOutputInfo(d.conn, resources.Outputs[0], resources.ConfigTimestamp).Reply()
	return err == nil && bytes.HasPrefix(output.Name, []byte("XWAYLAND"))
}

func (d *Display) extension(name string) (opcode byte, present bool) {
	reply, err := xproto.QueryExtension(d.conn, uint16(len(name)), name).Reply()
	if err != nil {
		return 0, false
	}
	return reply.MajorOpcode, reply.Present
}

// dispatch handles events until the server goes. It drops the errors of
// unchecked requests, which come from other programs' windows having closed.
func (d *Display) dispatch() {
	defer close(d.ended)
	for {
		event, failure := d.conn.WaitForEvent()
		switch event := event.(type) {
		case nil:
			if failure == nil {
				return
			}
		case xproto.ClientMessageEvent:
			if data := event.Data.Data32; event.Format == 32 && data[0] == uint32(d.atom("_NET_WM_PING")) {
				sendLatest(d.pongs, data[1])
			}
		case xproto.ConfigureNotifyEvent:
			if event.Window == d.probe.window {
				sendLatest(d.probe.moved, event.X)
			}
		case xproto.SelectionRequestEvent:
			d.serveSelection(event)
		case xproto.SelectionClearEvent:
			sendLatest(d.clipboard.lost, struct{}{})
		case xproto.SelectionNotifyEvent:
			sendLatest(d.clipboard.replies, selectionReply{window: event.Requestor, refused: event.Property == xproto.AtomNone})
		case xproto.PropertyNotifyEvent:
			d.continueTransfer(event)
		}
	}
}

// sendLatest sends a value, in place of the oldest if nobody is reading.
func sendLatest[T any](queue chan T, value T) {
	for {
		select {
		case queue <- value:
			return
		default:
		}
		select {
		case <-queue:
		default:
		}
	}
}

// Ended is closed when the X server has gone.
func (d *Display) Ended() <-chan struct{} { return d.ended }

// Close ends the connection.
func (d *Display) Close() { d.conn.Close() }

// Prove shows that an ability works, and leaves the desktop as it was.
func (d *Display) Prove(ctx context.Context, ability api.Ability) error {
	switch ability {
	case api.AbilityScreen:
		_, err := d.Capture(ctx, &api.Rect{Width: 1, Height: 1})
		return err
	case api.AbilityPointer:
		return d.provePointer(ctx)
	case api.AbilityKeys:
		return d.proveKeys()
	case api.AbilityClipboard:
		return d.proveClipboard(ctx)
	}
	return api.Errorf(api.Failed, "X11 has no %s", ability)
}

// sync returns once the server has handled every request so far.
func (d *Display) sync() error {
	_, err := xproto.GetInputFocus(d.conn).Reply()
	return explainEOF(err)
}

func explainEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return api.Errorf(api.Failed, "the guest's X server has gone")
	}
	return err
}

// atom is None only if the server has gone, which the next request reports.
func (d *Display) atom(name string) xproto.Atom {
	if known, ok := d.atoms.Load(name); ok {
		return known.(xproto.Atom)
	}
	reply, err := xproto.InternAtom(d.conn, false, uint16(len(name)), name).Reply()
	if err != nil {
		return xproto.AtomNone
	}
	d.atoms.Store(name, reply.Atom)
	return reply.Atom
}

// property reads the start of a property. One that is missing is empty, as is
// that of a window that has closed.
func (d *Display) property(window xproto.Window, name string) []byte {
	const maxWords = 1 << 10
	reply, err := xproto.GetProperty(d.conn, false, window, d.atom(name), xproto.GetPropertyTypeAny, 0, maxWords).Reply()
	if err != nil {
		return nil
	}
	return reply.Value
}

// words reads a property that lists windows, atoms or numbers.
func (d *Display) words(window xproto.Window, name string) []uint32 {
	var words []uint32
	for data := d.property(window, name); len(data) >= 4; data = data[4:] {
		words = append(words, xgb.Get32(data))
	}
	return words
}

// AccessibilityBus is the address that AT-SPI has published, if it has started.
func (d *Display) AccessibilityBus() string { return string(d.property(d.root, "AT_SPI_BUS")) }

// Package console is the desktop driver that needs nothing in the guest: it
// reads QEMU's display and drives its keyboard and tablet, through QMP. It works with
// firmware and installers as well as a running system.
package console

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/qmp"
)

// replyTimeout is how long QEMU may take to reply. It does not reply
// while it saves a guest's memory.
const replyTimeout = time.Minute

// Driver is a VM's console. It keeps its files beside the socket, under names
// that start with the socket's.
type Driver struct {
	// Guest is nil for a VM without SSH. It must be set before the first call.
	Guest *Guest

	socket string

	connecting sync.Mutex
	conn       *qmp.Conn
	capturing  sync.Mutex
	// released is when a button last came up. Input comes one call at a time.
	released time.Time
	// ready is when the guest will have had time to act on the last click or shortcut.
	ready time.Time
}

var (
	_ desktop.Driver   = (*Driver)(nil)
	_ desktop.Screen   = (*Driver)(nil)
	_ desktop.Pointer  = (*Driver)(nil)
	_ desktop.Bounded  = (*Driver)(nil)
	_ desktop.Keyboard = (*Driver)(nil)
	_ desktop.Limited  = (*Driver)(nil)
)

// New drives the QEMU behind a QMP socket, which nothing else may use. It
// connects when first needed.
func New(socketPath string) *Driver { return &Driver{socket: socketPath} }

// Name is api.DriverConsole.
func (*Driver) Name() api.DriverName { return api.DriverConsole }

// Prove checks that QEMU has a display or the input device. Whether the guest
// reads that device changes as it boots, so each action checks for itself.
func (d *Driver) Prove(ctx context.Context, ability api.Ability) error {
	switch ability {
	case api.AbilityScreen:
		_, err := d.Size(ctx)
		return err
	case api.AbilityKeys:
		_, err := d.connect(ctx)
		return err
	case api.AbilityPointer:
		type mouse struct{ Absolute bool }
		mice, err := query[[]mouse](ctx, d, "query-mice", nil)
		if err == nil && !slices.Contains(mice, mouse{Absolute: true}) {
			return api.Errorf(api.Failed, "this VM has no tablet")
		}
		return err
	default:
		return api.Errorf(api.Failed, "the console has no %s", ability)
	}
}

// Refuse says why the console cannot do all of a step.
func (*Driver) Refuse(step api.Step) (err error) {
	switch {
	case step.Type != nil:
		err = checkTyping(*step.Type)
	case step.Click != nil:
		_, err = modifierKeys(step.Click.Modifiers)
	case step.Scroll != nil:
		_, err = wheel(step.Scroll.Direction)
	case len(step.Keys) > 0:
		for _, stroke := range step.Keys {
			err = cmp.Or(err, checkTyping(api.Typing{Text: stroke.Text}))
		}
		if err == nil {
			_, err = usLayout().plan(step.Keys)
		}
	}
	return err
}

// Close frees the socket for another client.
func (d *Driver) Close() error {
	d.connecting.Lock()
	defer d.connecting.Unlock()
	if d.conn == nil {
		return nil
	}
	conn := d.conn
	d.conn = nil
	return conn.Close()
}

func (d *Driver) connect(ctx context.Context) (*qmp.Conn, error) {
	d.connecting.Lock()
	defer d.connecting.Unlock()
	if d.conn != nil {
		if d.conn.Alive() {
			return d.conn, nil
		}
		d.conn.Close()
		d.conn = nil
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	conn, err := qmp.Dial(ctx, d.socket)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the VM's console: %w", err)
	}
	d.conn = conn
	// A paused VM takes no input; the next action tries again.
	_ = d.releaseHeldKeys(ctx, conn)
	return conn, nil
}

func query[Result any](ctx context.Context, d *Driver, command string, args qmp.Args) (result Result, err error) {
	conn, err := d.connect(ctx)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	return qmp.Query[Result](ctx, conn, command, args)
}

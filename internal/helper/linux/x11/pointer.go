package x11

import (
	"cmp"
	"context"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"tart-remote/internal/helper/pace"
	"tart-remote/pkg/api"
)

var (
	buttons = map[api.Button]byte{api.Left: 1, api.Middle: 2, api.Right: 3}
	wheel   = map[api.Direction]byte{api.ScrollUp: 4, api.ScrollDown: 5, api.ScrollLeft: 6, api.ScrollRight: 7}
)

const (
	buttonMasks = xproto.KeyButMaskButton1 | xproto.KeyButMaskButton2 | xproto.KeyButMaskButton3
	// clickGap separates the clicks of a double click. Chromium takes two presses
	// with the same timestamp for one event that was delivered twice.
	clickGap = 4 * time.Millisecond
	// releaseLimit is how long a window manager may hold up a click.
	releaseLimit = 3 * time.Second
)

// fake sends a key or button event. The next sync tells whether it arrived.
func (d *Display) fake(event, detail byte) {
	xtest.FakeInput(d.conn, event, detail, 0, xproto.WindowNone, 0, 0, 0)
}

func (d *Display) warp(to api.Point) {
	xtest.FakeInput(d.conn, xproto.MotionNotify, 0, 0, d.root, int16(to.X), int16(to.Y), 0)
}

// Move implements desktop.Pointer.
func (d *Display) Move(ctx context.Context, to api.Point) error {
	return d.pointerInput(ctx, func() error { return d.move(to) })
}

func (d *Display) move(to api.Point) error {
	d.warp(to)
	return d.sync()
}

// Click implements desktop.Pointer.
func (d *Display) Click(ctx context.Context, click api.Click) error {
	err := d.pointerInput(ctx, func() error { return d.click(ctx, click) })
	d.settling.click = err == nil
	return err
}

func (d *Display) click(ctx context.Context, click api.Click) error {
	held, err := d.modifierKeys(click.Modifiers)
	if err != nil {
		return err
	}
	d.warp(click.At)
	d.hold(held)
	// The modifiers stay down until the click has got through.
	if err := d.tapButton(ctx, buttons[click.Button], click.Count, clickGap); err != nil || len(held) == 0 {
		return err
	}
	d.releaseKeys(held)
	return d.sync()
}

// Scroll implements desktop.Pointer.
func (d *Display) Scroll(ctx context.Context, scroll api.Scroll) error {
	return d.pointerInput(ctx, func() error {
		if scroll.At != nil {
			d.warp(*scroll.At)
		}
		return d.tapButton(ctx, wheel[scroll.Direction], scroll.Notches, 0)
	})
}

// tapButton keeps the window manager out until the last release. If it unfroze
// the pointer during a later press, the server would merge that with the first.
func (d *Display) tapButton(ctx context.Context, button byte, count int, gap time.Duration) error {
	if count > 1 {
		xproto.GrabServer(d.conn)
	}
	for i := range count {
		// The server keeps the gap, so a helper that waits for a core cannot stretch it.
		xtest.FakeInput(d.conn, xproto.ButtonPress, button, uint32(min(i, 1))*uint32(gap.Milliseconds()), xproto.WindowNone, 0, 0, 0)
		d.fake(xproto.ButtonRelease, button)
	}
	if count > 1 {
		xproto.UngrabServer(d.conn)
	}
	return d.waitForRelease(ctx)
}

// Drag implements desktop.Pointer.
func (d *Display) Drag(ctx context.Context, drag api.Drag) error {
	return d.pointerInput(ctx, func() error { return d.drag(ctx, drag) })
}

// drag goes at the app's pace. An app sees only the moves that come after it has started
// the drag, and drops only where the target has had time to accept one.
func (d *Display) drag(ctx context.Context, drag api.Drag) error {
	d.warp(drag.From)
	d.fake(xproto.ButtonPress, buttons[api.Left])
	keepsUp := true
	err := pace.Glide(ctx, drag, func(at api.Point) (err error) {
		if err = d.move(at); err == nil && keepsUp {
			keepsUp, err = d.settle(ctx)
		}
		return err
	})
	// A target is entered at one move, and asked to accept at the next.
	for _, at := range []api.Point{pace.Beside(drag.To), drag.To} {
		if err == nil {
			d.warp(at)
			_, err = d.settle(ctx)
		}
	}
	if err != nil {
		return err
	}
	d.fake(xproto.ButtonRelease, buttons[api.Left])
	return d.waitForRelease(ctx)
}

// waitForRelease waits until the last release has been delivered. A window manager
// freezes the pointer at a press while it moves the focus, and keys sent
// meanwhile would reach the old window.
func (d *Display) waitForRelease(ctx context.Context) error {
	// A person may be holding a button, so running out of time is no failure.
	_, err := pace.Until(ctx, releaseLimit, func() (bool, error) {
		_, mask, err := d.pointer()
		return mask&buttonMasks == 0, err
	})
	return err
}

func (d *Display) pointer() (at api.Point, mask uint16, err error) {
	reply, err := xproto.QueryPointer(d.conn, d.root).Reply()
	if err != nil {
		return at, 0, explainEOF(err)
	}
	return api.Point{X: int(reply.RootX), Y: int(reply.RootY)}, reply.Mask, nil
}

func (d *Display) provePointer(ctx context.Context) error {
	home, _, err := d.pointer()
	if err != nil {
		return err
	}
	target := pace.Beside(home)
	d.warp(target)
	arrived, err := pace.Until(ctx, releaseLimit, func() (bool, error) {
		at, _, err := d.pointer()
		return at == target, err
	})
	if err := cmp.Or(err, d.move(home)); err != nil || arrived {
		return err
	}
	return api.Errorf(api.Failed, "the pointer did not follow a move through XTEST")
}

// Release lets go of every key and button that XTEST holds, and undoes what an
// unfinished action changed. The server ignores the release of anything that
// XTEST does not hold, so a person's keys stay as they are.
func (d *Display) Release() error {
	down, err := xproto.QueryKeymap(d.conn).Reply()
	if err != nil {
		return explainEOF(err)
	}
	for code := range 8 * len(down.Keys) {
		if down.Keys[code/8]&(1<<(code%8)) != 0 {
			d.fake(xproto.KeyRelease, byte(code))
		}
	}
	for button := byte(1); button <= wheel[api.ScrollRight]; button++ {
		d.fake(xproto.ButtonRelease, button)
	}
	if err := d.restore(); err != nil || !d.keyboard.changes.Secret {
		return err
	}
	return d.RestoreKeymap()
}

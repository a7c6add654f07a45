package mac

import (
	"cmp"
	"context"
	"time"

	"tart-remote/internal/helper/pace"
	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

type button struct {
	number   uint32
	down, up eventType
}

var buttons = map[api.Button]button{api.Left: {0, 1, 2}, api.Right: {1, 3, 4}, api.Middle: {2, 25, 26}}

// clickGap lets an app see the pointer arrive, and the button down, as cliclick does.
const clickGap = 15 * time.Millisecond

func pointOf(p api.Point) cgPoint { return cgPoint{float64(p.X), float64(p.Y)} }

// Move implements desktop.Pointer. It waits for each move, so that no two are
// merged and miscounted.
func (d *Desktop) Move(ctx context.Context, to api.Point) error {
	if err := d.PrepareToPoint(ctx); err != nil {
		return err
	}
	d.post(d.flags, func(c *bindings, source ref) ref {
		return c.CGEventCreateMouseEvent(source, mouseMoved, pointOf(to), 0)
	})
	return d.deliver(ctx)
}

// Click implements desktop.Pointer.
func (d *Desktop) Click(ctx context.Context, click api.Click) error {
	if err := d.Move(ctx, click.At); err != nil {
		return err
	}
	for _, key := range click.Modifiers {
		d.setModifier(key, true)
	}
	b := buttons[click.Button]
	for count := 1; count <= click.Count; count++ {
		if err := wait.Sleep(ctx, clickGap); err != nil {
			return err
		}
		d.pressButton(b, click.At, count)
		time.Sleep(clickGap)
		d.postButton(b.up, b, click.At, count)
	}
	for _, key := range click.Modifiers {
		d.setModifier(key, false)
	}
	return d.startSettling(ctx, true)
}

// Drag implements desktop.Pointer.
func (d *Desktop) Drag(ctx context.Context, drag api.Drag) error {
	if err := d.Move(ctx, drag.From); err != nil {
		return err
	}
	left := buttons[api.Left]
	d.pressButton(left, drag.From, 1)
	err := pace.Glide(ctx, drag, func(at api.Point) error {
		d.postButton(leftDragged, left, at, 1)
		return d.deliver(ctx)
	})
	if err != nil {
		return err
	}
	d.postButton(left.up, left, drag.To, 1)
	return d.startSettling(ctx, true)
}

// Scroll implements desktop.Pointer, by a line for each notch.
func (d *Desktop) Scroll(ctx context.Context, scroll api.Scroll) error {
	err := d.PrepareToPoint(ctx)
	if err == nil && scroll.At != nil {
		err = d.Move(ctx, *scroll.At)
	}
	up := map[api.Direction]int32{api.ScrollUp: 1, api.ScrollDown: -1}[scroll.Direction]
	left := map[api.Direction]int32{api.ScrollLeft: 1, api.ScrollRight: -1}[scroll.Direction]
	for notch := 0; notch < scroll.Notches && err == nil; notch++ {
		d.post(0, func(c *bindings, source ref) ref {
			return c.CGEventCreateScrollWheelEvent2(source, unitLine, 2, up, left, 0)
		})
		err = d.deliver(ctx)
	}
	return err
}

// pressButton numbers the click. macOS 27 raises no window for a press whose
// number is not just above the system's own, and ignores a drag with another.
func (d *Desktop) pressButton(b button, at api.Point, count int) {
	var presses int64
	d.main(func(c *bindings) {
		for _, each := range buttons {
			presses += int64(c.CGEventSourceCounterForEventType(hidState, each.down))
		}
	})
	d.clickNumber = max(d.clickNumber, presses) + 1
	d.postButton(b.down, b, at, count)
}

func (d *Desktop) postButton(kind eventType, b button, at api.Point, count int) {
	d.post(d.flags, func(c *bindings, source ref) ref {
		event := c.CGEventCreateMouseEvent(source, kind, pointOf(at), b.number)
		c.CGEventSetIntegerValueField(event, fieldClickCount, int64(count)) // apps ignore a click without
		c.CGEventSetIntegerValueField(event, fieldClickNumber, d.clickNumber)
		return event
	})
}

func (d *Desktop) pointer() (at api.Point) {
	d.main(func(c *bindings) {
		event := c.CGEventCreate(0)
		defer c.release(event)
		location := c.CGEventGetLocation(event)
		at = api.Point{X: int(location.X), Y: int(location.Y)}
	})
	return at
}

func (d *Desktop) provePointer(ctx context.Context) error {
	home := d.pointer()
	target := pace.Beside(home)
	// A click where the pointer already is needs the second move to count too.
	for range 2 {
		if err := d.Move(ctx, target); err != nil {
			return err
		}
	}
	arrived, err := pace.Until(ctx, deliveryLimit, func() (bool, error) { return d.pointer() == target, nil })
	if err := cmp.Or(err, d.Move(ctx, home)); err != nil || arrived {
		return err
	}
	return api.Errorf(api.Failed, "the pointer did not follow a posted move").WithFix(grantFix)
}

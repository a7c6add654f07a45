package mac

import (
	"context"
	"time"

	"tart-remote/internal/helper/pace"
	"tart-remote/pkg/api"
)

// The constants are those of CGEventTypes.h and IOLLEvent.h.
type (
	eventType  uint32
	eventFlags uint64
)

const (
	mouseMoved   eventType = 5
	leftDragged  eventType = 6
	anyInputType           = ^eventType(0)

	flagShift   eventFlags = 0x020000
	flagControl eventFlags = 0x040000
	flagOption  eventFlags = 0x080000
	flagCommand eventFlags = 0x100000
	flagKeypad  eventFlags = 0x200000
	flagFn      eventFlags = 0x800000

	hidTap           = 0
	sessionState     = 0
	hidState         = 1
	fieldClickNumber = 0
	fieldClickCount  = 1
	unitLine         = 1
)

const (
	// eventGap keeps apps from dropping events that come too close together.
	eventGap      = time.Millisecond
	deliveryLimit = 3 * time.Second
)

// post sends the event that create makes. It always sets the flags, as a new event
// inherits whatever is down or locked.
func (d *Desktop) post(flags eventFlags, create func(c *bindings) ref) {
	d.main(func(c *bindings) {
		if d.posted == 0 {
			d.counted = c.CGEventSourceCounterForEventType(sessionState, anyInputType)
		}
		d.posted++ // also for an event that cannot be made, so that deliver fails
		if event := create(c); event != 0 {
			c.CGEventSetFlags(event, flags)
			c.CGEventPost(hidTap, event)
			c.CFRelease(event)
		}
	})
	time.Sleep(eventGap)
}

// deliver waits until the window server has counted every event posted so far.
// Posting reports nothing, not even a missing grant, and the events of a process
// that ends too soon are dropped.
func (d *Desktop) deliver(ctx context.Context) error {
	posted, arrived := d.posted, uint32(0)
	if d.posted = 0; posted == 0 {
		return context.Cause(ctx)
	}
	all, _ := pace.Until(context.WithoutCancel(ctx), deliveryLimit, func() (bool, error) {
		d.main(func(c *bindings) {
			arrived = c.CGEventSourceCounterForEventType(sessionState, anyInputType) - d.counted
		})
		return arrived >= posted, nil
	})
	if !all {
		return api.Errorf(api.Failed, "macOS took %d of the %d events that the helper posted", arrived, posted).WithFix(grantFix)
	}
	return context.Cause(ctx)
}

// Release lets go of every key and button that is down in the session.
func (d *Desktop) Release() error {
	ctx := context.Background()
	_ = d.deliver(ctx) // only so that the state below is up to date
	var keys []keyCode
	var held []button
	d.main(func(c *bindings) {
		down := c.CGEventSourceFlagsState(sessionState) | d.flags
		for code := range keyCode(keyCount) {
			if code != capsLock && (down&modifierFlags[code] != 0 || c.CGEventSourceKeyState(sessionState, code)) {
				keys = append(keys, code)
			}
		}
		for _, b := range buttons {
			if c.CGEventSourceButtonState(sessionState, b.number) {
				held = append(held, b)
			}
		}
	})
	d.flags = 0
	for _, b := range held {
		d.postButton(b.up, b, d.pointer(), 1)
	}
	for _, code := range keys {
		d.postKey(code, false, 0, nil)
	}
	return d.deliver(ctx)
}

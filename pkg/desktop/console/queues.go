package console

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/qmp"
	"tart-remote/pkg/wait"
)

// readTimeout is how long a guest may leave its input unread.
const readTimeout = 30 * time.Second

// queue carries input from a device to the guest. QEMU's devices hold 16
// entries and silently drop the rest, and no fixed pace is slow enough on
// a busy host. So a queue watches the device's controller to see the guest read.
type queue interface {
	// deliver sends batches that make so many USB reports in all, and waits for the guest.
	deliver(ctx context.Context, reports int, batches ...[]event) error
}

// findQueues asks every time, because each stage of a boot may move the controller.
func findQueues(ctx context.Context, conn *qmp.Conn) (keyboard, tablet queue, err error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	buses, err := qmp.Query[[]struct {
		Devices []struct {
			ID      struct{ Vendor, Device int }
			Regions []struct{ Address int64 }
		}
	}](ctx, conn, "query-pci", nil)
	if err != nil {
		return nil, nil, err
	}
	const redHat, xhci, intel, ich9 = 0x1b36, 0x000d, 0x8086, 0x2918
	usb, isPC := usbQueue{conn: conn, registers: -1}, false
	for _, bus := range buses {
		for _, device := range bus.Devices {
			isPC = isPC || device.ID.Vendor == intel && device.ID.Device == ich9
			if device.ID.Vendor == redHat && device.ID.Device == xhci && len(device.Regions) > 0 {
				usb.registers = device.Regions[0].Address
			}
		}
	}
	if isPC {
		return ps2Queue{conn}, usb.of("pointer"), nil
	}
	return usb.of("keyboard"), usb.of("pointer"), nil
}

func errUnread(device string) error {
	return api.Errorf(api.TimedOut, "the guest is not reading its %s", device).
		WithFix("look with `tart-remote screenshot`: it may be booting or hung, and firmware reads only the keyboard")
}

// await polls until done reports true, and fails with late after readTimeout.
func await(ctx context.Context, late error, done func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, late)
	defer cancel()
	err := wait.Poll(ctx, time.Millisecond, func() (bool, error) { return done(ctx) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

var hexValue = regexp.MustCompile(` 0x([0-9a-f]+)`)

// peek runs a monitor command that prints registers, and returns their values.
func peek(ctx context.Context, conn *qmp.Conn, command string, count int) ([]uint32, error) {
	text, err := conn.Human(ctx, command)
	if err != nil {
		return nil, err
	}
	var values []uint32
	for _, match := range hexValue.FindAllStringSubmatch(text, -1) {
		if value, err := strconv.ParseUint(match[1], 16, 32); err == nil {
			values = append(values, uint32(value))
		}
	}
	if len(values) != count {
		return nil, fmt.Errorf("QEMU answered %q with %.200q", command, text)
	}
	return values, nil
}

// ps2Queue is a PC's keyboard.
type ps2Queue struct{ conn *qmp.Conn }

func (q ps2Queue) deliver(ctx context.Context, _ int, batches ...[]event) error {
	if err := q.awaitEmpty(ctx); err != nil {
		return err
	}
	if err := send(ctx, q.conn, batches...); err != nil {
		return err
	}
	return q.awaitEmpty(ctx)
}

// awaitEmpty reads the controller's status port, which changes nothing.
func (q ps2Queue) awaitEmpty(ctx context.Context) error {
	const outputFull = 1
	return await(ctx, errUnread("keyboard"), func(ctx context.Context) (bool, error) {
		status, err := peek(ctx, q.conn, "i /b 0x64", 1)
		return err == nil && status[0]&outputFull == 0, err
	})
}

// usbQueue is a device on the xHCI controller. Each report puts an entry on an
// event ring, and the guest writes back how far it has read each ring.
type usbQueue struct {
	conn *qmp.Conn
	// registers is the controller's address, or negative until the guest maps it.
	registers int64
	device    string
}

// The layout of QEMU's xHCI controller.
const (
	interruptersOffset = 0x1020
	interrupters       = 16 // one for each event ring
	interrupterWords   = 8
	dequeueWord        = 6
	ringEntryBytes     = 16 // the bits below this in a dequeue pointer are flags
)

func (q usbQueue) of(device string) usbQueue {
	q.device = device
	return q
}

func (q usbQueue) deliver(ctx context.Context, reports int, batches ...[]event) error {
	if q.registers < 0 {
		return errUnread(q.device)
	}
	before, err := q.positions(ctx)
	if err != nil {
		return err
	}
	if err := send(ctx, q.conn, batches...); err != nil {
		return err
	}
	return await(ctx, errUnread(q.device), func(ctx context.Context) (bool, error) {
		now, err := q.positions(ctx)
		if err != nil {
			return false, err
		}
		for ring := range now {
			// Going round a ring's end underflows, and so counts as enough.
			if now[ring]-before[ring] >= uint32(reports) {
				return true, nil
			}
		}
		return false, nil
	})
}

// positions says how far the guest has read each ring, in entries.
func (q usbQueue) positions(ctx context.Context) (rings [interrupters]uint32, err error) {
	const count = interrupters * interrupterWords
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	words, err := peek(ctx, q.conn, fmt.Sprintf("xp /%dwx %#x", count, q.registers+interruptersOffset), count)
	if err != nil {
		return rings, err
	}
	for ring := range rings {
		rings[ring] = words[ring*interrupterWords+dequeueWord] / ringEntryBytes
	}
	return rings, nil
}

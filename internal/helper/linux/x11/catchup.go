package x11

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jezek/xgb/xproto"

	"tart-remote/internal/helper/pace"
	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// batchLimit is how long typing waits for an app after each batch, and idleLimit
	// how long for one that answers no ping and may never be idle. readLimit is how
	// long it waits when going on would type the wrong characters.
	batchLimit = 20 * time.Second
	idleLimit  = 3 * time.Second
	readLimit  = 40 * time.Second
	// busyLimit is how much processor time an app that is never idle must have had,
	// to count as having read a batch. The clock would misjudge a starved one.
	busyLimit = 3 * time.Second
	// graceTime is how long an app gets to read input that has failed or was cancelled.
	graceTime = time.Second
)

// withGrace gives a context that ends graceTime after its parent.
func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(graceTime, cancel) })
	return ctx, func() { stop(); cancel() }
}

// waitForApp lets the focused app catch up, until it has once been too slow. The
// server queues its keys meanwhile, so none is lost.
func (d *Display) waitForApp(ctx context.Context, waiting, more bool) (keepWaiting bool, err error) {
	switch window := d.focus(); {
	case waiting && d.answersPings(window):
		return d.ping(ctx, window, batchLimit)
	case waiting && more:
		return d.waitUntilIdle(ctx, window, idleLimit)
	}
	return false, cmp.Or(d.sync(), context.Cause(ctx))
}

// caughtUp reports whether an app has handled all its events within the limit.
func (d *Display) caughtUp(ctx context.Context, window xproto.Window, limit time.Duration) (bool, error) {
	if d.answersPings(window) {
		return d.ping(ctx, window, limit)
	}
	return d.waitUntilIdle(ctx, window, limit)
}

func (d *Display) noteUnread() {
	if k, window := &d.keyboard, d.focus(); !slices.Contains(k.unread, window) {
		k.unread = append(k.unread, window)
	}
}

// allKeysRead waits for each app that may have been sent a borrowed key.
func (d *Display) allKeysRead(ctx context.Context) error {
	d.noteUnread() // the focus may have moved amid the keys, or they were an earlier helper's
	for _, window := range d.keyboard.unread {
		read, err := d.caughtUp(ctx, window, readLimit)
		if err != nil {
			return err
		}
		if !read {
			return api.Errorf(api.TimedOut, "the window %q has not read its keys in %s", d.describe(window).Title, readLimit).
				WithFix("close that app if it hangs, or use `tart-remote type --paste`")
		}
	}
	d.keyboard.unread = nil
	return nil
}

func (d *Display) answersPings(window xproto.Window) bool {
	return d.lists(window, "WM_PROTOCOLS", "_NET_WM_PING")
}

// sendProtocol sends an app one of the messages that a window manager would.
func (d *Display) sendProtocol(window xproto.Window, name string, timestamp uint32) {
	event := xproto.ClientMessageEvent{
		Format: 32, Window: window, Type: d.atom("WM_PROTOCOLS"),
		Data: xproto.ClientMessageDataUnionData32New([]uint32{uint32(d.atom(name)), timestamp, uint32(window), 0, 0}),
	}
	xproto.SendEvent(d.conn, false, window, xproto.EventMaskNoEvent, string(event.Bytes()))
}

// ping sends a question that queues behind the app's events.
func (d *Display) ping(ctx context.Context, window xproto.Window, limit time.Duration) (bool, error) {
	// The number takes a timestamp's place, and must differ from a window manager's.
	d.keyboard.pings++
	mark := 1<<31 | d.keyboard.pings
	d.sendProtocol(window, "_NET_WM_PING", mark)
	late, check := time.After(limit), time.Tick(100*time.Millisecond)
	for {
		select {
		case answer := <-d.pongs:
			if answer == mark {
				return true, nil
			}
		case <-check:
			if !d.answersPings(window) { // it has closed
				return true, d.sync()
			}
		case <-late:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// waitUntilIdle is ping for apps that answer none, such as xterm and Java's. Events
// wake an app, so one whose threads all sleep through a round trip to the
// server has none left, and waits for no reply.
func (d *Display) waitUntilIdle(ctx context.Context, window xproto.Window, limit time.Duration) (bool, error) {
	const idleFor = 10 * time.Millisecond
	if !d.isAppWindow(window) {
		return true, d.sync()
	}
	pid := d.pid(window)
	used := statOf(pid).processorTime
	return pace.Until(ctx, limit, func() (bool, error) {
		err := d.sync()
		before := activityOf(pid)
		if err := errors.Join(err, d.sync(), wait.Sleep(ctx, idleFor)); err != nil {
			return false, err
		}
		asleep := before != "" && strings.Count(before, "State:") == strings.Count(before, "State:\tS")
		return asleep && activityOf(pid) == before || statOf(pid).processorTime-used > busyLimit, nil
	})
}

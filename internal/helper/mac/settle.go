package mac

import (
	"context"
	"errors"
	"slices"
	"time"

	"tart-remote/pkg/desktop/cgevent"
	"tart-remote/pkg/wait"
)

const (
	lookGap = 30 * time.Millisecond
	// answerLimit keeps a busy app from holding the main thread, which other calls need.
	answerLimit = 100 * time.Millisecond
)

// settling is the wait that follows an input which may open a window. It runs in the
// background, so only an input that comes right after is delayed.
type settling struct {
	done   chan struct{}
	cancel context.CancelFunc
	click  bool
	// quiet says, once done is closed, that the wait ended before its limit.
	quiet bool
}

// startSettling delivers the events so far, and watches for what they open.
func (d *Desktop) startSettling(ctx context.Context, click bool) error {
	if err := d.deliver(ctx); err != nil {
		return err
	}
	d.stopSettling()
	background, cancel := context.WithTimeout(context.WithoutCancel(ctx), cgevent.SettleLimit)
	s := &settling{done: make(chan struct{}), cancel: cancel, click: click}
	d.settling = s
	go func() {
		defer close(s.done)
		defer cancel()
		s.quiet = d.settle(background)
	}()
	return nil
}

func (d *Desktop) stopSettling() {
	if d.settling != nil {
		d.settling.cancel()
		<-d.settling.done
		d.settling = nil
	}
}

// awaitSettled reports whether the desktop has finished with the last input within the limit.
func (d *Desktop) awaitSettled(ctx context.Context) (bool, error) {
	s := d.settling
	if s == nil {
		return true, nil
	}
	select {
	case <-s.done:
		d.settling = nil
		return s.quiet, nil
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// PrepareToAim comes before a control is aimed at. The aim checks by itself that its control is at rest.
func (d *Desktop) PrepareToAim(ctx context.Context) error { return d.PrepareToPoint(ctx) }

// PrepareToPoint comes before the pointer is used. It waits only after keys, as one click may follow another at once.
func (d *Desktop) PrepareToPoint(ctx context.Context) (err error) {
	if d.settling != nil && !d.settling.click {
		_, err = d.awaitSettled(ctx)
	}
	return err
}

// settle reports whether the focus came to rest before ctx ended.
func (d *Desktop) settle(ctx context.Context) bool {
	defer d.holdElements()()
	last, since := d.lookAtFocus(), time.Now()
	for wait.Sleep(ctx, lookGap) == nil {
		quiet := time.Since(since) >= cgevent.QuietTime // first, so that the last look comes after it
		if now := d.lookAtFocus(); now.busy || !now.equal(last) {
			last, since = now, time.Now()
		} else if quiet {
			return true
		}
	}
	return false
}

// focusState is where a key would go.
type focusState struct {
	busy            bool
	window, control element
	// shown leaves out titles, in which some apps show their progress.
	shown []window
}

func (f focusState) equal(other focusState) bool {
	return f.busy == other.busy && f.window == other.window && f.control == other.control && slices.Equal(f.shown, other.shown)
}

func (d *Desktop) lookAtFocus() (f focusState) {
	var took time.Duration
	err := d.withAX(func(a *ax) {
		for _, w := range a.shownWindows() {
			if w.level <= menuLevel && w.level != statusLevel { // tooltips and status items come and go by themselves
				f.shown = append(f.shown, window{number: w.number, level: w.level, pid: w.pid, frame: w.frame})
			}
		}
		system, start := a.system(), time.Now()
		a.AXUIElementSetMessagingTimeout(system.ref, float32(answerLimit.Seconds()))
		defer a.system() // puts the usual timeout back
		app := a.related(system, "AXFocusedApplication")
		if i := slices.IndexFunc(f.shown, func(w window) bool { return w.level == 0 }); !app.exists() && i >= 0 {
			app = a.application(f.shown[i].pid)
		}
		f.window, f.control = a.related(app, "AXFocusedWindow"), a.related(app, "AXFocusedUIElement")
		took = time.Since(start)
	})
	// An app that has no tree can fail in the same way, but at once.
	f.busy = errors.Is(err, errNoAnswer) && took >= answerLimit
	return f
}

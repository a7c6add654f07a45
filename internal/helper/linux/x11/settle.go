package x11

import (
	"context"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"

	"tart-remote/internal/helper/pace"
)

const (
	// settleLimit is how long the next input waits for the desktop to finish with the last.
	settleLimit = 5 * time.Second
	// workLimit is how much processor time an app may spend on an input. One that
	// goes on is taken to be busy with something else, such as a video.
	workLimit = time.Second
)

// settling is the wait that follows an input. It runs in the background, so only
// an input that comes right after another is delayed.
type settling struct {
	done   chan struct{}
	cancel context.CancelFunc
	apps   *appWatch
	// click says that the input was a click, and aimed that a control has been aimed at since.
	click, aimed bool
}

// PrepareToAim comes before a control is aimed at, under the input lock. After a click it waits
// only until the right window is in front, and not for the app to finish drawing: the aim itself
// shows whether the control is ready, and the pointer is then not delayed. Other input still is.
func (d *Display) PrepareToAim(ctx context.Context) error {
	if !d.settling.click {
		return d.awaitSettled(ctx)
	}
	if d.settling.aimed {
		return nil
	}
	select {
	case <-d.settling.done:
		return nil
	default:
	}
	d.stopSettling() // two waits would take each other's answers
	_, err := d.takeTurns(ctx, nil)
	d.startSettling(ctx, d.settling.apps)
	d.settling.click, d.settling.aimed = true, err == nil
	return err
}

// PrepareToPoint waits as a click at a point would.
func (d *Display) PrepareToPoint(ctx context.Context) error { return d.awaitSettled(ctx) }

// awaitSettled returns once the window manager and the app have acted on the last
// input, or have had their time.
func (d *Display) awaitSettled(ctx context.Context) error {
	if d.settling.done == nil {
		return nil
	}
	select {
	case <-d.settling.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (d *Display) stopSettling() {
	if d.settling.done != nil {
		d.settling.cancel()
		<-d.settling.done
	}
}

// input sends one action, once the one before it has had its effect.
func (d *Display) input(ctx context.Context, send func() error) error {
	if err := d.awaitSettled(ctx); err != nil {
		return err
	}
	err := send()
	d.startSettling(ctx, &appWatch{})
	return err
}

// pointerInput is input, for which an aim takes the place of the wait.
func (d *Display) pointerInput(ctx context.Context, send func() error) error {
	if d.settling.aimed {
		d.stopSettling()
	}
	return d.input(ctx, send)
}

func (d *Display) startSettling(ctx context.Context, apps *appWatch) {
	background, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	d.settling = settling{done: done, cancel: cancel, apps: apps}
	go func() {
		defer close(done)
		defer cancel()
		_, _ = d.takeTurns(background, apps) // the next input reports a lost server
	}()
}

// settle reports whether the desktop has finished with the input so far, within the limits.
//
// An answer to a ping is not enough. An app may have passed the input to another thread or process,
// as a browser offers a shortcut to its page first, or may have asked the window manager for a new
// window. So the manager, the app's main thread and then all its threads get their turns, at least
// twice, and until a round leaves the same windows in front.
func (d *Display) settle(ctx context.Context) (bool, error) { return d.takeTurns(ctx, &appWatch{}) }

// takeTurns is settle. With no appWatch it leaves out the app's other threads.
func (d *Display) takeTurns(ctx context.Context, apps *appWatch) (bool, error) {
	deadline := time.Now().Add(settleLimit)
	var before []xproto.Window
	for round := 0; ; round++ {
		if read, err := d.waitForManager(ctx, time.Until(deadline)); !read {
			return false, err
		}
		windows := d.inputWindows()
		if round >= 2 && slices.Equal(windows, before) {
			return true, nil
		}
		before = windows
		for _, window := range windows {
			if !d.answersPings(window) {
				continue
			}
			if read, err := d.ping(ctx, window, time.Until(deadline)); !read {
				return false, err
			}
		}
		if apps == nil {
			continue
		}
		for _, window := range windows {
			apps.add(d.pid(window))
		}
		if idle, err := apps.awaitIdle(ctx, time.Until(deadline)); !idle {
			return false, err
		}
	}
}

// inputWindows is the window that has the focus, and the top one, which may be about to take it.
func (d *Display) inputWindows() []xproto.Window {
	windows := []xproto.Window{d.focus()}
	managed := d.managedWindows()
	if top := slices.IndexFunc(managed, d.isAppWindow); top >= 0 && managed[top] != windows[0] {
		windows = append(windows, managed[top])
	}
	return slices.DeleteFunc(windows, func(window xproto.Window) bool { return !d.isAppWindow(window) })
}

// appWatch is the processes of some apps, and the processor time that each had used when it was added.
type appWatch struct {
	pids []int
	used []time.Duration
}

func (w *appWatch) add(app int) {
	if slices.Contains(w.pids, app) {
		return
	}
	for _, pid := range withChildren(app) {
		if !slices.Contains(w.pids, pid) {
			w.pids, w.used = append(w.pids, pid), append(w.used, statOf(pid).processorTime)
		}
	}
}

// restart counts the processor time from now.
func (w *appWatch) restart() {
	for i, pid := range w.pids {
		w.used[i] = statOf(pid).processorTime
	}
}

// awaitIdle reports whether one look at all the threads finds none with work, within the limits.
func (w *appWatch) awaitIdle(ctx context.Context, limit time.Duration) (bool, error) {
	threads, busy := &threadSet{}, true
	defer func() { threads.close() }()
	_, err := pace.Until(ctx, limit, func() (bool, error) {
		if busy = threads.hasWork(); !busy { // the work may have gone to a new thread
			threads.close()
			threads = openThreads(w.pids)
			busy = threads.hasWork()
		}
		return !busy || w.worked() > workLimit, nil
	})
	return !busy, err
}

func (w *appWatch) worked() (total time.Duration) {
	for i, pid := range w.pids {
		total += max(statOf(pid).processorTime-w.used[i], 0)
	}
	return total
}

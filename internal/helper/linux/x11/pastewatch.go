package x11

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/api"
)

// quietPings is how many pings in a row an app must answer without asking for a selection. One that
// waits for the X server looks idle, and Chromium makes several round trips between two requests.
const quietPings = 8

// readWatch follows the requests for the selections during a paste.
type readWatch struct {
	d     *Display
	focus xproto.Window
	// fromApp caches getsKeys for each requestor.
	fromApp map[xproto.Window]bool
	// othersFetched says that another program, such as a clipboard manager, has the text.
	othersFetched bool
}

func (d *Display) watchReads(focus xproto.Window) *readWatch {
	for len(d.clipboard.served) > 0 {
		<-d.clipboard.served
	}
	return &readWatch{d: d, focus: focus, fromApp: map[xproto.Window]bool{}}
}

// note reports whether a request came from the app that is to paste.
func (w *readWatch) note(request servedRequest) bool {
	fromApp := w.fromApp[request.requestor] || w.d.getsKeys(request.requestor, w.focus)
	w.fromApp[request.requestor] = fromApp
	w.othersFetched = w.othersFetched || request.contents && !fromApp
	return fromApp
}

// awaitFetch waits until the app has fetched the text.
func (w *readWatch) awaitFetch(ctx context.Context, selections []xproto.Atom) error {
	for late, check := time.After(answerLimit), time.Tick(100*time.Millisecond); ; {
		select {
		case request := <-w.d.clipboard.served:
			if w.note(request) && request.contents {
				return nil
			}
		case <-check: // a clipboard manager that has taken over serves the app unseen
			if w.othersFetched && slices.ContainsFunc(selections, func(s xproto.Atom) bool { return !w.d.owns(s) }) {
				return nil
			}
		case <-late:
			return api.Errorf(api.Failed, "no app took the pasted text in %s", answerLimit).WithFix("click a text field first")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitQuiet waits until the app has stopped asking for the selections, and the apps of the windows have no
// work left. One that works on for workLimit without asking is busy with something else.
func (w *readWatch) awaitQuiet(ctx context.Context, windows []xproto.Window, failure string) error {
	rounds, deadline := quietPings, time.Now().Add(answerLimit)
	if !w.d.answersPings(w.focus) { // caughtUp then watches it across round trips
		rounds = 1
	}
	apps := &appWatch{}
	for _, window := range windows {
		apps.add(w.d.pid(window))
	}
	for quiet := 0; quiet < rounds; {
		if _, err := apps.awaitIdle(ctx, time.Until(deadline)); err != nil {
			return err
		}
		// The answer to a ping arrives after the requests that the app made before it.
		if read, err := w.d.caughtUp(ctx, w.focus, time.Until(deadline)); !read || time.Now().After(deadline) {
			return cmp.Or[error](err, api.Errorf(api.TimedOut, "after %s the window %q %s", answerLimit, w.d.describe(w.focus).Title, failure))
		}
		quiet++
		for len(w.d.clipboard.served) > 0 {
			if w.note(<-w.d.clipboard.served) {
				quiet = 0
			}
		}
		if quiet == 0 {
			apps.restart()
		}
	}
	return nil
}

// getsKeys tells the app that has the focus from a clipboard manager. With no such app, or
// while a program such as a launcher has grabbed the keyboard, any requestor may be the one.
func (d *Display) getsKeys(requestor, focus xproto.Window) bool {
	client := ^xproto.Window(xproto.Setup(d.conn).ResourceIdMask)
	if requestor&client == focus&client || !d.isAppWindow(focus) || slices.Contains(withChildren(d.pid(focus)), d.pid(requestor)) {
		return true
	}
	grabbed, _ := d.keyboardGrabbed() // a lost server is reported later
	return grabbed
}

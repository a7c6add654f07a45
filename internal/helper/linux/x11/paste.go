package x11

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/api"
)

var terminals = regexp.MustCompile(`(?i)term|konsole|rxvt|kitty|alacritty|tilix|ghostty|ptyxis|kgx|^st(-|$)`)

// historyHint is the target by which password managers ask clipboard managers to keep no copy.
const historyHint = "x-kde-passwordManagerHint"

// paste returns once the app has taken the text, and the selections hold what they did before.
func (d *Display) paste(ctx context.Context, text string) (err error) {
	window := d.focus()
	modifier, key, selections := api.Ctrl, api.Key("v"), []xproto.Atom{d.atom("CLIPBOARD")}
	// Terminals pass Ctrl+V on. They all paste at Shift+Insert, some of them the
	// primary selection, which is best left alone elsewhere: an editor that loses
	// it drops the selection that the paste should replace.
	if terminals.MatchString(d.describe(window).App) {
		modifier, key, selections = api.Shift, "insert", append(selections, xproto.AtomPrimary)
	}
	// An app that has been sent the shortcut would paste the old contents if they came back at once.
	grace, cancel := withGrace(ctx)
	defer cancel()
	for _, selection := range selections {
		restore, failure := d.replaceSelection(ctx, selection, text)
		if failure != nil {
			return failure
		}
		defer func() { err = cmp.Or(err, restore(grace)) }()
	}
	for len(d.clipboard.served) > 0 {
		<-d.clipboard.served
	}
	if err := d.press(ctx, []api.Stroke{{Kind: api.KeyDown, Key: modifier}, {Kind: api.KeyTap, Key: key}, {Kind: api.KeyUp, Key: modifier}}); err != nil {
		return err
	}
	return d.awaitPasted(grace, window, selections)
}

// replaceSelection puts a text in a selection until restore is called, or the helper dies.
func (d *Display) replaceSelection(ctx context.Context, selection xproto.Atom, text string) (restore func(context.Context) error, err error) {
	saved, err := d.readFormats(ctx, selection)
	// Any selected word replaces the primary selection, so nobody keeps anything there.
	if err != nil && (selection != xproto.AtomPrimary || ctx.Err() != nil) {
		return nil, api.Errorf(api.AsError(err).Kind, "cannot save the guest's clipboard, so nothing was pasted: %w", err).
			WithFix("to drop what it holds, run `tart-remote clipboard set ''`")
	}
	putBack, drop := func() error { return d.own(selection, saved) }, func() {}
	if slices.ContainsFunc(saved, func(f format) bool { return len(f.Data) > 0 }) {
		k, err := d.startKeeper(selection, saved)
		if err != nil {
			return nil, err
		}
		putBack, drop = k.takeOver, k.cancel
	}
	hint := format{d.atom(historyHint), d.atom(historyHint), 8, []byte("secret")}
	if err := d.own(selection, append(d.textFormats(text), hint)); err != nil {
		drop()
		return nil, err
	}
	return func(ctx context.Context) error {
		// A new owner is a clipboard manager that has taken over the text, or else someone has copied.
		if !d.owns(selection) {
			if now, err := d.readText(ctx, selection); err == nil && now != text {
				d.clipboard.offer(selection, nil)
				drop()
				return nil
			}
		}
		d.clipboard.offer(selection, saved) // for an app that asks before the owner has changed
		return putBack()
	}, nil
}

// awaitPasted waits until the app has fetched the text, and then has finished with it: it may fetch
// it again, or may only have looked at it when the clipboard changed.
func (d *Display) awaitPasted(ctx context.Context, window xproto.Window, selections []xproto.Atom) error {
	late, check := time.After(answerLimit), time.Tick(100*time.Millisecond)
	for fetched, byOthers := false, false; !fetched; {
		select {
		case requestor := <-d.clipboard.served:
			fetched, byOthers = d.getsKeys(requestor, window), true
		case <-check: // a clipboard manager that has taken over serves the app unseen
			fetched = byOthers && slices.ContainsFunc(selections, func(s xproto.Atom) bool { return !d.owns(s) })
		case <-late:
			return api.Errorf(api.Failed, "no app took the pasted text in %s", answerLimit).WithFix("click a text field first")
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if read, err := d.caughtUp(ctx, window, answerLimit); !read {
		return cmp.Or[error](err, api.Errorf(api.TimedOut, "the window %q has not finished pasting in %s", d.describe(window).Title, answerLimit))
	}
	_, err := d.settle(ctx)
	return err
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

package x11

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
	"tart-remote/pkg/wait"
)

// batch is how many characters go out before the app gets to catch up, which
// keeps a cancelled text from running on.
const batch = 100

type keyboard struct {
	layout  *layout
	changes keyboardChanges
	// held are the modifiers that strokes have put down.
	held []xproto.Keycode
	// unread are the windows that may have yet to look up a borrowed key.
	unread []xproto.Window
	pings  uint32

	typingSecret bool
}

// Type implements desktop.Keyboard.
func (d *Display) Type(ctx context.Context, typing api.Typing) error {
	if typing.Paste {
		return d.input(ctx, func() error { return d.paste(ctx, typing.Text) })
	}
	return d.input(ctx, func() error {
		d.keyboard.typingSecret = typing.Secret
		defer func() { d.keyboard.typingSecret = false }()
		if err := d.press(ctx, []api.Stroke{{Kind: api.KeyText, Text: typing.Text}}); err != nil || !d.keyboard.changes.Secret {
			return err // Release follows a failure
		}
		if err := d.allKeysRead(ctx); err != nil {
			return err
		}
		return d.emptyBorrowedKeys()
	})
}

// Press implements desktop.Keyboard. With no strokes it only waits for the last input.
func (d *Display) Press(ctx context.Context, strokes []api.Stroke) error {
	if len(strokes) == 0 {
		return d.awaitSettled(ctx)
	}
	return d.input(ctx, func() error { return d.press(ctx, strokes) })
}

func (d *Display) press(ctx context.Context, strokes []api.Stroke) error {
	for _, stroke := range strokes {
		if _, err := keysymOfKey(stroke.Key); err != nil && stroke.Key != "" {
			return err
		}
		if i := strings.IndexFunc(stroke.Text, keys.IsSupplementary); i >= 0 && isJava(d.pid(d.focus())) {
			return api.Errorf(api.Failed, "Java would get another character than the one at byte %d, as it takes no emoji from a keyboard; nothing was typed", i).
				WithFix("use `tart-remote type --paste`")
		}
	}
	l, err := d.readLayout()
	// Each wait is left out once it has been too slow.
	managerKeepsUp, appKeepsUp, tapped := true, true, false
	awaitManager := func() {
		if err == nil && managerKeepsUp {
			managerKeepsUp, err = d.waitForManager(ctx, settleLimit)
		}
	}
	for _, stroke := range strokes {
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		if stroke.Kind == api.KeyUp {
			// At Alt+Tab the manager grabs the keyboard until Alt comes up. If it
			// has come up by then, the manager keeps every later key.
			awaitManager()
		} else if tapped && appKeepsUp {
			tapped = false
			if appKeepsUp, err = d.settle(ctx); err == nil {
				l, err = d.readLayout() // the last key may have switched it
			}
		}
		if err == nil {
			l, err = d.sendStroke(ctx, l, stroke)
			tapped = tapped || stroke.Kind == api.KeyTap || stroke.Kind == api.KeyText
		}
	}
	if len(strokes) > 1 {
		awaitManager() // so that a command that only reads also finds the window that a shortcut chose
	}
	if err != nil {
		return err
	}
	return d.restore()
}

// sendStroke returns the layout, which the stroke may have changed.
func (d *Display) sendStroke(ctx context.Context, l *layout, stroke api.Stroke) (*layout, error) {
	switch stroke.Kind {
	case api.KeyText:
		return d.typeText(ctx, l, keysymsOf(stroke.Text))
	case api.KeyTap:
		return d.tapKey(ctx, l, stroke.Key)
	case api.KeyPause:
		if err := errors.Join(d.sync(), wait.Sleep(ctx, stroke.Pause)); err != nil {
			return nil, err
		}
		return d.readLayout()
	}
	code, err := l.modifierKey(stroke.Key)
	if err != nil {
		return nil, err
	}
	k := &d.keyboard
	if stroke.Kind == api.KeyDown {
		d.fake(xproto.KeyPress, byte(code))
		k.held = append(k.held, code)
	} else {
		d.fake(xproto.KeyRelease, byte(code))
		k.held = slices.DeleteFunc(k.held, func(held xproto.Keycode) bool { return held == code })
	}
	return l, nil
}

func (d *Display) tapKey(ctx context.Context, l *layout, key api.Key) (*layout, error) {
	symbol, err := keysymOfKey(key)
	if err == nil && l.chords[symbol].code == 0 {
		l, err = d.remapSpareKeys(ctx, l, []xproto.Keysym{symbol})
	}
	if err != nil {
		return nil, err
	}
	if key == "caps-lock" {
		d.resume()
		d.tap(l, []xproto.Keysym{symbol})
		return d.readLayout()
	}
	if len(key) == 1 {
		d.suspend(l.locks, false)
	}
	d.tap(l, []xproto.Keysym{symbol})
	return l, nil
}

func (d *Display) typeText(ctx context.Context, l *layout, symbols []xproto.Keysym) (*layout, error) {
	control, err := xproto.GetKeyboardControl(d.conn).Reply()
	if err != nil {
		return nil, explainEOF(err)
	}
	// A guest that stalls between a press and its release would repeat the key.
	d.suspend(l.locks, control.GlobalAutoRepeat != 0)
	for done, waiting := 0, true; done < len(symbols); {
		rest := symbols[done:]
		if n := l.typeable(rest[:min(len(rest), batch)]); n == 0 {
			l, err = d.remapSpareKeys(ctx, l, rest)
		} else {
			d.tap(l, rest[:n])
			done += n
			if waiting, err = d.waitForApp(ctx, waiting, done < len(symbols)); err == nil && done < len(symbols) {
				l, err = d.readLayout() // the app may have switched it
			}
		}
		if err != nil {
			return nil, api.Errorf(api.Failed, "stopped after %d of %d characters: %w", done, len(symbols), err)
		}
	}
	return l, nil
}

// tap types symbols that the layout has.
func (d *Display) tap(l *layout, symbols []xproto.Keysym) {
	if slices.ContainsFunc(symbols, func(s xproto.Keysym) bool { return slices.Contains(l.borrowed, l.chords[s].code) }) {
		d.noteUnread()
	}
	for _, symbol := range symbols {
		c := l.chords[symbol]
		keys := slices.DeleteFunc(slices.Clone(c.modifiers), func(code xproto.Keycode) bool { return slices.Contains(d.keyboard.held, code) })
		keys = append(keys, c.code)
		d.hold(keys)
		d.releaseKeys(keys)
	}
}

func (d *Display) hold(codes []xproto.Keycode) {
	for _, code := range codes {
		d.fake(xproto.KeyPress, byte(code))
	}
}

func (d *Display) releaseKeys(codes []xproto.Keycode) {
	for _, code := range slices.Backward(codes) {
		d.fake(xproto.KeyRelease, byte(code))
	}
}

// suspend turns locks and auto-repeat off until resume.
func (d *Display) suspend(locks byte, repeat bool) {
	changes := &d.keyboard.changes
	if locks&^changes.Locks == 0 && !repeat {
		return
	}
	changes.Locks, changes.Repeat = changes.Locks|locks, changes.Repeat || repeat
	d.saveChanges()
	if locks != 0 {
		d.lock(locks, 0)
	}
	if repeat {
		xproto.ChangeKeyboardControl(d.conn, xproto.KbAutoRepeatMode, []uint32{xproto.AutoRepeatModeOff})
	}
}

func (d *Display) resume() {
	changes := &d.keyboard.changes
	if changes.Locks == 0 && !changes.Repeat {
		return
	}
	if changes.Locks != 0 {
		d.lock(changes.Locks, changes.Locks)
	}
	if changes.Repeat {
		xproto.ChangeKeyboardControl(d.conn, xproto.KbAutoRepeatMode, []uint32{xproto.AutoRepeatModeOn})
	}
	changes.Locks, changes.Repeat = 0, false
	d.saveChanges()
}

// restore ends an action on the keyboard, once all its keys are up.
func (d *Display) restore() error {
	d.keyboard.held = nil
	d.resume()
	return d.sync()
}

func (l *layout) modifierKey(key api.Key) (xproto.Keycode, error) {
	if c := l.chords[namedKeys[key]]; c.code != 0 && len(c.modifiers) == 0 {
		return c.code, nil
	}
	return 0, api.Errorf(api.Failed, "the guest's keyboard layout has no %s key", key)
}

func (d *Display) modifierKeys(keys []api.Key) ([]xproto.Keycode, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	l, err := d.readLayout()
	codes := make([]xproto.Keycode, len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		codes[i], err = l.modifierKey(keys[i])
	}
	return codes, err
}

func (d *Display) proveKeys() error {
	shift, err := d.modifierKeys([]api.Key{api.Shift})
	if err != nil {
		return err
	}
	d.hold(shift)
	_, mask, err := d.pointer()
	d.releaseKeys(shift)
	if err := errors.Join(err, d.sync()); err != nil || mask&xproto.KeyButMaskShift != 0 {
		return err
	}
	return api.Errorf(api.Failed, "Shift did not go down when pressed through XTEST")
}

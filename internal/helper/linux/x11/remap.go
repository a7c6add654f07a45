package x11

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/api"
)

// keyboardChanges is what the helper has changed about the keyboard. It is kept on the
// root window, so that a new helper can take over from a killed one.
type keyboardChanges struct {
	// Borrowed gives the first symbol of each key that was spare. They keep their
	// symbols afterwards, because an app may yet have to look them up.
	Borrowed map[xproto.Keycode]xproto.Keysym
	// Replaced is Borrowed before its last change, which a helper killed just then has not made.
	Replaced map[xproto.Keycode]xproto.Keysym
	// Secret says that borrowed keys have characters of a secret, and must be emptied.
	Secret bool
	// Locks and Repeat were on, and are off while text is typed.
	Locks  byte
	Repeat bool
}

const changesProperty = "_TART_REMOTE_KEYBOARD"

func (d *Display) loadChanges() {
	l := &d.keyboard.changes
	if json.Unmarshal(d.property(d.root, changesProperty), l) != nil || l.Borrowed == nil {
		*l = keyboardChanges{Borrowed: map[xproto.Keycode]xproto.Keysym{}}
	}
}

func (d *Display) saveChanges() {
	data, _ := json.Marshal(d.keyboard.changes) // numbers always encode
	xproto.ChangeProperty(d.conn, xproto.PropModeReplace, d.root, d.atom(changesProperty), xproto.AtomString, 8, uint32(len(data)), data)
}

// remapSpareKeys gives keys to as many of the next symbols as it can.
//
// An app looks a keycode up when it handles the event, in the map as it is
// by then. So a borrowed key changes only once the app has read all earlier keys.
func (d *Display) remapSpareKeys(ctx context.Context, l *layout, symbols []xproto.Keysym) (*layout, error) {
	codes := l.spare
	isMissing := func(symbol xproto.Keysym) bool { return l.chords[symbol].code == 0 }
	if len(codes) == 0 {
		if err := d.allKeysRead(ctx); err != nil {
			return nil, err
		}
		codes = l.borrowed
		isMissing = func(symbol xproto.Keysym) bool {
			return l.chords[symbol].code == 0 || slices.Contains(codes, l.chords[symbol].code)
		}
	}
	changes := &d.keyboard.changes
	changes.Replaced, changes.Secret = maps.Clone(changes.Borrowed), changes.Secret || d.keyboard.typingSecret
	changed := map[xproto.Keycode]key{}
	for i, group := range groupSymbols(symbols, isMissing, len(codes), len(l.levels)) {
		changed[codes[i]], changes.Borrowed[codes[i]] = l.keyWith(group), group[0]
	}
	if len(changed) > 0 {
		d.saveChanges()
		if err := d.setKeys(l.keyMap, changed); err != nil {
			return nil, fmt.Errorf("putting characters on spare keys: %w", err)
		}
		// Chromium loads the new map on a second connection, and drops a key that comes before it has.
		if _, err := d.settle(ctx); err != nil {
			return nil, err
		}
	}
	l, err := d.readLayout()
	if err == nil && l.typeable(symbols[:1]) == 0 {
		err = api.Errorf(api.Failed, "the guest's keyboard layout lacks a character, and has no spare key to put it on").
			WithFix("use `tart-remote type --paste`")
	}
	return l, err
}

// RestoreKeymap empties the borrowed keys, once apps have had a moment to read them.
func (d *Display) RestoreKeymap() error {
	d.stopSettling()
	if len(d.keyboard.changes.Borrowed) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), graceTime)
		defer cancel()
		_ = d.allKeysRead(ctx) // an app that hangs must not keep the keymap changed
	}
	return d.emptyBorrowedKeys()
}

// emptyBorrowedKeys also removes the record of the changes, so no lock may be suspended.
func (d *Display) emptyBorrowedKeys() error {
	l, err := d.readLayout()
	if err != nil {
		return err
	}
	if len(l.borrowed) > 0 {
		empty := map[xproto.Keycode]key{}
		for _, code := range l.borrowed {
			empty[code] = key{}
		}
		if err := d.setKeys(l.keyMap, empty); err != nil {
			return err
		}
	}
	d.keyboard.changes, d.keyboard.unread = keyboardChanges{Borrowed: map[xproto.Keycode]xproto.Keysym{}}, nil
	xproto.DeleteProperty(d.conn, d.root, d.atom(changesProperty))
	return d.sync()
}

// groupSymbols divides the missing symbols among the given number of keys. A symbol
// that can be part of a shortcut gets a key to itself.
func groupSymbols(symbols []xproto.Keysym, isMissing func(xproto.Keysym) bool, keys, levels int) [][]xproto.Keysym {
	var groups [][]xproto.Keysym
	open := -1 // the group that text is filling
	assigned := map[xproto.Keysym]bool{}
	for _, symbol := range symbols {
		switch {
		case assigned[symbol] || !isMissing(symbol):
		case isTextOnly(symbol) && open >= 0 && len(groups[open]) < levels:
			groups[open] = append(groups[open], symbol)
		case len(groups) == keys:
			return groups
		case isTextOnly(symbol):
			groups, open = append(groups, []xproto.Keysym{symbol}), len(groups)
		default:
			groups = append(groups, []xproto.Keysym{symbol, shifted(symbol)})
			assigned[shifted(symbol)] = levels > 1
		}
		assigned[symbol] = true
	}
	return groups
}

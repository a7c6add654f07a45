package x11

import (
	"bytes"
	"maps"
	"slices"

	"github.com/jezek/xgb/xproto"
)

// chord is a key, and the modifier keys that make it give a symbol.
type chord struct {
	code      xproto.Keycode
	modifiers []xproto.Keycode
}

// layout says how to type each symbol on the keyboard as it is now.
type layout struct {
	chords map[xproto.Keysym]chord
	// spare keys have no symbols, and borrowed ones have those that borrow gave them.
	spare, borrowed []xproto.Keycode
	// locks are the locked modifiers, such as Caps Lock, that chords expect to be off.
	locks byte

	// What the layout was worked out from.
	encoded []byte
	state   lockState
}

// readLayout looks at the keyboard afresh: anyone can change it at any time.
func (d *Display) readLayout() (*layout, error) {
	// Each device has a map of its own, and the server shows that of the last one
	// used. A release of a key that is not down selects XTEST's, and does no more.
	d.fake(xproto.KeyRelease, firstKeycode)
	state, encoded, err := d.readKeyboard()
	if err != nil {
		return nil, err
	}
	k := &d.keyboard
	if k.layout == nil || k.layout.state != state || !bytes.Equal(k.layout.encoded, encoded) {
		m := decodeKeyMap(encoded)
		// A new layout has wiped the borrowed keys, or given them a real use.
		maps.DeleteFunc(k.ledger.Borrowed, func(code xproto.Keycode, symbol xproto.Keysym) bool {
			return len(m.keys[code].symbols) == 0 || m.keys[code].symbols[0] != symbol
		})
		k.layout = newLayout(m, state, slices.Sorted(maps.Keys(k.ledger.Borrowed)))
		k.layout.encoded = encoded
	}
	return k.layout, nil
}

// firstKeycode stands for no key on Linux, and some apps ignore it.
const firstKeycode = 8

func newLayout(m *keyMap, state lockState, borrowed []xproto.Keycode) *layout {
	l := &layout{chords: map[xproto.Keysym]chord{}, borrowed: borrowed, state: state}
	var codes []xproto.Keycode
	modifierKey := map[xproto.Keysym]xproto.Keycode{}
	for n := max(int(m.first), firstKeycode+1); n <= int(m.last); n++ {
		code, k := xproto.Keycode(n), m.keys[n]
		codes = append(codes, code)
		if symbol := m.symbol(code, state.group, 0); k.modifiers != 0 && modifierKey[symbol] == 0 {
			modifierKey[symbol] = code
		}
		if len(k.symbols) == 0 && k.modifiers == 0 {
			l.spare = append(l.spare, code)
		}
	}
	numLock := m.keys[modifierKey[symNumLock]].modifiers
	l.locks = state.modifiers &^ numLock

	// The lowest keycode wins, so that "(" is Shift+9 and not a keypad's rare key.
	shift, level3 := modifierKey[symShift], modifierKey[symLevel3]
	for _, ways := range [][][]xproto.Keycode{{nil, {shift}}, {{level3}, {level3, shift}}} {
		for _, code := range codes {
			for _, held := range ways {
				l.add(m, chord{code, held}, state.modifiers&numLock)
			}
		}
	}
	return l
}

func (l *layout) add(m *keyMap, c chord, modifiers byte) {
	for _, code := range c.modifiers {
		if code == 0 {
			return // the keyboard lacks that modifier
		}
		modifiers |= m.keys[code].modifiers
	}
	symbol := m.symbol(c.code, l.state.group, modifiers)
	if _, known := l.chords[symbol]; !known && symbol != 0 {
		l.chords[symbol] = c
	}
}

// typeable counts the symbols at the start of a text that have a key.
func (l *layout) typeable(symbols []xproto.Keysym) int {
	for i, symbol := range symbols {
		if _, has := l.chords[symbol]; !has {
			return i
		}
	}
	return len(symbols)
}

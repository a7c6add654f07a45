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
	// spare keys have no symbols, and borrowed ones have those that remapSpareKeys gave them.
	spare, borrowed []xproto.Keycode
	// locks are the locked modifiers, such as Caps Lock, that chords expect to be off.
	locks byte

	// widestType is the type of key with the most levels that chords can reach, and
	// levels lists them, the plain one first and the shifted one next.
	widestType byte
	levels     []int

	// What the layout was worked out from.
	keyMap  *keyMap
	encoded []byte
	state   lockState
}

// readLayout looks at the keyboard afresh: anyone can change it at any time.
func (d *Display) readLayout() (*layout, error) {
	// Each device has a map of its own, and the server shows that of the last one
	// used. A release of a key that is not down selects XTEST's, and does no more.
	d.fake(xproto.KeyRelease, firstKeycode)
	state, encoded, err := d.readKeyboard(xkbCoreKeyboard)
	if err != nil {
		return nil, err
	}
	k := &d.keyboard
	if k.layout == nil || k.layout.state != state || !bytes.Equal(k.layout.encoded, encoded) {
		m := decodeKeyMap(encoded)
		// A new layout has wiped the borrowed keys, or given them a real use.
		maps.DeleteFunc(k.changes.Borrowed, func(code xproto.Keycode, symbol xproto.Keysym) bool {
			return len(m.keys[code].symbols) == 0 || !slices.Contains([]xproto.Keysym{symbol, k.changes.Replaced[code]}, m.keys[code].symbols[0])
		})
		k.layout = newLayout(m, state, slices.Sorted(maps.Keys(k.changes.Borrowed)))
		k.layout.encoded = encoded
	}
	return k.layout, nil
}

// firstKeycode stands for no key on Linux, and some apps ignore it.
const firstKeycode = 8

func newLayout(m *keyMap, state lockState, borrowed []xproto.Keycode) *layout {
	l := &layout{chords: map[xproto.Keysym]chord{}, borrowed: borrowed, keyMap: m, state: state}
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
	l.findWidestType(m.keys[shift].modifiers, m.keys[level3].modifiers)
	return l
}

func (l *layout) findWidestType(shift, level3 byte) {
	for i, t := range l.keyMap.types {
		var levels []int
		for _, modifiers := range []byte{0, shift, level3, shift | level3} {
			if level := t.levels[modifiers&t.mask]; !slices.Contains(levels, level) {
				levels = append(levels, level)
			}
		}
		if len(levels) > len(l.levels) && t.mask&^(shift|level3) == 0 {
			l.widestType, l.levels = byte(i), levels
		}
	}
}

// keyWith makes a key that gives these symbols, at most one for each of levels.
func (l *layout) keyWith(symbols []xproto.Keysym) key {
	width := l.keyMap.types[l.widestType].width
	k := key{types: [4]byte{l.widestType}, groupInfo: 1, width: width, symbols: slices.Repeat(symbols[:1], width)}
	for i, symbol := range symbols[:min(len(symbols), len(l.levels))] {
		k.symbols[l.levels[i]] = symbol
	}
	return k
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

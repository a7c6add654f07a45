package x11

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// ConsoleLayout says how to type on QEMU's keyboard with only these keys. That keyboard has a map
// of its own, which may differ from XTEST's. The result is nil if its keys do not come to this server.
func (d *Display) ConsoleLayout(_ context.Context, keys []desktop.Keycode) (*desktop.Layout, error) {
	device, err := d.findQEMUKeyboard()
	if device == 0 || !d.isOnScreen() {
		return nil, err
	}
	state, encoded, err := d.readKeyboard(uint16(device))
	if err != nil {
		return nil, err
	}
	m := decodeKeyMap(encoded)
	m.keepOnly(keys)
	l := newLayout(m, state, nil)
	if l.locks&^xproto.ModMaskLock != 0 {
		return &desktop.Layout{}, nil // under Shift Lock, say, no key gives its own character
	}
	names := []api.Key{api.Shift, api.Ctrl, api.Alt, api.Cmd, "caps-lock"}
	for character := ' '; character <= '~'; character++ {
		names = append(names, api.Key(character))
	}
	layout := &desktop.Layout{Chords: map[api.Key][]desktop.Keycode{}, CapsLock: l.locks != 0}
	for _, name := range names {
		symbol, _ := keysymOfKey(name) // X has each of these
		if c, has := l.chords[symbol]; has {
			for _, code := range append(slices.Clone(c.modifiers), c.code) {
				layout.Chords[name] = append(layout.Chords[name], desktop.Keycode(code-firstKeycode))
			}
		}
	}
	return layout, nil
}

// keepOnly empties all other keys, apart from Num Lock, whose modifier must stay known.
func (m *keyMap) keepOnly(keys []desktop.Keycode) {
	// The map gives AltGr's modifier only for a key that no keyboard has.
	var level3 byte
	for code := range m.keys {
		if k := m.keys[code]; level3 == 0 && slices.Equal(k.symbols, []xproto.Keysym{symLevel3}) {
			level3 = k.modifiers
		}
	}
	for code := firstKeycode; code < len(m.keys); code++ {
		switch k := &m.keys[code]; {
		case slices.Contains(k.symbols, symNumLock):
		case !slices.Contains(keys, desktop.Keycode(code-firstKeycode)):
			*k = key{}
		case slices.Contains(k.symbols, symLevel3):
			k.modifiers = level3
		}
	}
}

// isOnScreen is false of a server with no virtual terminal, such as Xvfb, and while another one is active.
func (d *Display) isOnScreen() bool {
	active, _ := os.ReadFile("/sys/class/tty/tty0/active") // there may be none
	return strings.TrimSpace(string(active)) == "tty"+strconv.Itoa(int(d.VT()))
}

// qemuKeyboard matches the kernel's names for QEMU's PS/2 and USB keyboards.
var qemuKeyboard = regexp.MustCompile(`^(AT .* keyboard|QEMU .*Keyboard)$`)

// findQEMUKeyboard gives a device's id, or zero. xgb has no XInput, so this is its
// ListInputDevices, laid out as in XIproto.h.
func (d *Display) findQEMUKeyboard() (byte, error) {
	const listInputDevices, extensionKeyboard = 2, 3
	const infoSize, idField, classesField, useField = 8, 4, 5, 6
	opcode, present := d.extension("XInputExtension")
	if !present {
		return 0, nil
	}
	cookie := d.conn.NewCookie(true, true)
	d.conn.NewRequest([]byte{opcode, listInputDevices, 1, 0}, cookie)
	reply, err := cookie.Reply()
	if err != nil {
		return 0, explainEOF(err)
	}
	infos, rest := reply[32:][:infoSize*int(reply[8])], reply[32+infoSize*int(reply[8]):]
	for info := range slices.Chunk(infos, infoSize) {
		for range info[classesField] {
			rest = rest[rest[1]:]
		}
	}
	var others []byte
	for info := range slices.Chunk(infos, infoSize) {
		end := 1 + int(rest[0])
		switch name := string(rest[1:end]); {
		case info[useField] != extensionKeyboard || strings.Contains(name, "XTEST"):
		case qemuKeyboard.MatchString(name):
			return info[idField], nil
		default:
			others = append(others, info[idField])
		}
		rest = rest[end:]
	}
	if len(others) == 1 { // xorg.conf has named it
		return others[0], nil
	}
	return 0, nil
}

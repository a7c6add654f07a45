package x11

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// The core protocol cannot say which modifiers reach which symbol of a key, and
// xgb has no XKB. These are the five requests needed, laid out as in XKBproto.h.
const (
	xkbUseExtension   = 0
	xkbGetState       = 4
	xkbLatchLockState = 5
	xkbGetMap         = 8
	xkbSetMap         = 9

	xkbCoreKeyboard = 0x100
	// xkbClientInfo asks for key types, symbols and the modifier map.
	xkbClientInfo      = 0b111
	xkbTypesAndSymbols = 0b011
)

// keyMap is the whole of a keyboard's layout.
type keyMap struct {
	device byte
	types  []keyType
	keys   [256]key
	first  xproto.Keycode
	last   xproto.Keycode
}

// keyType says which level of a key each set of modifiers picks.
type keyType struct {
	mask   byte
	width  int
	levels map[byte]int
}

type key struct {
	types     [4]byte // for each group
	groupInfo byte
	width     int
	symbols   []xproto.Keysym
	modifiers byte // those that the key sets
}

// lockState is the part of the keyboard's state that outlasts a key press.
type lockState struct {
	modifiers, group byte
}

// xkbRequest sends a request of 16-bit fields, padded to size bytes.
func (d *Display) xkbRequest(opcode byte, size int, replies bool, fields ...uint16) *xgb.Cookie {
	request := make([]byte, size)
	request[0], request[1] = d.xkb, opcode
	for i, field := range append([]uint16{uint16(size / 4)}, fields...) {
		xgb.Put16(request[2+2*i:], field)
	}
	cookie := d.conn.NewCookie(replies, replies)
	d.conn.NewRequest(request, cookie)
	return cookie
}

func (d *Display) useXKB() error {
	var present bool
	if d.xkb, present = d.extension("XKEYBOARD"); present {
		if reply, err := d.xkbRequest(xkbUseExtension, 8, true, 1, 0).Reply(); err != nil || reply[1] != 0 {
			return err
		}
	}
	return errors.New("the X server has no XKB 1.0")
}

// lock sets the locked modifiers among those in mask.
func (d *Display) lock(mask, locked byte) {
	d.xkbRequest(xkbLatchLockState, 16, false, xkbCoreKeyboard, uint16(mask)|uint16(locked)<<8)
}

// readKeyboard fetches the state, which keyboards share, and a keyboard's undecoded map in one round trip.
func (d *Display) readKeyboard(device uint16) (lockState, []byte, error) {
	stateCookie := d.xkbRequest(xkbGetState, 8, true, xkbCoreKeyboard)
	mapCookie := d.xkbRequest(xkbGetMap, 28, true, device, xkbClientInfo)
	state, stateErr := stateCookie.Reply()
	encoded, mapErr := mapCookie.Reply()
	if err := errors.Join(stateErr, mapErr); err != nil {
		return lockState{}, nil, explainEOF(err)
	}
	clear(encoded[2:4]) // the sequence number would defeat comparing two maps
	return lockState{modifiers: state[11], group: state[12]}, encoded, nil
}

// decodeKeyMap reads an xkbGetMapReply.
func decodeKeyMap(reply []byte) *keyMap {
	m := &keyMap{device: reply[1], first: xproto.Keycode(reply[10]), last: xproto.Keycode(reply[11])}
	typeCount, firstKey, keyCount, modifierKeys := reply[15], int(reply[17]), int(reply[20]), int(reply[33])
	data := reply[40:]
	take := func(n int) []byte {
		taken := data[:n]
		data = data[n:]
		return taken
	}
	for range typeCount {
		header := take(8)
		t, entries := keyType{mask: header[0], width: int(header[4]), levels: map[byte]int{}}, int(header[5])
		for entry := range slices.Chunk(take(8*entries), 8) {
			if _, taken := t.levels[entry[1]]; entry[0] != 0 && !taken {
				t.levels[entry[1]] = int(entry[2])
			}
		}
		if preserves := header[6] != 0; preserves {
			take(4 * entries)
		}
		m.types = append(m.types, t)
	}
	for code := firstKey; code < firstKey+keyCount; code++ {
		header := take(8)
		k := key{types: [4]byte(header), groupInfo: header[4], width: int(header[5])}
		for symbol := range slices.Chunk(take(4*int(binary.LittleEndian.Uint16(header[6:]))), 4) {
			k.symbols = append(k.symbols, xproto.Keysym(xgb.Get32(symbol)))
		}
		m.keys[code] = k
	}
	for pair := range slices.Chunk(take(2*modifierKeys), 2) {
		m.keys[pair[0]].modifiers = pair[1]
	}
	return m
}

// setKeys replaces keys in one request, because each makes every app reload the
// map. A request covers a range, so the keys between are sent back as they are.
// It names the master keyboard by its id, which leaves the devices' own maps alone.
func (d *Display) setKeys(m *keyMap, changed map[xproto.Keycode]key) error {
	codes := slices.Sorted(maps.Keys(changed))
	first, last := int(codes[0]), int(codes[len(codes)-1])
	// Some servers check widths only against types that come along, so the
	// first, which is always ONE_LEVEL, does.
	request := append(make([]byte, 36), 0, 0, 0, 0, 1, 0, 0, 0)
	total := 0
	for code := first; code <= last; code++ {
		k, ok := changed[xproto.Keycode(code)]
		if !ok {
			k = m.keys[code]
		}
		request = append(append(request, k.types[:]...), k.groupInfo, byte(k.width))
		request = binary.LittleEndian.AppendUint16(request, uint16(len(k.symbols)))
		request, _ = binary.Append(request, binary.LittleEndian, k.symbols) // keysyms have a fixed size
		total += len(k.symbols)
	}
	request[0], request[1] = d.xkb, xkbSetMap
	xgb.Put16(request[2:], uint16(len(request)/4))
	xgb.Put16(request[4:], uint16(m.device))
	xgb.Put16(request[6:], xkbTypesAndSymbols)
	copy(request[10:], []byte{byte(m.first), byte(m.last), 0, 1, byte(first), byte(last - first + 1)})
	xgb.Put16(request[16:], uint16(total))
	cookie := d.conn.NewCookie(true, false)
	d.conn.NewRequest(request, cookie)
	return explainEOF(cookie.Check())
}

// symbol is what a key gives in a group with these modifiers down, or zero.
func (m *keyMap) symbol(code xproto.Keycode, group, modifiers byte) xproto.Keysym {
	const clamp, redirect = 0x40, 0x80
	k := &m.keys[code]
	groups := k.groupInfo & 0x0f
	switch {
	case groups == 0:
		return 0
	case group < groups:
	case k.groupInfo&clamp != 0:
		group = groups - 1
	case k.groupInfo&redirect != 0:
		if group = k.groupInfo >> 4 & 3; group >= groups {
			group = 0
		}
	default:
		group %= groups
	}
	t := m.types[k.types[group]]
	return k.symbols[int(group)*k.width+t.levels[modifiers&t.mask]]
}

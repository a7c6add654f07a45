package x11

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/api"
)

// ledger is what the helper has changed about the keyboard. It is kept on the
// root window, so that a new helper can take over from a killed one.
type ledger struct {
	// Borrowed gives the first symbol of each key that was spare. They keep their
	// symbols afterwards, because an app may yet have to look them up.
	Borrowed map[xproto.Keycode]xproto.Keysym
	// Locks and Repeat were on, and are off while text is typed.
	Locks  byte
	Repeat bool
}

const ledgerProperty = "_TART_REMOTE_KEYBOARD"

func (d *Display) loadLedger() {
	l := &d.keyboard.ledger
	if json.Unmarshal(d.property(d.root, ledgerProperty), l) != nil || l.Borrowed == nil {
		*l = ledger{Borrowed: map[xproto.Keycode]xproto.Keysym{}}
	}
}

func (d *Display) saveLedger() {
	data, _ := json.Marshal(d.keyboard.ledger) // numbers always encode
	xproto.ChangeProperty(d.conn, xproto.PropModeReplace, d.root, d.atom(ledgerProperty), xproto.AtomString, 8, uint32(len(data)), data)
}

// borrow gives keys to as many of the next symbols as it can.
//
// An app looks a keycode up when it gets round to the event, in the map as it is
// by then. So a borrowed key changes only once the app has read all earlier keys.
func (d *Display) borrow(ctx context.Context, l *layout, symbols []xproto.Keysym) (*layout, error) {
	codes := l.spare
	lacking := func(symbol xproto.Keysym) bool { return l.chords[symbol].code == 0 }
	if len(codes) == 0 {
		if err := d.allKeysRead(ctx); err != nil {
			return nil, err
		}
		codes = l.borrowed
		lacking = func(symbol xproto.Keysym) bool {
			return l.chords[symbol].code == 0 || slices.Contains(codes, l.chords[symbol].code)
		}
	}
	pairs := pairUp(symbols, lacking, len(codes))
	for i, pair := range pairs {
		d.keyboard.ledger.Borrowed[codes[i]] = pair[0]
	}
	d.saveLedger()
	// Every request makes each app reload the map, so neighbours share one.
	for start, end := 0, 1; start < len(pairs); start, end = end, end+1 {
		for end < len(pairs) && codes[end] == codes[end-1]+1 {
			end++
		}
		xproto.ChangeKeyboardMapping(d.conn, byte(end-start), codes[start], 2, slices.Concat(pairs[start:end]...))
	}
	l, err := d.readLayout()
	if err == nil && l.typeable(symbols[:1]) == 0 {
		err = api.Errorf(api.Failed, "the guest's keyboard layout lacks a character, and has no spare key to put it on").
			WithFix("use `tart-remote type --paste`")
	}
	return l, err
}

// pairUp deals the lacking symbols out to at most so many keys, each with a plain
// and a shifted symbol. One that can be part of a shortcut gets a key to itself.
func pairUp(symbols []xproto.Keysym, lacking func(xproto.Keysym) bool, keys int) [][]xproto.Keysym {
	var pairs [][]xproto.Keysym
	var half []xproto.Keysym // a pair whose shifted place is free
	dealt := map[xproto.Keysym]bool{}
	for _, symbol := range symbols {
		switch {
		case dealt[symbol] || !lacking(symbol):
		case onlyText(symbol) && half != nil:
			half[1], half = symbol, nil
		case len(pairs) == keys:
			return pairs
		default:
			pair := []xproto.Keysym{symbol, shifted(symbol)}
			pairs, dealt[pair[1]] = append(pairs, pair), true
			if onlyText(symbol) {
				half = pair
			}
		}
		dealt[symbol] = true
	}
	return pairs
}

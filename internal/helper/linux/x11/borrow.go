package x11

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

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
	changed := map[xproto.Keycode]key{}
	for i, hand := range deal(symbols, lacking, len(codes), len(l.levels)) {
		changed[codes[i]], d.keyboard.ledger.Borrowed[codes[i]] = l.keyWith(hand), hand[0]
	}
	if len(changed) > 0 {
		d.saveLedger()
		if err := d.setKeys(l.keyMap, changed); err != nil {
			return nil, fmt.Errorf("putting characters on spare keys: %w", err)
		}
	}
	l, err := d.readLayout()
	if err == nil && l.typeable(symbols[:1]) == 0 {
		err = api.Errorf(api.Failed, "the guest's keyboard layout lacks a character, and has no spare key to put it on").
			WithFix("use `tart-remote type --paste`")
	}
	return l, err
}

// RestoreKeymap empties the borrowed keys, and removes the ledger.
func (d *Display) RestoreKeymap() error {
	const readTime = time.Second
	l, err := d.readLayout()
	if err != nil {
		return err
	}
	if len(l.borrowed) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), readTime)
		defer cancel()
		_ = d.allKeysRead(ctx) // an app that hangs must not keep the keymap changed
		empty := map[xproto.Keycode]key{}
		for _, code := range l.borrowed {
			empty[code] = key{}
		}
		if err := d.setKeys(l.keyMap, empty); err != nil {
			return err
		}
	}
	xproto.DeleteProperty(d.conn, d.root, d.atom(ledgerProperty))
	return d.sync()
}

// deal shares the lacking symbols out among so many keys of so many levels. One
// that can be part of a shortcut gets a key to itself.
func deal(symbols []xproto.Keysym, lacking func(xproto.Keysym) bool, keys, levels int) [][]xproto.Keysym {
	var hands [][]xproto.Keysym
	open := -1 // the hand that text is filling
	dealt := map[xproto.Keysym]bool{}
	for _, symbol := range symbols {
		switch {
		case dealt[symbol] || !lacking(symbol):
		case onlyText(symbol) && open >= 0 && len(hands[open]) < levels:
			hands[open] = append(hands[open], symbol)
		case len(hands) == keys:
			return hands
		case onlyText(symbol):
			hands, open = append(hands, []xproto.Keysym{symbol}), len(hands)
		default:
			hands = append(hands, []xproto.Keysym{symbol, shifted(symbol)})
			dealt[shifted(symbol)] = levels > 1
		}
		dealt[symbol] = true
	}
	return hands
}

package desktop

import "tart-remote/pkg/api"

// Keycode is a place on a keyboard, as Linux's input-event-codes.h numbers it.
type Keycode byte

// Layout is how a guest reads one of its keyboards.
type Layout struct {
	// Chords lists what to hold down, in order, for each printable ASCII character, modifier and
	// "caps-lock" that the keyboard has, while Caps Lock is off.
	Chords   map[api.Key][]Keycode
	CapsLock bool
}

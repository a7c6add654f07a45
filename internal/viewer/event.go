package viewer

import (
	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

// event is one piece of input from the terminal. Its type is typed, chord,
// pasted, mouse, inputDropped or reply.
type event interface{ isEvent() }

// typed is a character with no modifier but Shift.
type typed rune

// chord is a key, pressed with modifiers or having no character.
type chord struct {
	mods modifiers
	key  api.Key
}

// pasted is the text of a bracketed paste.
type pasted string

// inputDropped says why some input was dropped.
type inputDropped string

// mouse is a report from the pointer, whose place counts cells or pixels from zero.
type mouse takeover.Mouse

// reply is the terminal's answer to a query.
type reply struct {
	to      query
	numbers []int
	text    string
}

type query int

const (
	askedAttributes query = iota
	askedName
	askedKitty
	askedWindow
	askedMode
	askedSixelLimit
)

func (typed) isEvent()        {}
func (chord) isEvent()        {}
func (pasted) isEvent()       {}
func (inputDropped) isEvent() {}
func (mouse) isEvent()        {}
func (reply) isEvent()        {}

// modifiers is a set, with the bits that xterm and Kitty use for keys.
type modifiers uint8

const (
	shift modifiers = 1 << iota
	alt
	ctrl
	cmd
)

func (m modifiers) keys() []api.Key {
	var keys []api.Key
	for bit, key := range []api.Key{api.Shift, api.Alt, api.Ctrl, api.Cmd} {
		if m&(1<<bit) != 0 {
			keys = append(keys, key)
		}
	}
	return keys
}

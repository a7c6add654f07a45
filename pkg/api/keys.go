package api

import "time"

// Stroke is one event of the keyboard. A step's strokes release every key that
// they press.
type Stroke struct {
	Kind StrokeKind
	// Key is for KeyDown, KeyUp and KeyTap; only modifiers go down and up.
	Key Key
	// Text is for KeyText, which comes only while no modifier is down.
	Text string
	// Pause is for KeyPause.
	Pause time.Duration
}

// StrokeKind is what a Stroke does.
type StrokeKind string

// The kinds of stroke.
const (
	KeyDown  StrokeKind = "down"
	KeyUp    StrokeKind = "up"
	KeyTap   StrokeKind = "tap"
	KeyText  StrokeKind = "text"
	KeyPause StrokeKind = "pause"
)

// Key is a modifier, one of NamedKeys, or a single printable ASCII character,
// which means the key that types it (with Shift, if that takes Shift).
type Key string

// The modifiers. Outside macOS, Cmd is the Super or Windows key.
const (
	Cmd   Key = "cmd"
	Ctrl  Key = "ctrl"
	Alt   Key = "alt"
	Shift Key = "shift"
	Fn    Key = "fn"
)

// Modifiers lists the keys that can be held down.
func Modifiers() []Key { return []Key{Cmd, Ctrl, Alt, Shift, Fn} }

// NamedKeys lists the keys that type no character of their own. A driver
// refuses those that its guest lacks.
func NamedKeys() []Key {
	return []Key{
		"return", "tab", "space", "esc", "backspace", "fwd-delete", "insert",
		"home", "end", "page-up", "page-down", "up", "down", "left", "right",
		"caps-lock", "menu", "print",
		"f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8",
		"f9", "f10", "f11", "f12", "f13", "f14", "f15", "f16",
		"num-0", "num-1", "num-2", "num-3", "num-4", "num-5", "num-6", "num-7", "num-8", "num-9",
		"num-clear", "num-divide", "num-enter", "num-equals", "num-minus", "num-multiply", "num-plus",
		"mute", "volume-up", "volume-down", "brightness-up", "brightness-down",
		"play-pause", "play-previous", "play-next",
		"keys-light-toggle", "keys-light-up", "keys-light-down",
	}
}

// Chord taps a key while modifiers are down.
func Chord(key Key, modifiers ...Key) []Stroke {
	strokes := []Stroke{{Kind: KeyTap, Key: key}}
	for _, modifier := range modifiers {
		strokes = append(append([]Stroke{{Kind: KeyDown, Key: modifier}}, strokes...), Stroke{Kind: KeyUp, Key: modifier})
	}
	return strokes
}

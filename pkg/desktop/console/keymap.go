package console

import (
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// key is QEMU's name for a key of a US keyboard.
type key string

const shift key = "shift"

var modifiers = map[api.Key]key{api.Cmd: "meta_l", api.Ctrl: "ctrl", api.Alt: "alt", api.Shift: shift}

// namedKeys holds those that both of QEMU's keyboards, PS/2 and USB, have.
var namedKeys = map[api.Key]key{
	"return": "ret", "tab": "tab", "space": "spc", "esc": "esc", "backspace": "backspace",
	"fwd-delete": "delete", "insert": "insert", "home": "home", "end": "end", "page-up": "pgup", "page-down": "pgdn",
	"up": "up", "down": "down", "left": "left", "right": "right",
	"caps-lock": "caps_lock", "menu": "compose", "print": "print",
	"f1": "f1", "f2": "f2", "f3": "f3", "f4": "f4", "f5": "f5", "f6": "f6",
	"f7": "f7", "f8": "f8", "f9": "f9", "f10": "f10", "f11": "f11", "f12": "f12",
	"num-0": "kp_0", "num-1": "kp_1", "num-2": "kp_2", "num-3": "kp_3", "num-4": "kp_4",
	"num-5": "kp_5", "num-6": "kp_6", "num-7": "kp_7", "num-8": "kp_8", "num-9": "kp_9",
	"num-clear": "num_lock", "num-divide": "kp_divide", "num-enter": "kp_enter",
	"num-minus": "kp_subtract", "num-multiply": "kp_multiply", "num-plus": "kp_add",
	"mute": "audiomute", "volume-up": "volumeup", "volume-down": "volumedown",
}

// symbolKeys maps the character on a key to the key.
var symbolKeys = map[rune]key{
	'`': "grave_accent", '-': "minus", '=': "equal", '[': "bracket_left", ']': "bracket_right", '\\': "backslash",
	';': "semicolon", '\'': "apostrophe", ',': "comma", '.': "dot", '/': "slash", ' ': "spc", '\t': "tab", '\n': "ret",
}

// With Shift, each of unshifted types the character at its place in shifted.
const (
	unshifted = "abcdefghijklmnopqrstuvwxyz`1234567890-=[]\\;',./"
	shifted   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ~!@#$%^&*()_+{}|:\"<>?"
)

// keysFor lists what to hold down, in order, to type a character.
func keysFor(char rune) (chord []key, ok bool) {
	if i := strings.IndexRune(shifted, char); i >= 0 {
		chord, char = []key{shift}, rune(unshifted[i])
	}
	if 'a' <= char && char <= 'z' || '0' <= char && char <= '9' {
		return append(chord, key(char)), true
	}
	symbol, ok := symbolKeys[char]
	return append(chord, symbol), ok
}

// extended reports whether the key's scan code has a prefix, which takes a
// place of its own in the USB keyboard's queue.
func (k key) extended() bool {
	return slices.Contains([]key{
		"meta_l", "delete", "insert", "home", "end", "pgup", "pgdn", "up", "down", "left", "right",
		"compose", "print", "kp_divide", "kp_enter", "audiomute", "volumeup", "volumedown",
	}, k)
}

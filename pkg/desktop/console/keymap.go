package console

import (
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// key is QEMU's name for a key of a US keyboard.
type key string

const (
	shift    key     = "shift"
	capsLock api.Key = "caps-lock"
)

var modifiers = map[api.Key]key{api.Cmd: "meta_l", api.Ctrl: "ctrl", api.Alt: "alt", api.Shift: shift}

// namedKeys holds those that both of QEMU's keyboards, PS/2 and USB, have.
var namedKeys = map[api.Key]key{
	"return": "ret", "tab": "tab", "space": "spc", "esc": "esc", "backspace": "backspace",
	"fwd-delete": "delete", "insert": "insert", "home": "home", "end": "end", "page-up": "pgup", "page-down": "pgdn",
	"up": "up", "down": "down", "left": "left", "right": "right",
	capsLock: "caps_lock", "menu": "compose", "print": "print",
	"f1": "f1", "f2": "f2", "f3": "f3", "f4": "f4", "f5": "f5", "f6": "f6",
	"f7": "f7", "f8": "f8", "f9": "f9", "f10": "f10", "f11": "f11", "f12": "f12",
	"num-0": "kp_0", "num-1": "kp_1", "num-2": "kp_2", "num-3": "kp_3", "num-4": "kp_4",
	"num-5": "kp_5", "num-6": "kp_6", "num-7": "kp_7", "num-8": "kp_8", "num-9": "kp_9",
	"num-clear": "num_lock", "num-divide": "kp_divide", "num-enter": "kp_enter",
	"num-minus": "kp_subtract", "num-multiply": "kp_multiply", "num-plus": "kp_add",
	"mute": "audiomute", "volume-up": "volumeup", "volume-down": "volumedown",
}

// textKeys type the same on every layout.
var textKeys = map[rune]key{' ': "spc", '\t': "tab", '\n': "ret"}

// mainKeys are those that a layout may give a character or a modifier, by their codes in Linux. Each has
// the characters that it types on a US layout, alone and with Shift.
var mainKeys = map[desktop.Keycode]struct {
	key key
	us  string
}{
	2: {"1", "1!"}, 3: {"2", "2@"}, 4: {"3", "3#"}, 5: {"4", "4$"}, 6: {"5", "5%"}, 7: {"6", "6^"},
	8: {"7", "7&"}, 9: {"8", "8*"}, 10: {"9", "9("}, 11: {"0", "0)"}, 12: {"minus", "-_"}, 13: {"equal", "=+"},
	16: {"q", "qQ"}, 17: {"w", "wW"}, 18: {"e", "eE"}, 19: {"r", "rR"}, 20: {"t", "tT"}, 21: {"y", "yY"},
	22: {"u", "uU"}, 23: {"i", "iI"}, 24: {"o", "oO"}, 25: {"p", "pP"}, 26: {"bracket_left", "[{"}, 27: {"bracket_right", "]}"},
	30: {"a", "aA"}, 31: {"s", "sS"}, 32: {"d", "dD"}, 33: {"f", "fF"}, 34: {"g", "gG"}, 35: {"h", "hH"},
	36: {"j", "jJ"}, 37: {"k", "kK"}, 38: {"l", "lL"}, 39: {"semicolon", ";:"}, 40: {"apostrophe", "'\""}, 41: {"grave_accent", "`~"},
	43: {"backslash", "\\|"}, 44: {"z", "zZ"}, 45: {"x", "xX"}, 46: {"c", "cC"}, 47: {"v", "vV"}, 48: {"b", "bB"},
	49: {"n", "nN"}, 50: {"m", "mM"}, 51: {"comma", ",<"}, 52: {"dot", ".>"}, 53: {"slash", "/?"},
	86: {key: "less"}, 1: {key: "esc"}, 58: {key: "caps_lock"}, 42: {key: shift},
	29: {key: "ctrl"}, 56: {key: "alt"}, 100: {key: "alt_r"}, 125: {key: "meta_l"},
}

// usLayout has Caps Lock off.
func usLayout() layout {
	l := layout{chords: map[api.Key][]key{capsLock: {namedKeys[capsLock]}}}
	for name, k := range modifiers {
		l.chords[name] = []key{k}
	}
	for _, k := range mainKeys {
		if k.us != "" {
			l.chords[api.Key(k.us[:1])], l.chords[api.Key(k.us[1:])] = []key{k.key}, []key{shift, k.key}
		}
	}
	return l
}

// extended reports whether the key's scan code has a prefix, which takes a
// place of its own in the USB keyboard's queue.
func (k key) extended() bool {
	return slices.Contains([]key{
		"meta_l", "alt_r", "delete", "insert", "home", "end", "pgup", "pgdn", "up", "down", "left", "right",
		"compose", "print", "kp_divide", "kp_enter", "audiomute", "volumeup", "volumedown",
	}, k)
}

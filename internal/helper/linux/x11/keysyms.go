package x11

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/api"
)

// The numbers are those of keysymdef.h and XF86keysym.h.
const (
	symShift   = 0xffe1
	symLevel3  = 0xfe03 // AltGr
	symNumLock = 0xff7f
	symF1      = 0xffbe
	symKeypad0 = 0xffb0
	// symUnicode plus a code point is that character's keysym, beyond Latin-1.
	symUnicode = 0x1000000
)

var namedKeys = map[api.Key]xproto.Keysym{
	api.Shift: symShift, api.Ctrl: 0xffe3, api.Alt: 0xffe9, api.Cmd: 0xffeb,

	"return": 0xff0d, "tab": 0xff09, "space": ' ', "esc": 0xff1b,
	"backspace": 0xff08, "fwd-delete": 0xffff, "insert": 0xff63,
	"home": 0xff50, "end": 0xff57, "page-up": 0xff55, "page-down": 0xff56,
	"left": 0xff51, "up": 0xff52, "right": 0xff53, "down": 0xff54,
	"caps-lock": 0xffe5, "menu": 0xff67, "print": 0xff61,

	"num-clear": 0xff0b, "num-divide": 0xffaf, "num-enter": 0xff8d, "num-equals": 0xffbd,
	"num-minus": 0xffad, "num-multiply": 0xffaa, "num-plus": 0xffab,

	"mute": 0x1008ff12, "volume-up": 0x1008ff13, "volume-down": 0x1008ff11,
	"brightness-up": 0x1008ff02, "brightness-down": 0x1008ff03,
	"play-pause": 0x1008ff14, "play-previous": 0x1008ff16, "play-next": 0x1008ff17,
	"keys-light-toggle": 0x1008ff04, "keys-light-up": 0x1008ff05, "keys-light-down": 0x1008ff06,
}

func keysymOfKey(key api.Key) (xproto.Keysym, error) {
	if symbol, named := namedKeys[key]; named {
		return symbol, nil
	}
	if len(key) == 1 {
		return keysymOf(rune(key[0])), nil
	}
	for prefix, zero := range map[string]xproto.Keysym{"f": symF1 - 1, "num-": symKeypad0} {
		if digits, ok := strings.CutPrefix(string(key), prefix); ok {
			if n, err := strconv.Atoi(digits); err == nil {
				return zero + xproto.Keysym(n), nil
			}
		}
	}
	return 0, api.Errorf(api.Failed, "a Linux guest has no %s key", key)
}

func keysymOf(character rune) xproto.Keysym {
	switch {
	case character == '\n':
		return namedKeys["return"]
	case character == '\t':
		return namedKeys["tab"]
	case character <= unicode.MaxLatin1:
		return xproto.Keysym(character)
	}
	return symUnicode + xproto.Keysym(character)
}

func keysymsOf(text string) []xproto.Keysym {
	var symbols []xproto.Keysym
	for _, character := range text {
		symbols = append(symbols, keysymOf(character))
	}
	return symbols
}

// isTextOnly is true of a character that is never part of a shortcut.
func isTextOnly(symbol xproto.Keysym) bool {
	return symbol > unicode.MaxASCII && symbol <= unicode.MaxLatin1 || symbol >= symUnicode && symbol <= symUnicode+unicode.MaxRune
}

// shifted is what the key for an ASCII character or a named key gives with Shift.
func shifted(symbol xproto.Keysym) xproto.Keysym {
	if symbol <= unicode.MaxASCII {
		return xproto.Keysym(unicode.ToUpper(rune(symbol)))
	}
	return symbol
}

package viewer

import (
	"image"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

// characterKey is the event of a character, where a control character stands
// for its key with Ctrl.
func characterKey(r rune, mods modifiers) event {
	switch {
	case r == ansi.CR:
		return chord{mods, "return"}
	case r == ansi.HT:
		return chord{mods, "tab"}
	case r == ansi.ESC:
		return chord{mods, "esc"}
	case r == ansi.DEL:
		return chord{mods, "backspace"}
	case r == ansi.NUL:
		return chord{mods | ctrl, "space"}
	case r < ' ':
		return chord{mods | ctrl, api.Key(unicode.ToLower(r + '@'))}
	case r == utf8.RuneError || unicode.IsControl(r) || !utf8.ValidRune(r):
		return nil
	case mods == 0:
		return typed(r)
	case r == ' ':
		return chord{mods, "space"}
	case r >= utf8.RuneSelf:
		return nil
	case unicode.IsUpper(r):
		mods |= shift
	}
	return chord{mods, api.Key(unicode.ToLower(r))}
}

// controlEvent reads the body and last byte of a control sequence.
func controlEvent(body string, final byte) event {
	rest := strings.TrimLeft(body, "<=>?")
	marker := body[:len(body)-len(rest)]
	numbers, ok := parameters(strings.TrimSuffix(rest, "$"))
	if !ok {
		return nil
	}
	switch marker + string(final) {
	case "<M", "<m":
		return mouseEvent(numbers, final == 'm')
	case "?c":
		return reply{to: askedAttributes, numbers: numbers}
	case "?y":
		return reply{to: askedMode, numbers: numbers}
	case "?S":
		return reply{to: askedSixelLimit, numbers: numbers}
	case "t":
		return reply{to: askedWindow, numbers: numbers}
	}
	if marker != "" {
		return nil
	}
	return keyEvent(numbers, final)
}

// parameters reads at least one number. A missing one is zero, and the parts
// after a colon are left out.
func parameters(list string) ([]int, bool) {
	var numbers []int
	for field := range strings.SplitSeq(list, ";") {
		field, _, _ = strings.Cut(field, ":")
		n, err := strconv.ParseInt(field, 10, 32)
		if err != nil && field != "" {
			return nil, false
		}
		numbers = append(numbers, int(n))
	}
	return numbers, true
}

func keyEvent(numbers []int, final byte) event {
	var mods modifiers
	if len(numbers) > 1 && numbers[1] > 0 {
		mods = modifiers(numbers[1]-1) & (shift | alt | ctrl | cmd)
	}
	var key api.Key
	switch final {
	case 'u':
		return kittyKey(numbers[0], mods)
	case 'Z':
		return chord{mods | shift, "tab"}
	case '~':
		key = tildeKey(numbers[0])
	default:
		key = map[byte]api.Key{
			'A': "up", 'B': "down", 'C': "right", 'D': "left", 'H': "home", 'F': "end",
			'P': "f1", 'Q': "f2", 'R': "f3", 'S': "f4",
		}[final]
	}
	if key == "" {
		return nil
	}
	return chord{mods, key}
}

func tildeKey(number int) api.Key {
	return map[int]api.Key{
		1: "home", 2: "insert", 3: "fwd-delete", 4: "end", 5: "page-up", 6: "page-down", 7: "home", 8: "end",
		11: "f1", 12: "f2", 13: "f3", 14: "f4", 15: "f5", 17: "f6", 18: "f7", 19: "f8",
		20: "f9", 21: "f10", 23: "f11", 24: "f12",
	}[number]
}

// kittyKey reads a key of Kitty's keyboard protocol, which numbers the keys
// that have no character in Unicode's private area.
func kittyKey(code int, mods modifiers) event {
	const keypadZero = 57399
	keypad := []api.Key{
		"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", ".", "/", "*", "-", "+", "return", "=", ",",
		"left", "right", "up", "down", "page-up", "page-down", "home", "end", "insert", "fwd-delete",
	}
	switch {
	case code >= keypadZero && code < keypadZero+len(keypad):
		return chord{mods, keypad[code-keypadZero]}
	case code <= 0 || unicode.Is(unicode.Co, rune(code)):
		return nil
	}
	return characterKey(rune(code), mods)
}

// mouseEvent reads an SGR report: a code, a column and a row.
func mouseEvent(numbers []int, released bool) event {
	const (
		buttonBits = 3
		motionBit  = 32
		wheelBit   = 64
		extraBit   = 128 // the first code of the side buttons
	)
	if len(numbers) != 3 || numbers[0] < 0 || numbers[0] >= extraBit {
		return nil
	}
	code := numbers[0]
	report := mouse{Modifiers: (modifiers(code>>2) & (shift | alt | ctrl)).keys(), At: image.Pt(numbers[1]-1, numbers[2]-1)}
	switch {
	case code&motionBit != 0:
		report.Action = takeover.Motion
	case code&wheelBit != 0 && !released:
		report.Action = takeover.Scroll
		report.Wheel = []api.Direction{api.ScrollUp, api.ScrollDown, api.ScrollLeft, api.ScrollRight}[code&buttonBits]
	case code&wheelBit != 0 || code&buttonBits == buttonBits:
		return nil
	default:
		report.Action, report.Button = takeover.Press, []api.Button{api.Left, api.Middle, api.Right}[code&buttonBits]
		if released {
			report.Action = takeover.Release
		}
	}
	return report
}

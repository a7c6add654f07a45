package keys

import (
	"regexp"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// aliases are the names that xdotool, browsers, models and people give to keys,
// in normalized form.
var aliases = map[string]api.Key{
	"command": api.Cmd, "super": api.Cmd, "meta": api.Cmd, "win": api.Cmd, "windows": api.Cmd, "⌘": api.Cmd,
	"control": api.Ctrl, "⌃": api.Ctrl,
	"option": api.Alt, "opt": api.Alt, "⌥": api.Alt,
	"⇧": api.Shift,

	"↩": "return", "⏎": "return", "↵": "return", "⌤": "num-enter", "⎋": "esc", "⇥": "tab", "␣": "space", "⌫": "backspace", "⌦": "fwd-delete",
	"←": "left", "→": "right", "↑": "up", "↓": "down", "⇞": "page-up", "⇟": "page-down", "↖": "home", "↘": "end",

	"enter": "return", "escape": "esc", "spacebar": "space", "ins": "insert",
	"delete": "fwd-delete", "del": "fwd-delete", "forwarddelete": "fwd-delete",
	"prior": "page-up", "pgup": "page-up", "next": "page-down", "pgdn": "page-down",
	"arrowup": "up", "arrowdown": "down", "arrowleft": "left", "arrowright": "right",
	"printscreen": "print", "contextmenu": "menu",

	"kp0": "num-0", "kp1": "num-1", "kp2": "num-2", "kp3": "num-3", "kp4": "num-4",
	"kp5": "num-5", "kp6": "num-6", "kp7": "num-7", "kp8": "num-8", "kp9": "num-9",
	"kpenter": "num-enter", "kpadd": "num-plus", "kpsubtract": "num-minus",
	"kpmultiply": "num-multiply", "kpdivide": "num-divide", "kpequal": "num-equals",

	"xf86audiomute": "mute", "xf86audioraisevolume": "volume-up", "xf86audiolowervolume": "volume-down",
	"xf86audioplay": "play-pause", "xf86audioprev": "play-previous", "xf86audionext": "play-next",

	"ampersand": "&", "apostrophe": "'", "asciicircum": "^", "asciitilde": "~", "asterisk": "*",
	"at": "@", "backslash": `\`, "backtick": "`", "bar": "|", "braceleft": "{", "braceright": "}",
	"bracketleft": "[", "bracketright": "]", "colon": ":", "comma": ",", "dollar": "$", "dot": ".",
	"equal": "=", "equals": "=", "exclam": "!", "grave": "`", "greater": ">", "less": "<",
	"minus": "-", "numbersign": "#", "parenleft": "(", "parenright": ")", "percent": "%",
	"period": ".", "plus": "+", "question": "?", "quotedbl": `"`, "semicolon": ";", "slash": "/",
	"underscore": "_",
}

// cliclickNames mean another key after kp: than they do anywhere else.
var cliclickNames = map[string]api.Key{"delete": "backspace", "enter": "num-enter"}

// modifierSymbol matches a modifier as a Mac's menus write it, with no + before the key.
var modifierSymbol = regexp.MustCompile(`([⌘⌃⌥⇧])([^+,-]|.$)`)

// withPluses writes ⇧⌘S as ⇧+⌘+S.
func withPluses(chord string) string {
	// Matches cannot overlap, so the first pass skips every other symbol.
	return modifierSymbol.ReplaceAllString(modifierSymbol.ReplaceAllString(chord, "$1+$2"), "$1+$2")
}

// normalize drops case, - and _, so that Page_Up equals page-up.
func normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func lookup(name string) (api.Key, bool) {
	if isCharacter(api.Key(name)) {
		return api.Key(name), true
	}
	// xdotool tells Control_L from Control_R.
	name = normalize(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), "_l"), "_r"))
	for _, key := range append(api.Modifiers(), api.NamedKeys()...) {
		if normalize(string(key)) == name {
			return key, true
		}
	}
	key, ok := aliases[name]
	return key, ok
}

func isCharacter(key api.Key) bool { return len(key) == 1 && key[0] > ' ' && key[0] <= '~' }

func isModifier(key api.Key) bool { return slices.Contains(api.Modifiers(), key) }

// ParseModifiers reads a list such as "cmd,shift" or "ctrl+alt".
func ParseModifiers(text string) ([]api.Key, error) {
	var modifiers []api.Key
	for _, name := range strings.FieldsFunc(withPluses(text), func(r rune) bool { return r == ',' || r == '+' || r == ' ' }) {
		key, _ := lookup(name)
		if !isModifier(key) {
			return nil, api.Errorf(api.Usage, "%.40q is not a modifier", name).WithFix("use cmd, ctrl, alt, shift or fn")
		}
		if !slices.Contains(modifiers, key) {
			modifiers = append(modifiers, key)
		}
	}
	return modifiers, nil
}

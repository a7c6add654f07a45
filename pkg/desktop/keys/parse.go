// Package keys reads and writes key presses as text, in two forms that may be
// mixed: chords (cmd+shift+a Return) and cliclick's (kd:cmd t:a ku:cmd).
package keys

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"tart-remote/pkg/api"
)

const (
	maxSource = 1 << 20
	usageFix  = "write keys as cmd+shift+a, Return, page-down or kd:cmd t:a ku:cmd; use `tart-remote type` for text"
)

// word matches the text between spaces. Only the text of t: can be quoted.
var word = regexp.MustCompile(`(t:"(?:[^"\\]|\\.)+"|t:'[^']+'|\S+)(?:\s|$)`)

// Parse reads keys. The strokes release every modifier that they press, whether
// or not the text does.
func Parse(text string) ([]api.Stroke, error) {
	if len(text) > maxSource {
		return nil, api.Errorf(api.Usage, "the keys take %d bytes, over the limit of %d", len(text), maxSource)
	}
	words := split(text)
	if len(words) == 0 {
		return nil, api.Errorf(api.Usage, "no key was given").WithFix(usageFix)
	}
	var board keyboard
	for _, word := range words {
		if err := board.read(word); err != nil {
			return nil, err
		}
	}
	board.releaseFrom(0)
	if len(board.strokes) == 0 { // a lone ku:, which has nothing to release
		board.strokes = []api.Stroke{{Kind: api.KeyPause, Pause: time.Millisecond}}
	}
	if err := Check(board.strokes); err != nil {
		return nil, err
	}
	return board.strokes, nil
}

// split cuts text into words, keeping "cmd + a" as one.
func split(text string) []string {
	var words []string
	for _, match := range word.FindAllStringSubmatch(text, -1) {
		if n := len(words); n >= 2 && words[n-1] == "+" && onlyModifiers(words[n-2]) {
			words = append(words[:n-2], words[n-2]+"+"+match[1])
		} else {
			words = append(words, match[1])
		}
	}
	return words
}

func onlyModifiers(chord string) bool {
	modifiers, err := ParseModifiers(chord)
	return err == nil && len(modifiers) > 0 && len(chord) < 64
}

// keyboard gathers strokes, and knows which modifiers they leave down.
type keyboard struct {
	strokes []api.Stroke
	held    []api.Key
}

func (k *keyboard) read(word string) error {
	action, argument, _ := strings.Cut(word, ":")
	if argument == "" {
		return k.chord(word)
	}
	switch strings.ToLower(action) {
	case "kd":
		return eachModifier(argument, k.press)
	case "ku":
		return eachModifier(argument, k.release)
	case "kp":
		if key, ok := cliclickNames[normalize(argument)]; ok {
			k.tap(key)
			return nil
		}
		return k.chord(argument)
	case "t":
		return k.text(unquote(argument))
	case "w":
		milliseconds, err := strconv.ParseUint(argument, 10, 31)
		if err != nil || milliseconds == 0 {
			return api.Errorf(api.Usage, "%.40q is not a pause in milliseconds such as w:100", word)
		}
		k.strokes = append(k.strokes, api.Stroke{Kind: api.KeyPause, Pause: time.Duration(milliseconds) * time.Millisecond})
		return nil
	case "c", "rc", "dc", "tc", "m", "dd", "dm", "du":
		return api.Errorf(api.Usage, "%.40q is an action of the pointer, not a key", word).
			WithFix("use `tart-remote click`, `move` or `drag`")
	}
	return k.chord(word)
}

func eachModifier(list string, do func(api.Key)) error {
	modifiers, err := ParseModifiers(list)
	for _, modifier := range modifiers {
		do(modifier)
	}
	return err
}

func unquote(text string) string {
	if len(text) > 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return text[1 : len(text)-1]
	}
	if unquoted, err := strconv.Unquote(text); err == nil && text[0] == '"' && unquoted != "" {
		return unquoted
	}
	return text
}

// chord reads modifiers joined to a key by + or -.
func (k *keyboard) chord(word string) error {
	defer k.releaseFrom(len(k.held))
	name := withPluses(word)
	for {
		end := strings.IndexAny(name, "+-")
		if end <= 0 || end == len(name)-1 {
			break
		}
		modifier, _ := lookup(name[:end])
		if !isModifier(modifier) {
			break
		}
		k.press(modifier)
		name = strings.ToLower(name[end+1:]) // Cmd+A is cmd+a, as menus write it
	}
	key, known := lookup(name)
	switch letter, size := utf8.DecodeRuneInString(name); {
	case isModifier(key):
		k.press(key)
	case known:
		k.tap(key)
	case size == len(name) && size > 1 && unicode.IsLetter(letter):
		return k.text(name)
	default:
		return api.Errorf(api.Usage, "%.40q is not a key", word).WithFix(usageFix)
	}
	return nil
}

// text types, or taps each character's key while a modifier is down.
func (k *keyboard) text(text string) error {
	if len(k.held) == 0 {
		k.strokes = append(k.strokes, api.Stroke{Kind: api.KeyText, Text: text})
		return nil
	}
	for _, character := range text {
		key := api.Key(character)
		if character == ' ' {
			key = "space"
		} else if !isCharacter(key) {
			return api.Errorf(api.Usage, "%q has no key that can be pressed with %s", character, k.held[0]).WithFix(usageFix)
		}
		k.tap(key)
	}
	return nil
}

func (k *keyboard) tap(key api.Key) {
	k.strokes = append(k.strokes, api.Stroke{Kind: api.KeyTap, Key: key})
}

func (k *keyboard) press(modifier api.Key) {
	if !slices.Contains(k.held, modifier) {
		k.held = append(k.held, modifier)
		k.strokes = append(k.strokes, api.Stroke{Kind: api.KeyDown, Key: modifier})
	}
}

func (k *keyboard) release(modifier api.Key) {
	if i := slices.Index(k.held, modifier); i >= 0 {
		k.held = slices.Delete(k.held, i, i+1)
		k.strokes = append(k.strokes, api.Stroke{Kind: api.KeyUp, Key: modifier})
	}
}

// releaseFrom releases, last first, all but the first n modifiers that are down.
func (k *keyboard) releaseFrom(n int) {
	for len(k.held) > n {
		k.release(k.held[len(k.held)-1])
	}
}

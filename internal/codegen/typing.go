package codegen

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"tart-remote/pkg/api"
	"tart-remote/pkg/lazy"
)

const (
	backspace api.Key = "backspace"
	// erase stands for a backspace among typed characters, of which it cannot be one.
	erase = "\b"
)

// typing is text and backspaces, with no other input between them.
type typing struct {
	keys   string
	pasted bool
	// first is the replay of the first key.
	first api.Replay
	// before had the focus at the first key, and after at the last. Each is zero if it is not known.
	// A script names the field as it was before, since text can change its label, and in GTK 4 its role.
	before, after api.InspectedControl
	// revealed says that the field held a password that it does not hide.
	revealed bool
	choice   secrecy
}

// secrecy is what the person has said of a text.
type secrecy int

const (
	undecided secrecy = iota
	madeSecret
	madePlain
)

// then is t followed by next. What was made plain is judged again, as it has grown.
func (t typing) then(next typing) typing {
	t.keys, t.pasted, t.after = t.keys+next.keys, t.pasted || next.pasted, next.after
	if t.choice == madePlain {
		t.choice = undecided
	}
	return t
}

// fold is the text that the backspaces leave, and how many went beyond it.
func (t typing) fold() (text string, erased int) {
	var left []rune
	for _, key := range t.keys {
		switch {
		case string(key) != erase:
			left = append(left, key)
		case len(left) > 0:
			left = left[:len(left)-1]
		default:
			erased++
		}
	}
	return string(left), erased
}

func (t typing) text() string {
	text, _ := t.fold()
	return text
}

// wholeText is all of a revealed password, and otherwise the text.
func (t typing) wholeText() string {
	if t.revealed && t.keptFocus() {
		return t.after.Value
	}
	return t.text()
}

func (t typing) intoPassword() bool {
	return t.before.Role == api.RolePassword || t.after.Role == api.RolePassword
}

func (t typing) keptFocus() bool {
	return t.before.Identity != "" && t.before.Identity == t.after.Identity
}

func (t typing) isSecret() bool {
	if t.intoPassword() || t.choice != undecided {
		return t.intoPassword() || t.choice == madeSecret
	}
	return t.revealed || !t.isShown() || namesSecret(t.before.Label+" "+t.before.ID)
}

var (
	wordStart   = lazy.Regexp(`(\p{Ll})(\p{Lu})|_`)
	secretWords = lazy.Regexp(`(?i)pass(word|phrase|code|wd)|secret|api.?key|card.?number|\b(pin|token|cvv|cvc)\b`)
)

// namesSecret is for a field that shows its secret, as a password field does after a click on its eye.
func namesSecret(name string) bool {
	return secretWords().MatchString(name) || secretWords().MatchString(wordStart().ReplaceAllString(name, "$1 $2"))
}

// isShown reports whether the text has appeared in the guest, so that it cannot have gone to a prompt
// for a password. That it shows is not enough: sudo's prompt has the user's name.
func (t typing) isShown() bool {
	text := strings.TrimSpace(t.text())
	before, after := t.before.Value+"\n"+t.before.Label, t.after.Value+"\n"+t.after.Label
	appeared := func(form func(string) string) bool {
		return form(text) != "" && strings.Count(form(after), form(text)) > strings.Count(form(before), form(text))
	}
	return text == "" || t.before.Identity != "" && (t.holdsJustText() || appeared(strings.TrimSpace) || appeared(lettersOf) ||
		t.grewByText() && before != after && strings.Contains(after, text))
}

// lettersOf allows for a field that adds punctuation, or changes the case.
func lettersOf(text string) string {
	return strings.ToLower(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), ""))
}

func (t typing) holdsJustText() bool {
	return t.keptFocus() && !t.after.Shortened && t.after.Value == t.text()
}

// grewByText reports whether each backspace has erased a character, and not a suggestion or a selection.
func (t typing) grewByText() bool {
	text, erased := t.fold()
	return strings.Contains(t.keys, erase) && t.keptFocus() &&
		utf8.RuneCountInString(t.after.Value) == utf8.RuneCountInString(t.before.Value)+utf8.RuneCountInString(text)-erased
}

// mayLag reports whether the field may have yet to show the text.
func (t typing) mayLag() bool {
	if t.after.Role == api.RolePassword {
		return t.keptFocus() && t.after.Length >= 0 && t.after.Length < utf8.RuneCountInString(t.text())
	}
	return t.keptFocus() && t.after.HoldsValue && !t.isShown()
}

// isFill reports whether the field can be named, and holds just the text. Whatever was done in a
// password field counts too, since its variable then has the whole password.
func (t typing) isFill() bool {
	role := t.after.Role
	return t.keptFocus() && t.before.Locator.HasName() &&
		(role == api.RolePassword || t.revealed || (role == api.RoleTextField || role == api.RoleTextArea) && t.holdsJustText())
}

// steps repeat the typing.
func (t typing) steps() (all []api.Step) {
	text, erased := t.fold()
	if t.isFill() {
		isEmptied := t.wholeText() == "" && t.after.Length == 0
		return []api.Step{{Fill: &api.Fill{Locator: t.before.Locator, Value: t.wholeText(), Secret: t.isSecret() && !isEmptied}}}
	}
	keys := t.keys
	if t.isSecret() || t.holdsJustText() || t.grewByText() {
		keys = strings.Repeat(erase, erased) + text
	}
	for keys != "" {
		rest := strings.TrimLeft(keys, erase)
		if count := len(keys) - len(rest); count > 0 {
			all = append(all, api.Step{Keys: slices.Repeat(api.Chord(backspace), count)})
		}
		if text, _, _ = strings.Cut(rest, erase); text != "" {
			all = append(all, api.Step{Type: &api.Typing{Text: text, Paste: t.pasted, Secret: t.isSecret()}})
		}
		keys = rest[len(text):]
	}
	return all
}

func (t typing) entries() (entries []api.TraceEntry) {
	for i, step := range t.steps() {
		replay := api.Replay{Step: &step}
		if i == 0 {
			replay.Arrival, replay.Redrawn = t.first.Arrival, t.first.Redrawn
		}
		if step.Fill != nil {
			replay.Fragile, replay.Guard = t.before.Fragile, t.before.Guard
		}
		entries = append(entries, api.TraceEntry{Step: &step, Outcome: api.Outcome{Replay: &replay}})
	}
	return entries
}

// replaces reports whether a fill makes an earlier action needless, and if so takes over how that began.
func (t *typing) replaces(earlier action) bool {
	switch click, typed := cmp.Or(earlier.entry.Step, &api.Step{}).Click, earlier.typed; {
	case typed != nil && typed.keptFocus() && typed.after.Identity == t.after.Identity && typed.before.Locator.HasName():
		if t.first, t.before, t.revealed = typed.first, typed.before, t.revealed || typed.revealed; typed.choice == madeSecret {
			t.choice = madeSecret
		}
	case click != nil && cmp.Or(click.Button, api.Left) == api.Left && replayOf(earlier.entry).Control == t.after.Identity:
		t.first = replayOf(earlier.entry)
	default:
		return false
	}
	return true
}

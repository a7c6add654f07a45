package codegen

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"tart-remote/pkg/api"
	"tart-remote/pkg/lazy"
	"tart-remote/pkg/wait"
)

const (
	backspace api.Key = "backspace"

	// typingPause is how long after a key the text is looked for in the guest.
	typingPause = 400 * time.Millisecond
	// An app that is slow to show a text is asked again.
	lookAttempts, lookGap = 3, 150 * time.Millisecond
	lookTimeout           = 20 * time.Second
)

// typing is text and backspaces, with no other input between them.
type typing struct {
	// erased counts the backspaces that went beyond the text.
	erased int
	text   []rune
	pasted bool
	// first is the replay of the first key.
	first api.Replay

	// field had the focus afterwards. It is zero if that is not known.
	field  api.InspectedControl
	secret bool
}

func (t *typing) erase(count int) {
	own := min(count, len(t.text))
	t.text, t.erased = t.text[:len(t.text)-own], t.erased+count-own
}

// then is t followed by next, in next's field.
func (t typing) then(next typing) typing {
	t.text = slices.Clone(t.text)
	t.erase(next.erased)
	t.text, t.pasted, t.field = append(t.text, next.text...), t.pasted || next.pasted, next.field
	return t
}

func (r *Recorder) performTyping(ctx context.Context, viewer api.ViewerID, step api.Step) error {
	entry, err := r.send(ctx, viewer, step, r.typing == nil)
	if err != nil {
		return err
	}
	if r.typing == nil {
		r.typing = &typing{first: *cmp.Or(entry.Outcome.Replay, &api.Replay{})}
	}
	if step.Type == nil {
		r.typing.erase(1)
	} else {
		r.typing.text, r.typing.pasted = append(r.typing.text, []rune(step.Type.Text)...), r.typing.pasted || step.Type.Paste
	}
	if r.pause != nil {
		r.pause.Stop()
	}
	r.pause = time.AfterFunc(typingPause, func() { r.EndTyping(context.WithoutCancel(ctx)) })
	return nil
}

// EndTyping puts the last keys into the Script now, and not only after a pause.
func (r *Recorder) EndTyping(ctx context.Context) {
	r.acting.Lock()
	defer r.acting.Unlock()
	r.endTyping(ctx)
}

// endTyping makes an action of the typing so far, or adds it to the last one if that was in the same field.
func (r *Recorder) endTyping(ctx context.Context) {
	if r.typing == nil {
		return
	}
	typed, earlier := *r.typing, r.last().typed
	r.typing = nil
	whole, goesOn := typed, false
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	for range lookAttempts {
		if focus, _ := r.guest.Inspect(ctx, api.InspectQuery{}); len(focus.Controls) == 1 { // an unknown field makes the text secret
			typed.field = focus.Controls[0]
		}
		if whole, goesOn = typed, earlier != nil && earlier.field.Identity == typed.field.Identity; goesOn {
			whole = earlier.then(typed)
		}
		if !whole.mayLag() || wait.Sleep(ctx, lookGap) != nil {
			break
		}
	}
	whole.secret = whole.intoPassword() || !whole.isShown() || namesSecret().MatchString(whole.field.Label+" "+whole.field.ID)
	r.change(func() {
		if goesOn {
			r.actions = r.actions[:len(r.actions)-1]
		}
		if whole.isFill() {
			r.dropEarlierEdits(&whole)
		}
		if len(whole.text) > 0 || whole.erased > 0 || whole.isFill() {
			r.addLocked(action{typed: &whole})
		}
	})
}

// namesSecret is for a field that shows its secret, as a password field does after a click on its eye.
var namesSecret = lazy.Regexp(`(?i)pass(word|phrase|code|wd)|secret|api.?key|\b(pin|token|cvv|cvc)\b`)

func (t typing) intoPassword() bool { return t.field.Role == api.RolePassword }

// isShown reports whether the guest shows the text, so that it cannot have gone to a prompt for a password.
// A field may add punctuation, or change the case.
func (t typing) isShown() bool {
	text, shown := strings.TrimSpace(string(t.text)), t.field.Value+"\n"+t.field.Label
	letters := func(text string) string {
		return strings.ToLower(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), ""))
	}
	return strings.Contains(shown, text) || letters(text) != "" && strings.Contains(letters(shown), letters(text))
}

func (t typing) mayLag() bool {
	if t.intoPassword() {
		return t.field.Length >= 0 && t.field.Length < len(t.text)
	}
	return t.field.HoldsValue && !t.isShown()
}

// isFill reports whether the field can be named, and holds just the text. Whatever was done in a
// password field counts too, since its variable then has the whole password.
func (t typing) isFill() bool {
	switch field := t.field; {
	case !field.Locator.HasName():
		return false
	case t.intoPassword():
		return !t.mayLag() && field.Length != 0 || field.Length == len(utf16.Encode(t.text))
	default:
		return (field.Role == api.RoleTextField || field.Role == api.RoleTextArea) && !field.Shortened && field.Value == string(t.text)
	}
}

// dropEarlierEdits removes the last clicks and edits in a field, which a fill replaces. It keeps their wait.
func (r *Recorder) dropEarlierEdits(fill *typing) {
	for i, a := range slices.Backward(r.actions) {
		step := cmp.Or(a.entry.Step, &api.Step{})
		switch isClick := step.Click != nil && cmp.Or(step.Click.Button, api.Left) == api.Left; {
		case a.typed != nil && a.typed.field.Identity == fill.field.Identity:
			r.actions, fill.first = r.actions[:i], a.typed.first
		case isClick && a.replay().Control == fill.field.Identity:
			r.actions, fill.first = r.actions[:i], a.replay()
		case !isEditing(step.Keys): // those that are go only if they come after something else in the field
			return
		}
	}
}

// isEditing is true of a chord that only moves the caret, selects or deletes.
func isEditing(chord []api.Stroke) bool {
	return len(chord) > 0 && !slices.ContainsFunc(chord, func(stroke api.Stroke) bool {
		return !slices.Contains([]api.Key{api.Shift, api.Ctrl, api.Cmd, "a", "left", "right", "home", "end", backspace, "fwd-delete"}, stroke.Key)
	})
}

// entries repeat the typing.
func (t typing) entries() (entries []api.TraceEntry) {
	add := func(step api.Step, replay api.Replay) {
		if replay.Step = &step; len(entries) == 0 {
			replay.Arrival, replay.Redrawn = t.first.Arrival, t.first.Redrawn
		}
		entries = append(entries, api.TraceEntry{Step: &step, Outcome: api.Outcome{Replay: &replay}})
	}
	text := string(t.text)
	if t.isFill() {
		if t.intoPassword() && t.field.Length == 0 {
			t.secret = false // it has been emptied
		}
		add(api.Step{Fill: &api.Fill{Locator: t.field.Locator, Value: text, Secret: t.secret}}, api.Replay{Fragile: t.field.Fragile, Guard: t.field.Guard})
		return entries
	}
	if t.erased > 0 {
		add(api.Step{Keys: slices.Repeat(api.Chord(backspace), t.erased)}, api.Replay{})
	}
	if text != "" {
		add(api.Step{Type: &api.Typing{Text: text, Paste: t.pasted, Secret: t.secret}}, api.Replay{})
	}
	return entries
}

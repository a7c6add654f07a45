package codegen

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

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
	lookTimeout           = 8 * time.Second
)

// typing is text and backspaces, with no other input between them.
type typing struct {
	// erased counts the backspaces that went beyond the text.
	erased int
	text   []rune
	pasted bool
	// first is the replay of the first key.
	first api.Replay

	// before had the focus at the first key, and field after the last. Each is zero if it is not known.
	// A script names the field as it was before, since text can change its label, and in GTK 4 its role.
	before, field api.InspectedControl
	secret        bool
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
	var before api.InspectedControl
	if r.typing == nil {
		if err := r.guest.Perform(ctx, api.Batch{Viewer: viewer}, nil); err != nil { // so that no agent moves the focus
			return err
		}
		before = r.focus(ctx)
	}
	entry, err := r.send(ctx, viewer, step, r.typing == nil)
	if err != nil {
		return err
	}
	if r.typing == nil {
		r.typing = &typing{before: before, first: *cmp.Or(entry.Outcome.Replay, &api.Replay{})}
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

// focus is zero if it cannot be read, which makes the text secret.
func (r *Recorder) focus(ctx context.Context) api.InspectedControl {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if found, _ := r.guest.Inspect(ctx, api.InspectQuery{}); len(found.Controls) == 1 {
		return found.Controls[0]
	}
	return api.InspectedControl{}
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
	for range lookAttempts {
		typed.field = r.focus(ctx)
		if whole, goesOn = typed, earlier != nil && earlier.field.Identity == typed.before.Identity; goesOn {
			whole = earlier.then(typed)
		}
		if !whole.mayLag() || wait.Sleep(ctx, lookGap) != nil {
			break
		}
	}
	whole.secret = whole.intoPassword() || !whole.isShown() || namesSecret().MatchString(whole.before.Label+" "+whole.before.ID)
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

func (t typing) intoPassword() bool {
	return t.before.Role == api.RolePassword || t.field.Role == api.RolePassword
}

func (t typing) keptFocus() bool {
	return t.before.Identity != "" && t.before.Identity == t.field.Identity
}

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
	if !t.keptFocus() {
		return false
	}
	if t.field.Role == api.RolePassword {
		return t.field.Length >= 0 && t.field.Length < len(t.text)
	}
	return t.field.HoldsValue && !t.isShown()
}

// isFill reports whether the field can be named, and holds just the text. Whatever was done in a
// password field counts too, since its variable then has the whole password.
func (t typing) isFill() bool {
	switch field := t.field; {
	case !t.keptFocus() || !t.before.Locator.HasName():
		return false
	case field.Role == api.RolePassword:
		return true
	default:
		return (field.Role == api.RoleTextField || field.Role == api.RoleTextArea) && !field.Shortened && field.Value == string(t.text)
	}
}

// dropEarlierEdits removes the last clicks and edits in a field, which a fill replaces. It keeps their wait.
func (r *Recorder) dropEarlierEdits(fill *typing) {
	for i, a := range slices.Backward(r.actions) {
		step := cmp.Or(a.entry.Step, &api.Step{})
		switch isClick := step.Click != nil && cmp.Or(step.Click.Button, api.Left) == api.Left; {
		case a.typed != nil && a.typed.keptFocus() && a.typed.field.Identity == fill.field.Identity && a.typed.before.Locator.HasName():
			r.actions, fill.first, fill.before = r.actions[:i], a.typed.first, a.typed.before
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
		if text == "" && t.field.Length == 0 {
			t.secret = false // it has been emptied
		}
		add(api.Step{Fill: &api.Fill{Locator: t.before.Locator, Value: text, Secret: t.secret}}, api.Replay{Fragile: t.before.Fragile, Guard: t.before.Guard})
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

package codegen

import (
	"cmp"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// action is one thing that the person did.
type action struct {
	id    int
	entry api.TraceEntry
	// typed is nil unless it is text, and the entry's step is then made from it.
	typed *typing
}

// replayOf is zero if the entry has none.
func replayOf(entry api.TraceEntry) api.Replay { return *cmp.Or(entry.Outcome.Replay, &api.Replay{}) }

func (a *action) entries() []api.TraceEntry {
	if a.typed == nil {
		return []api.TraceEntry{a.entry}
	}
	return a.typed.entries()
}

// secret is empty if the action has none that is worth looking for.
func (a *action) secret() string {
	if a.typed == nil || !a.typed.isSecret() || len(a.typed.wholeText()) < shortestSecret {
		return ""
	}
	return a.typed.wholeText()
}

// onlyEdits is true of an action after which the next keys need no wait, if they only edit too.
func (a *action) onlyEdits() bool { return a.typed != nil || isEditing(a.entry.Step) }

func (a *action) addKeys(strokes []api.Stroke) {
	all := slices.Concat(a.entry.Step.Keys, strokes)
	a.entry.Step.Keys = all
	if step := replayOf(a.entry).Step; step != nil {
		step.Keys = all
	}
}

func (a *action) addNotches(notches int) {
	total := a.entry.Step.Scroll.Notches + notches
	a.entry.Step.Scroll.Notches = total
	if step := replayOf(a.entry).Step; step != nil {
		step.Scroll.Notches = total
	}
}

// scrollsOn reports whether the wheel goes on turning as in the last step, which may be nil.
func scrollsOn(last *api.Step, next api.Scroll) bool {
	return last != nil && last.Scroll != nil && last.Scroll.Direction == next.Direction && *last.Scroll.At == *next.At &&
		last.Scroll.Notches+next.Notches <= steps.MaxNotches
}

// withoutDefaults keeps --button left and --count 1 out of the script.
func withoutDefaults(click api.Click) *api.Click {
	if click.Button == api.Left {
		click.Button = ""
	}
	if click.Count == 1 {
		click.Count = 0
	}
	return &click
}

func showsOnlyText(arrival *api.Step) bool {
	return arrival != nil && steps.LocatorOf(*arrival).Role == api.RoleText
}

// isEditing is true of a chord that only moves the caret, selects or deletes.
func isEditing(step *api.Step) bool {
	return step != nil && len(step.Keys) > 0 && !slices.ContainsFunc(step.Keys, func(stroke api.Stroke) bool {
		return !slices.Contains([]api.Key{api.Shift, api.Ctrl, api.Cmd, "a", "left", "right", "home", "end", backspace, "fwd-delete"}, stroke.Key)
	})
}

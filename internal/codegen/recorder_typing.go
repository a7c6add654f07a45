package codegen

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

const (
	// typingPause is how long after a key the text is looked for in the guest.
	typingPause = 400 * time.Millisecond
	// An app that is slow to show a text is asked again.
	lookAttempts, lookGap = 3, 150 * time.Millisecond
	lookTimeout           = 8 * time.Second
	// focusLag is how long a clicked field may take to report the focus.
	focusLag = 2 * time.Second
)

func (r *Recorder) performTyping(ctx context.Context, viewer api.ViewerID, step api.Step) error {
	var before api.InspectedControl
	if r.typing == nil {
		if err := r.guest.Perform(ctx, api.Batch{Viewer: viewer}, nil); err != nil { // so that no agent moves the focus
			return err
		}
		before = r.focusAfter(ctx, r.last())
	}
	entry, err := r.send(ctx, viewer, step, r.typing == nil)
	if err != nil {
		return err
	}
	if r.typing == nil {
		r.typing = &typing{before: before, revealed: r.isRevealed(before), first: replayOf(entry)}
	}
	if step.Type == nil {
		r.typing.keys += erase
	} else {
		r.typing.keys, r.typing.pasted = r.typing.keys+step.Type.Text, r.typing.pasted || step.Type.Paste
	}
	if r.pause != nil {
		r.pause.Stop()
	}
	r.pause = time.AfterFunc(typingPause, func() { r.EndTyping(context.WithoutCancel(ctx)) })
	return nil
}

// isRevealed reports whether a text field may be a password field whose eye has been clicked. A
// browser may have made it anew, so it is known by its value or its place.
func (r *Recorder) isRevealed(field api.InspectedControl) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return field.Role == api.RoleTextField && slices.ContainsFunc(slices.Concat(r.dropped, r.actions), func(a action) bool {
		if a.secret() == "" || !a.typed.intoPassword() && !a.typed.revealed {
			return false
		}
		return strings.Contains(field.Value, a.secret()) || field.Value != "" && field.Frame.Image().Overlaps(a.typed.after.Frame.Image())
	})
}

// focusAfter gives a field that was just clicked time to get the focus. Swing holds keys back
// for it, and meanwhile says that the field before has it.
func (r *Recorder) focusAfter(ctx context.Context, last action) (focus api.InspectedControl) {
	replay, began := replayOf(last.entry), time.Now()
	click := cmp.Or(replay.Step, &api.Step{}).Click
	inField := click != nil && slices.Contains([]api.Role{api.RoleTextField, api.RoleTextArea, api.RolePassword}, click.Role)
	_ = wait.Poll(ctx, lookGap, func() (bool, error) { // the input that follows reports an ended ctx
		focus = r.focus(ctx)
		return !inField || focus.Identity == replay.Control || time.Since(began) >= focusLag, nil
	})
	return focus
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

// endTyping makes an action of the typing so far, or adds it to the last one if that ended in the same field.
func (r *Recorder) endTyping(ctx context.Context) {
	if r.typing == nil {
		return
	}
	typed, earlier := *r.typing, r.last().typed
	r.typing = nil
	r.pause.Stop()
	goesOn := earlier != nil && earlier.after.Identity == typed.before.Identity
	if goesOn {
		typed = earlier.then(typed)
	}
	for range lookAttempts {
		if typed.after = r.focus(ctx); !typed.mayLag() || wait.Sleep(ctx, lookGap) != nil {
			break
		}
	}
	r.change(func() {
		if goesOn {
			r.actions = r.actions[:len(r.actions)-1]
		}
		if typed.isFill() {
			r.dropEarlierEdits(&typed)
		}
		if len(typed.steps()) > 0 {
			r.addLocked(action{typed: &typed})
		}
	})
}

// dropEarlierEdits removes the last clicks and edits in a field, which a fill replaces.
func (r *Recorder) dropEarlierEdits(fill *typing) {
	for i, a := range slices.Backward(r.actions) {
		if fill.replaces(a) {
			r.dropLocked(i, len(r.actions))
		} else if !isEditing(a.entry.Step) { // those that are go only if they come after something else in the field
			return
		}
	}
}

package webview

import (
	"context"
	"image"
	"strings"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

func (t *tab) handleInput(req request) error {
	shown := t.shown.Load()
	if shown == nil {
		return errNoPicture()
	}
	switch req.Type {
	case mouseInput:
		if err := checkHasPoint(req); err != nil {
			return err
		}
		// A replay has no pointer that wanders, so a recording has none either.
		hover := t.sender.HasControl(shown.controller) && !t.recorder.IsOn()
		report := takeover.Mouse{Action: req.Action, Button: req.Button, Wheel: req.Wheel, Modifiers: req.Modifiers, At: image.Point(*req.At)}
		steps, err := t.gestures.Feed(report, layout{shown.screen, req.Slack}, hover)
		t.sender.Do(steps...)
		return err
	case keyInput:
		t.sender.Do(api.Step{Keys: api.Chord(req.Key, req.Modifiers...)})
	case pasteInput:
		step := takeover.Typed(req.Text)
		// As keys, these could submit a form or leave the field.
		step.Type.Paste = strings.ContainsAny(step.Type.Text, "\n\t")
		t.sender.Do(step)
	default:
		t.sender.Do(takeover.Typed(req.Text))
	}
	return nil
}

// Perform implements takeover.Guest. It types a paste into a guest that has no SSH, and so no clipboard.
func (t *tab) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	for _, step := range batch.Steps {
		if step.Type != nil && step.Type.Paste {
			status, err := t.server.Host.Status(ctx, t.target.VM)
			if err != nil {
				return err
			}
			step.Type.Paste = !status.Settings.NoSSH
		}
	}
	return t.recorder.Perform(ctx, batch, done)
}

// Attend implements takeover.Guest. During an outage only watchGuest tries the host, and at its own pace.
func (t *tab) Attend(ctx context.Context, viewer api.ViewerID) error {
	if t.isOut.Load() {
		return errNoPicture()
	}
	return t.machine.Attend(ctx, viewer)
}

func errNoPicture() error {
	return api.Errorf(api.Failed, "no input is sent while the screen does not show")
}

func checkHasPoint(req request) error {
	if req.At == nil {
		return api.Errorf(api.Usage, "the request %q needs a point", req.Type)
	}
	return nil
}

// layout is a takeover.Layout whose places are the guest's points.
type layout struct {
	screen api.Size
	slack  int
}

func (l layout) Point(at image.Point) (p api.Point, inside bool) {
	return api.Point{X: min(max(at.X, 0), l.screen.Width-1), Y: min(max(at.Y, 0), l.screen.Height-1)}, api.Point(at).In(l.screen)
}

func (l layout) Near(a, b image.Point) bool {
	return max(a.X-b.X, b.X-a.X, a.Y-b.Y, b.Y-a.Y) <= l.slack
}

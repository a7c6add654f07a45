package desktop_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/steps"
)

// NameControl never answers, as in an app that hangs.
func (h *helper) NameControl(ctx context.Context, _ desktop.NameRequest) (desktop.Naming, error) {
	<-ctx.Done()
	return desktop.Naming{}, ctx.Err()
}

// WindowAt takes the windows to be listed from the top down.
func (h *helper) WindowAt(ctx context.Context, at api.Point) (desktop.Node, error) {
	windows, err := h.Windows(ctx)
	for _, window := range windows.Nodes {
		if r := window.Frame; (api.Point{X: at.X - r.X, Y: at.Y - r.Y}).In(api.Size{Width: r.Width, Height: r.Height}) {
			return window, err
		}
	}
	return desktop.Node{}, err
}

// replay does a step as a trace does.
func (r *rig) replay(step api.Step) (replay api.Replay) {
	r.t.Helper()
	batch := api.Batch{Steps: []api.Step{step}, Replayable: true}
	require.NoError(r.t, r.Perform(r.t.Context(), batch, func(o api.Outcome) error { replay = *o.Replay; return nil }))
	return replay
}

func placed(title string, frame api.Rect, inFront bool) desktop.Node {
	n := window(title)
	n.Identity, n.Frame, n.InFrontWindow = title, frame, inFront
	return n
}

func lineOf(replay api.Replay) string { return strings.Join(steps.CommandLine(*replay.Step), " ") }

func TestAPointOfAWindowMustBeInsideItAndUncovered(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.shows(placed("Palette", api.Rect{X: 60, Y: 20, Width: 20, Height: 20}, true), placed("Sketch", api.Rect{X: 10, Y: 20, Width: 80, Height: 60}, false))
		in := api.Locator{Window: "Sketch"}
		click := func(x, y int) api.Step { return api.Step{Click: &api.Click{Locator: in, At: api.Point{X: x, Y: y}}} }

		require.NoError(t, r.do(click(5, 6)))
		assert.Equal(t, []string{"helper focus Sketch", "helper click 15,26 left 1"}, r.arrived())
		fails(t, r.do(click(80, 6)), api.TimedOut, `the point 80,6 is outside the window "Sketch", which is 80x60`)
		fails(t, r.do(click(55, 6)), api.TimedOut, `is covered by "Palette"`)
		fails(t, r.do(api.Step{Drag: &api.Drag{Locator: in, From: api.Point{X: 1, Y: 1}, To: api.Point{X: 55, Y: 6}}}), api.TimedOut, "is covered")
		require.NoError(t, r.do(
			api.Step{Drag: &api.Drag{Locator: in, From: api.Point{X: 1, Y: 1}, To: api.Point{X: 2, Y: 3}}},
			api.Step{Move: &api.Move{Locator: in, Point: api.Point{X: 3, Y: 4}}},
		))
		var pointer []string
		for _, line := range r.arrived()[2:] {
			if !strings.Contains(line, "focus") {
				pointer = append(pointer, line)
			}
		}
		assert.Equal(t, []string{"helper drag 11,21 12,23", "helper move 13,24"}, pointer)
	})
}

func TestAStepIsDoneAlikeWhenNoNameIsFoundForIt(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		box := node("checkbox", "Wrap", 30, 40)
		box.Window, box.States = "Inbox (3)", []api.ElementState{api.Checked}
		r.shows(placed("Inbox (3)", api.Rect{X: 10, Y: 20, Width: 80, Height: 60}, true), box)
		listing, err := r.Elements(t.Context(), api.ElementQuery{Match: "Wrap"})
		require.NoError(t, err)
		ref := listing.Elements[0].Ref

		inside := r.replay(api.Step{Click: &api.Click{At: api.Point{X: 15, Y: 26}}})
		assert.Equal(t, "click 5 6 --window Inbox", lineOf(inside))
		assert.Equal(t, "a point in a window, because the accessibility tree could not be read", inside.Fragile)
		outside := r.replay(api.Step{Click: &api.Click{At: api.Point{X: 5, Y: 6}}})
		assert.Equal(t, "click 5 6", lineOf(outside))
		assert.Contains(t, outside.Fragile, "a point of the screen")
		assert.Equal(t, "click 20 20 --window Inbox", lineOf(r.replay(clickRef(ref))))
		assert.Equal(t, []string{"helper click 15,26 left 1", "helper click 5,6 left 1", "helper click 30,40 left 1"}, r.arrived())
		assert.Nil(t, r.replay(api.Step{Check: &api.Locator{Ref: ref}}).Step, "check takes no point")
	})
}

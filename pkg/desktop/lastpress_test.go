package desktop_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func TestOnlyAPressThatWouldContinueTheLastOneWaits(t *testing.T) {
	double := api.Step{Click: &api.Click{At: api.Point{X: 50, Y: 50}, Count: 2}}
	drag := api.Step{Drag: &api.Drag{From: api.Point{X: 50, Y: 50}, To: api.Point{X: 150, Y: 50}}}
	drop := api.Step{Drag: &api.Drag{From: api.Point{X: 150, Y: 50}, ToLabel: "Trash"}}
	for name, c := range map[string]struct {
		viewer api.ViewerID
		steps  []api.Step
		waits  bool
	}{
		"a click nearby":          {"", []api.Step{clickAt(50, 50), clickAt(58, 42)}, true},
		"a click further away":    {"", []api.Step{clickAt(50, 50), clickAt(59, 50)}, false},
		"a drag":                  {"", []api.Step{clickAt(50, 50), drag}, true},
		"a click after a drag":    {"", []api.Step{drag, clickAt(50, 50)}, true},
		"a drop":                  {"", []api.Step{clickAt(50, 50), drop}, false},
		"a person's click":        {"person", []api.Step{clickAt(50, 50), clickAt(50, 50)}, false},
		"a person's double click": {"person", []api.Step{clickAt(50, 50), double}, true},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, r *rig) {
				r.shows(node("button", "Trash", 50, 50))
				require.NoError(t, r.Perform(t.Context(), api.Batch{Steps: c.steps, Viewer: c.viewer}, nil))
				assert.Equal(t, c.waits, r.elapsed() >= 550*time.Millisecond, "after %s", r.elapsed())
			})
		})
	}
}

func TestAWindowsPointThatGetsCoveredWhileItsClickWaitsIsNotClicked(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		sketch := placed("Sketch", api.Rect{Width: 80, Height: 60}, true)
		r.shows(sketch)
		click := api.Step{Click: &api.Click{Locator: api.Locator{Window: "Sketch"}, At: api.Point{X: 5, Y: 6}}}
		time.AfterFunc(300*time.Millisecond, func() { r.shows(placed("Dialog", api.Rect{Width: 20, Height: 20}, false), sketch) })

		fails(t, r.do(click, click), api.TimedOut, `is covered by "Dialog"`)

		assert.Equal(t, []string{"helper click 5,6 left 1"}, r.arrived())
	})
}

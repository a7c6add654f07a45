package trace_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
)

func TestLinesThatMayGoWrongAreMarkedAndWaitForTheirScreen(t *testing.T) {
	byRef := &api.Step{Check: &api.Locator{Ref: "@e7"}}
	next := &api.Step{Click: &api.Click{Locator: api.Locator{Label: "Next"}}}
	point := &api.Step{Click: &api.Click{Locator: api.Locator{Window: "Map"}, At: api.Point{X: 5, Y: 6}}}
	shown, waited := &api.Step{Expect: &api.Expect{Locator: api.Locator{Label: "Route"}}}, &api.Step{Wait: &api.Wait{Text: "route"}}
	var script, page strings.Builder
	writer, err := trace.NewWriter("demo", &script, &page)
	require.NoError(t, err)
	for i, replay := range []api.Replay{
		{Step: next, Arrival: shown},
		{Step: next, Redrawn: true},
		{Step: next, Arrival: shown},
		{Step: waited},
		{Step: point, Arrival: shown, Fragile: "a point\nguest reboot"},
		{Fragile: "no locator picks it"},
	} {
		require.NoError(t, writer.Add(api.TraceEntry{Time: time.Unix(int64(i), 0), Step: byRef, Outcome: api.Outcome{Replay: &replay}}))
	}
	require.NoError(t, writer.Close())
	assert.Equal(t, `# Replay with: tart-remote do FILE
click --text Next
wait --stable
click --text Next
expect --text Route
click --text Next
wait --text route
wait --stable
# fragile: a point
#   guest reboot
click 5 6 --window Map
wait --stable
# needs a locator: no locator picks it
FIXME check @e7
`, script.String())
	assert.Equal(t, []int{11}, writer.Fragile)
	assert.Equal(t, []int{14}, writer.Unwritten)
	assert.Contains(t, page.String(), "fragile: a point")
}

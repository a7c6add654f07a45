package viewer

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

func TestAReportLandsInThePartOfTheScreenThatItsCellShows(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		number := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "") }
		screen := api.Size{Width: number(320, 4000), Height: number(320, 4000)}
		room := image.Pt(number(1, 500), number(1, 200))
		where := place(screen, room, image.Pt(number(4, 20), number(8, 40)))
		require.True(t, where.area.In(image.Rectangle{Max: room}))
		require.True(t, where.area.Dx() == room.X || where.area.Dy() == room.Y, "the picture fills the room one way")

		offset := image.Pt(number(0, where.area.Dx()-1), number(0, where.area.Dy()-1))
		at := where.area.Min.Add(offset)
		if where.pixelMouse = rapid.Bool().Draw(t, "pixels"); where.pixelMouse {
			at = times(at, where.cell).Add(image.Pt(number(0, where.cell.X-1), number(0, where.cell.Y-1)))
		}
		point, inside := where.Point(at)
		require.True(t, inside && point.In(screen))
		across, down := float64(screen.Width)/float64(where.area.Dx()), float64(screen.Height)/float64(where.area.Dy())
		require.InDelta(t, (float64(offset.X)+0.5)*across, point.X, across/2+1)
		require.InDelta(t, (float64(offset.Y)+0.5)*down, point.Y, down/2+1)
	})
}

func TestMouseReportsBecomeWholeSteps(t *testing.T) {
	// Each cell is 10x20 points, and the picture starts at the eleventh column.
	where := place(api.Size{Width: 800, Height: 600}, image.Pt(100, 30), image.Pt(10, 20))
	const tap, tapElsewhere = "\x1b[<0;11;1M\x1b[<0;11;1m", "\x1b[<0;12;2M\x1b[<0;12;2m"
	corner, next := api.Point{X: 5, Y: 10}, api.Point{X: 15, Y: 30}
	click := func(at api.Point, button api.Button, count int, held ...api.Key) api.Step {
		return api.Step{Click: &api.Click{At: at, Button: button, Count: count, Modifiers: held}}
	}
	for name, test := range map[string]struct {
		input string
		hover bool
		want  []api.Step
	}{
		"a double click is one step": {tap + tap, true, []api.Step{click(corner, api.Left, 2)}},
		"four clicks":                {tap + tap + tap + tap, false, []api.Step{click(corner, api.Left, 3), click(corner, api.Left, 1)}},
		"two places":                 {tap + tapElsewhere, false, []api.Step{click(corner, api.Left, 1), click(next, api.Left, 1)}},
		"right with Shift":           {"\x1b[<6;11;1M\x1b[<6;11;1m", false, []api.Step{click(corner, api.Right, 1, api.Shift)}},
		"a click beside the picture": {"\x1b[<0;3;1M\x1b[<0;3;1m", false, nil},
		"a drag past the edge": {"\x1b[<0;11;1M\x1b[<32;50;2M\x1b[<0;99;2m", true,
			[]api.Step{{Drag: &api.Drag{From: corner, To: api.Point{X: 799, Y: 30}}}}},
		"the wheel":               {"\x1b[<64;12;2M", false, []api.Step{{Scroll: &api.Scroll{Direction: api.ScrollUp, Notches: 1, At: &next}}}},
		"hovering takes no turn":  {"\x1b[<35;12;2M", false, nil},
		"hovering within a turn":  {"\x1b[<35;12;2M", true, []api.Step{{Move: &api.Move{Point: next}}}},
		"a release with no press": {"\x1b[<0;12;2m", true, nil},
	} {
		var g takeover.Gestures
		var got []api.Step
		for _, e := range new(parser).feed([]byte(test.input)) {
			steps, err := g.Feed(takeover.Mouse(e.(mouse)), where, test.hover)
			require.NoError(t, err, name)
			got = append(got, steps...)
		}
		assert.Equal(t, test.want, append(got, g.Flush()...), name)
	}
}

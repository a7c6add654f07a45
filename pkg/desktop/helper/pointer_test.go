package helper_test

import (
	"fmt"
	"image/color"
	"strings"
	"testing"

	"github.com/jezek/xgb/xproto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
	"tart-remote/pkg/api"
)

// cover puts an orange window on the screen. The function that it returns gives
// the button events and drags that have reached it since the last call.
func (r *rig) cover(t *testing.T, area api.Rect) func() []string {
	window, err := xproto.NewWindowId(r.x)
	require.NoError(t, err)
	const mask = xproto.EventMaskButtonPress | xproto.EventMaskButtonRelease | xproto.EventMaskButton1Motion
	xproto.CreateWindow(r.x, 0, window, r.root, int16(area.X), int16(area.Y), uint16(area.Width), uint16(area.Height), 0, xproto.WindowClassInputOutput, 0,
		xproto.CwBackPixel|xproto.CwOverrideRedirect|xproto.CwEventMask, []uint32{0xff8010, 1, mask})
	require.NoError(t, xproto.MapWindowChecked(r.x, window).Check())
	t.Cleanup(func() { require.NoError(t, xproto.DestroyWindowChecked(r.x, window).Check()) })
	seen := func() (seen []string) {
		r.x.Sync()
		for event, _ := r.x.PollForEvent(); event != nil; event, _ = r.x.PollForEvent() {
			switch e := event.(type) {
			case xproto.ButtonPressEvent:
				seen = append(seen, fmt.Sprintf("down %d at %d,%d with %d", e.Detail, e.RootX, e.RootY, e.State))
			case xproto.ButtonReleaseEvent:
				seen = append(seen, fmt.Sprintf("up %d at %d,%d", e.Detail, e.RootX, e.RootY))
			case xproto.MotionNotifyEvent:
				seen = append(seen, "drag")
			}
		}
		return seen
	}
	seen()
	return seen
}

var wholeScreen = api.Rect{Width: native.Width, Height: native.Height}

func (d linuxDesktop) TestEveryAbilityProvesItselfAndChangesNothing(t *testing.T) {
	require.NoError(t, d.Move(t.Context(), api.Point{X: 0, Y: 7}))
	require.NoError(t, d.WriteClipboard(t.Context(), "kept"))
	for _, ability := range []api.Ability{api.AbilityScreen, api.AbilityPointer, api.AbilityKeys, api.AbilityClipboard, api.AbilityTree} {
		require.NoError(t, d.Prove(t.Context(), ability), ability)
	}
	assert.Equal(t, []int16{0, 7}, []int16{d.pointer(t).RootX, d.pointer(t).RootY})
	assert.False(t, d.down(t))
	assert.Equal(t, "kept", d.run(t, "xclip", "-o", "-selection", "clipboard"))
}

func (d linuxDesktop) TestClicksLandOnTheExactPixel(t *testing.T) {
	seen := d.cover(t, wholeScreen)
	require.NoError(t, d.Click(t.Context(), api.Click{Button: api.Left, Count: 1}))
	require.NoError(t, d.Click(t.Context(), api.Click{At: api.Point{X: 1279, Y: 799}, Button: api.Middle, Count: 2}))
	require.NoError(t, d.Click(t.Context(), api.Click{At: api.Point{X: 33, Y: 71}, Button: api.Right, Count: 1, Modifiers: []api.Key{api.Ctrl, api.Shift}}))
	assert.Equal(t, []string{
		"down 1 at 0,0 with 0", "up 1 at 0,0",
		"down 2 at 1279,799 with 0", "up 2 at 1279,799", "down 2 at 1279,799 with 0", "up 2 at 1279,799",
		"down 3 at 33,71 with 5", "up 3 at 33,71",
	}, seen())
	assert.False(t, d.down(t))
}

func (d linuxDesktop) TestAPointOffTheScreenIsRefusedAndNothingIsSent(t *testing.T) {
	seen, off := d.cover(t, wholeScreen), api.Point{X: 1280, Y: 5}
	require.NoError(t, d.Move(t.Context(), api.Point{X: 9, Y: 9}))
	require.True(t, d.ChecksPoints())
	for _, err := range []error{
		d.Move(t.Context(), off),
		d.Click(t.Context(), api.Click{At: off, Button: api.Left, Count: 1}),
		d.Drag(t.Context(), api.Drag{To: off}),
		d.Scroll(t.Context(), api.Scroll{At: &off, Direction: api.ScrollUp, Notches: 1}),
	} {
		assert.ErrorContains(t, err, "1280,5 is off the screen, which is 1280x800")
		assert.Equal(t, &api.Point{X: 1280, Y: 5}, api.AsError(err).Point)
		assert.True(t, api.Usage.Is(err))
	}
	assert.Empty(t, seen())
	assert.EqualValues(t, 9, d.pointer(t).RootX)
}

func (d linuxDesktop) TestTheWheelTurnsEachWay(t *testing.T) {
	seen := d.cover(t, wholeScreen)
	require.NoError(t, d.Scroll(t.Context(), api.Scroll{Direction: api.ScrollUp, Notches: 2, At: &api.Point{X: 5, Y: 6}}))
	assert.Equal(t, []string{"down 4 at 5,6 with 0", "up 4 at 5,6", "down 4 at 5,6 with 0", "up 4 at 5,6"}, seen())
	for direction, button := range map[api.Direction]int{api.ScrollDown: 5, api.ScrollLeft: 6, api.ScrollRight: 7} {
		require.NoError(t, d.Scroll(t.Context(), api.Scroll{Direction: direction, Notches: 1}))
		assert.Equal(t, []string{fmt.Sprintf("down %d at 5,6 with 0", button), fmt.Sprintf("up %d at 5,6", button)}, seen())
	}
}

func (d linuxDesktop) TestADragPassesThroughThePointsBetween(t *testing.T) {
	seen := d.cover(t, wholeScreen)
	require.NoError(t, d.Drag(t.Context(), api.Drag{From: api.Point{X: 400, Y: 20}, To: api.Point{X: 11, Y: 333}}))
	assert.Regexp(t, `^down 1 at 400,20 with 0;(drag;){10,}up 1 at 11,333$`, strings.Join(seen(), ";"))
}

func (d linuxDesktop) TestKeysRightAfterAClickReachTheWindowClicked(t *testing.T) {
	d.openForm(t)
	notes := d.find(t, "textarea", "Notes").Frame.Centre()
	d.open(t, "other", "xterm", "-T", "other", "-geometry", "20x2+0+0", "-e", "cat")
	defer stutter(t, d.machine.In(t).PID("^openbox "))()
	require.NoError(t, d.Click(t.Context(), api.Click{At: notes, Button: api.Left, Count: 1}))
	require.NoError(t, d.Type(t.Context(), api.Typing{Text: "here"}))
	d.requireNotes(t, "here")
}

// Openbox freezes the pointer at each press, and thaws it at a moment of its own.
func (d linuxDesktop) TestNoClickOfASeriesMergesWithAnotherUnderAWindowManager(t *testing.T) {
	const series, clicks = 200, 10
	witness := d.open(t, "Event Tester", "stdbuf", "-oL", "xev", "-geometry", "400x400+0+0", "-event", "button")
	for range series {
		require.NoError(t, d.Click(t.Context(), api.Click{At: api.Point{X: 200, Y: 200}, Button: api.Left, Count: clicks}))
	}
	require.NoError(t, d.Click(t.Context(), api.Click{At: api.Point{X: 200, Y: 200}, Button: api.Right, Count: 1}))
	testkit.Eventually(t, "the last click has come", func() bool { return strings.Contains(witness.Stdout(), "button 3") })
	assert.Equal(t, 2*series*clicks, strings.Count(witness.Stdout(), "button 1,"))
}

func (d linuxDesktop) TestACaptureHasTheScreensOwnPixels(t *testing.T) {
	d.cover(t, api.Rect{X: 101, Y: 50, Width: 3, Height: 2})
	orange, wallpaper := color.RGBA{R: 0xff, G: 0x80, B: 0x10, A: 0xff}, color.RGBA{R: 0x3b, G: 0x5b, B: 0x7a, A: 0xff}
	whole, err := d.Capture(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, wholeScreen.Image(), whole.Image.Rect)
	assert.Equal(t, orange, whole.Image.RGBAAt(103, 51))

	part, err := d.Capture(t.Context(), &api.Rect{X: 100, Y: 51, Width: 3, Height: 1})
	require.NoError(t, err)
	assert.Equal(t, api.Size{Width: 1280, Height: 800}, part.Screen)
	assert.Equal(t, []color.RGBA{wallpaper, orange}, []color.RGBA{part.Image.RGBAAt(0, 0), part.Image.RGBAAt(1, 0)})

	_, err = d.Capture(t.Context(), &api.Rect{X: 1279, Width: 2, Height: 1})
	assert.ErrorContains(t, err, "cannot capture 1279,0,2,1 of a screen of 1280x800")
}

func (d linuxDesktop) TestTheClipboardCarriesTextOfAnySizeBothWays(t *testing.T) {
	for _, text := range []string{greeting, strings.Repeat(scripts(1000), 1500)} {
		require.NoError(t, d.WriteClipboard(t.Context(), text))
		require.True(t, text == d.run(t, "xclip", "-o", "-selection", "clipboard"), "xclip read other text")
		own, err := d.ReadClipboard(t.Context())
		require.NoError(t, err)
		require.True(t, text == own, "the helper read other text than it wrote")

		d.copyInGuest(t, "UTF8_STRING", "x"+text)
		copied, err := d.ReadClipboard(t.Context())
		require.NoError(t, err)
		require.True(t, "x"+text == copied, "the helper read other text than xclip has")
	}
}

func (d linuxDesktop) TestAPictureOnTheClipboardIsNoTextAndTooMuchTextIsRefused(t *testing.T) {
	d.copyInGuest(t, "image/png", "\x89PNG")
	text, err := d.ReadClipboard(t.Context())
	require.NoError(t, err)
	assert.Empty(t, text)

	d.copyInGuest(t, "UTF8_STRING", strings.Repeat("x", 16<<20+1))
	_, err = d.ReadClipboard(t.Context())
	assert.ErrorContains(t, err, "more than the limit of 16777216 bytes")
	assert.NoError(t, d.Refuse(api.Step{}), "the helper is still in use")
}

func (r *rig) copyInGuest(t *testing.T, kind, data string) {
	clipboard, err := xproto.InternAtom(r.x, false, uint16(len("CLIPBOARD")), "CLIPBOARD").Reply()
	require.NoError(t, err)
	require.NoError(t, xproto.SetSelectionOwnerChecked(r.x, 0, clipboard.Atom, 0).Check())
	cmd := r.command("xclip", "-quiet", "-selection", "clipboard", "-t", kind)
	cmd.Stdin = strings.NewReader(data)
	startGroup(t, cmd)
	testkit.Eventually(t, "xclip owns the clipboard", func() bool {
		owner, err := xproto.GetSelectionOwner(r.x, clipboard.Atom).Reply()
		return err == nil && owner.Owner != 0
	})
}

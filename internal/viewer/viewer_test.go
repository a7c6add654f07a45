package viewer

import (
	"errors"
	"image"
	"image/color"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

func TestKeysAndPastesReachTheGuestInOrderBeforeItLeaves(t *testing.T) {
	r := start(t, plainTerminal(), Options{})
	r.input("hé\x13\x1b[200~a\r\nb\rcmd+q\x1b[201~\x1eq")
	var got strings.Builder
	for _, step := range r.leave() {
		if step.Type == nil {
			got.WriteString("<" + keys.Format(step.Keys) + ">")
			continue
		}
		assert.True(t, step.Type.Secret, "a person's typing stays out of traces")
		got.WriteString(step.Type.Text)
	}
	assert.Equal(t, "hé<ctrl+s>a\nb\ncmd+q<cmd+q>", got.String())
}

func TestReadOnlySendsNothingAndLeavesTheMouseAlone(t *testing.T) {
	r := start(t, plainTerminal(), Options{ReadOnly: true})
	r.input("a\r\x1b[<0;50;5M\x1b[<0;50;5m\x1b[<64;50;5M\x1b[200~b\x1b[201~")
	assert.Empty(t, r.leave())
	assert.NotContains(t, r.written(), ansi.SetModeMouseExtSgr)
}

func TestControlIsTakenByAKeyAndGivenUpByHandingBackOrLeaving(t *testing.T) {
	r := start(t, plainTerminal(), Options{})
	r.input("\x1b[<35;50;5Ma")
	r.await("you have control")
	r.input("\x1c\x1b[<35;51;5M")
	testkit.Eventually(t, "agents have control again", func() bool { return strings.Count(r.written(), "agents have control") == 2 })
	r.input("b")
	testkit.Eventually(t, "the person has it again", func() bool { return strings.Count(r.written(), "you have control") == 2 })
	assert.Len(t, r.leave(), 2, "moving the mouse takes no control")
	assert.Empty(t, read(r.guest, &r.controller))
}

func TestARefusalIsShownAsPlainText(t *testing.T) {
	r := start(t, plainTerminal(), Options{})
	r.change(func() { r.controller = "someone-else" })
	r.input("a")
	r.await("another person has control | a person has  ]0;title control")
}

func TestInputThatFailsAfterLeavingIsAnError(t *testing.T) {
	r := start(t, plainTerminal(), Options{})
	r.change(func() { r.controller = "someone-else" })
	r.input("\x1b[<0;50;5M\x1b[<0;50;5m\x1d") // the click is held back until then
	assert.ErrorContains(t, <-r.ended, "not all of your last input arrived: a person has")
}

func TestClicksFollowTheWindowsSize(t *testing.T) {
	r := start(t, plainTerminal(), Options{})
	const tap = "\x1b[<2;21;11M\x1b[<2;21;11m"
	r.input(tap)
	r.await("you have control")
	require.NoError(t, pty.Setsize(r.master, &pty.Winsize{Cols: 40, Rows: 16}))
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGWINCH))
	r.await(moveTo(image.Pt(0, 15)))
	r.input(tap)
	steps := r.leave()
	require.Len(t, steps, 2)
	assert.Equal(t, api.Point{X: 105, Y: 210}, steps[0].Click.At)
	assert.Equal(t, api.Point{X: 410, Y: 420}, steps[1].Click.At)
}

func TestASixelPictureGrowsWithItsWindow(t *testing.T) {
	answers := plainTerminal()
	answers[askSixelLimit] = "\x1b[?2;0;200;100S"
	r := start(t, answers, Options{Graphics: Sixel})
	r.await(`"1;1;130;100`)
	r.stall.Lock()
	answers[askSixelLimit] = "\x1b[?2;0;400;200S"
	r.stall.Unlock()
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGWINCH))
	r.await(`"1;1;270;200`)
}

func TestATerminalThatReportsPixelsClicksToThePixel(t *testing.T) {
	answers := plainTerminal()
	answers[askCellSize], answers[ansi.RequestModeMouseExtSgrPixel] = "\x1b[6;20;10t", "\x1b[?1016;2$y"
	r := start(t, answers, Options{})
	r.await(ansi.SetModeMouseExtSgrPixel)
	r.input("\x1b[<0;224;78M\x1b[<0;226;79m")
	assert.Equal(t, []api.Step{{Click: &api.Click{At: api.Point{X: 123, Y: 77}, Button: api.Left, Count: 1}}}, r.leave())
}

func TestASlowTerminalSkipsToTheNewestFrame(t *testing.T) {
	r := start(t, plainTerminal(), Options{})
	shade := func(level uint8) { r.change(func() { r.corner = color.RGBA{level, level, level, 255} }) }
	r.stall.Lock()
	before := read(r.guest, &r.served)
	for level := range uint8(10) {
		shade(100 + level)
		r.input("a") // input still flows, and gives a hasty viewer time to fetch
		testkit.Eventually(t, "the key arrives", func() bool { return len(read(r.guest, &r.steps)) > int(level) })
	}
	assert.LessOrEqual(t, read(r.guest, &r.served), before+1)
	r.stall.Unlock()
	r.await("38;2;109;109;109;")
}

func TestTheTerminalIsRestoredOnEveryWayOut(t *testing.T) {
	fail := func(failure func() error) func(*rig) {
		return func(r *rig) { r.change(func() { r.failure = failure }) }
	}
	for name, way := range map[string]struct {
		out  func(*rig)
		says string
	}{
		"the key":      {func(r *rig) { r.input("\x1d") }, ""},
		"a cancel":     {func(r *rig) { r.cancel() }, "canceled"},
		"SIGQUIT":      {func(*rig) { _ = syscall.Kill(os.Getpid(), syscall.SIGQUIT) }, "canceled"},
		"a stopped VM": {fail(func() error { return api.Errorf(api.NotRunning, "demo is not running") }), "not running"},
		"a crash":      {fail(func() error { panic("a bug") }), "a bug"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, plainTerminal(), Options{})
			way.out(r)
			if err := <-r.ended; way.says == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, way.says)
			}
			state, err := term.GetState(int(r.tty.Fd()))
			require.NoError(t, err)
			assert.Equal(t, r.cooked, state)

			modes := map[string]string{"7": "h", "25": "h"} // wrapping and the cursor start on
			for _, change := range regexp.MustCompile(`\x1b\[\?(\d+)([hl])`).FindAllStringSubmatch(r.written(), -1) {
				modes[change[1]] = change[2]
			}
			for mode, last := range modes {
				assert.Equal(t, mode == "7" || mode == "25", last == "h", "mode %s", mode)
			}
			assert.Contains(t, r.written(), "\x1b[<u")
		})
	}
}

func TestAPassingFailureIsShownAndRiddenOut(t *testing.T) {
	r := start(t, plainTerminal(), Options{})
	r.change(func() { r.failure = func() error { return errors.New("the link broke") } })
	r.await("the link broke")
	r.change(func() { r.failure, r.corner = nil, color.RGBA{9, 9, 9, 255} })
	r.await("38;2;9;9;9;")
}

func TestWithoutATerminalItSaysWhatToRun(t *testing.T) {
	null, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer null.Close()
	err = Run(t.Context(), nil, Options{In: null, Out: null})
	require.True(t, api.Usage.Is(err))
	assert.Contains(t, api.AsError(err).Fix, "ssh -t")
}

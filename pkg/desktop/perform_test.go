package desktop_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/keys"
	"tart-remote/pkg/desktop/steps"
)

func TestABadStepKeepsTheWholeBatchFromBeingSent(t *testing.T) {
	for text, bad := range map[string]api.Step{
		"200,5 is off the screen":  clickAt(200, 5),
		"5,-1 is off the screen":   {Move: &api.Move{Point: api.Point{X: 5, Y: -1}}},
		"0,120 is off the screen":  {Drag: &api.Drag{To: api.Point{Y: 120}}},
		"-3,0 is off the screen":   {Scroll: &api.Scroll{Direction: api.ScrollUp, At: &api.Point{X: -3}}},
		"does not lie on":          shooting(api.Screenshot{Region: &api.Rect{X: 150, Width: 51, Height: 5}}),
		"is empty":                 shooting(api.Screenshot{Region: &api.Rect{}}),
		"not a format":             shooting(api.Screenshot{Format: "gif"}),
		"not valid UTF-8":          typing("caf\xe9"),
		"character 3 of the text":  typing("ab\x1b[0m"),
		"U+000D":                   typing("a\rb"),
		"over the limit of 100000": typing(strings.Repeat("é", keys.MaxText+1)),
		"would leave cmd down":     {Keys: []api.Stroke{{Kind: api.KeyDown, Key: api.Cmd}}},
		"count of clicks is 11":    {Click: &api.Click{Count: 11}},
		"not a button":             {Click: &api.Click{Button: "back"}},
		"not a modifier":           {Click: &api.Click{Modifiers: []api.Key{"a"}}},
		"not a ref":                clickRef("e7"),
		"is blank":                 clickOn(" "),
		"notches is -1":            {Scroll: &api.Scroll{Direction: api.ScrollUp, Notches: -1}},
		"clipboard's length":       {SetClipboard: &api.Clip{Text: strings.Repeat("x", steps.MaxClipboard+1)}},
		"exactly one condition":    waiting(api.Wait{Text: "a", Stable: true}),
		"notches is 1001":          {Scroll: &api.Scroll{Direction: api.ScrollUp, Notches: steps.MaxNotches + 1}},
		"to look for is 1001":      clickOn(strings.Repeat("é", steps.MaxLabel+1)),
		"timeout is 1h0m1s":        waiting(api.Wait{Text: "a", Timeout: steps.MaxTimeout + time.Second}),
		"exactly one thing":        {},
	} {
		scenario(t, func(t *testing.T, r *rig) {
			batch := api.Batch{Steps: []api.Step{clickAt(199, 119), typing("a"), bad}}
			err := r.Perform(t.Context(), batch, func(api.Outcome) error { return assert.AnError })
			fails(t, err, api.Usage, text)
			assert.Equal(t, 2, batch.FailedStep(err, 0))
			assert.Empty(t, r.arrived(), text)
		})
	}
}

func TestTooManyStepsAreRefused(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		fails(t, r.do(make([]api.Step, desktop.MaxSteps+1)...), api.Usage, "number of steps")
	})
}

func TestAnErrorCarriesItsStepAndPoint(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		offScreen := api.AsError(r.do(typing("a"), api.Step{Drag: &api.Drag{To: api.Point{X: 7, Y: 120}}}))
		assert.Equal(t, 2, offScreen.Step)
		assert.Equal(t, &api.Point{X: 7, Y: 120}, offScreen.Point)

		r.shows(node("button", "Save", 50, 50))
		r.helper.failure = assert.AnError
		err := r.do(waiting(api.Wait{Text: "Save"}), clickOn("Save"), typing("a"))
		require.ErrorIs(t, err, assert.AnError)
		assert.Equal(t, 2, api.AsError(err).Step)
		assert.Equal(t, &api.Point{X: 50, Y: 50}, api.AsError(err).Point)
	})
}

func TestBeforeInputCanRefuseEachStepOfInputButAPersons(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.config.BeforeInput = func(context.Context) error {
			if len(r.arrived()) > 0 {
				return api.Errorf(api.Refused, "the screen is locked")
			}
			return nil
		}
		r.Desktop = desktop.New(r.config)
		r.shows(node("button", "Save", 50, 50))
		fails(t, r.do(typing("a"), typing("b")), api.Refused, "locked")
		fails(t, r.do(clickOn("Save")), api.Refused, "locked")
		require.NoError(t, r.do(shooting(api.Screenshot{}), waiting(api.Wait{Text: "Save"})))
		require.NoError(t, r.Perform(t.Context(), api.Batch{Steps: []api.Step{typing("c")}, Viewer: "person"}, nil))
		assert.Equal(t, []string{"helper 'a'", "helper 'c'"}, r.arrived())
	})
}

func TestCRLFIsOneNewlineAndTheCallersStepIsLeftAlone(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		step := typing("a\r\n\t")
		require.NoError(t, r.do(step))
		assert.Equal(t, []string{`helper 'a'`, `helper '\n'`, `helper '\t'`}, r.arrived())
		assert.Equal(t, "a\r\n\t", step.Type.Text)
	})
}

func TestTwoCallersNeverInterleave(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		first := background(func() error { return r.do(typing("aa"), clickAt(1, 1), typing("a")) })
		time.Sleep(time.Millisecond)
		require.NoError(t, r.do(typing("b")))
		require.NoError(t, <-first)
		assert.Equal(t, []string{"helper 'a'", "helper 'a'", "helper click 1,1 left 1", "helper 'a'", "helper 'b'"}, r.arrived())
	})
}

func TestWaitsAndSearchesHoldNobodyUp(t *testing.T) {
	for _, slow := range []api.Step{waiting(api.Wait{Text: "never"}), clickOn("never")} {
		scenario(t, func(t *testing.T, r *rig) {
			first := background(func() error { return r.do(clickAt(1, 1), slow) })
			require.NoError(t, r.do(clickAt(20, 20)))
			assert.Zero(t, r.elapsed())
			fails(t, <-first, api.TimedOut, "never")
		})
	}
}

func TestTypingHoldsUpNoScreenshotAndStopsWithItsCaller(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		long := background(func() error {
			return r.Perform(ctx, api.Batch{Steps: []api.Step{typing(strings.Repeat("a", 1000)), clickAt(1, 1)}}, nil)
		})
		require.NoError(t, r.do(shooting(api.Screenshot{})))
		assert.Zero(t, r.elapsed())
		cancel()
		require.ErrorIs(t, <-long, context.Canceled)
		require.NoError(t, r.do(typing("b")))
		assert.Equal(t, []string{"helper 'a'", "helper 'b'"}, r.arrived())
	})
}

func TestTheClipboardIsReadOnlyBetweenInputs(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		writer := background(func() error { return r.do(typing("abc"), api.Step{SetClipboard: &api.Clip{Text: "after\r\n"}}) })
		text, err := r.Clipboard(t.Context())
		require.NoError(t, err)
		require.NoError(t, <-writer)
		assert.Equal(t, "after\r\n", text)
	})
}

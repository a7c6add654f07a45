package trace_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/trace"
)

// echoing is a desktop that gives each step the same replay, or else the same error.
type echoing struct {
	api.Desktop
	replay api.Replay
	err    error
}

func (e *echoing) Perform(_ context.Context, _ api.Batch, done func(api.Outcome) error) error {
	if e.err != nil {
		return e.err
	}
	return done(api.Outcome{Replay: new(e.replay), Picture: &api.Picture{}})
}

func TestASecretThatTheAppShowsIsInNoTextOfTheTrace(t *testing.T) {
	const secret = `it's "hunter2"/and/a/tail/that/an/error/cuts/off`
	app, dir := &echoing{}, t.TempDir()
	recorder := trace.NewRecorder(dir, app)
	require.NoError(t, recorder.StartTrace(t.Context()))
	do := func(step *api.Step, replay api.Replay) {
		app.replay = replay
		_ = recorder.Perform(t.Context(), api.Batch{Steps: []api.Step{*step}}, nil)
	}
	click := func(l api.Locator) *api.Step { return &api.Step{Click: &api.Click{Locator: l}} }
	byRef, atPoint, next := click(api.Locator{Ref: "@e1"}), click(api.Locator{}), click(api.Locator{Label: "Next"})
	shown := &api.Step{Expect: &api.Expect{Locator: api.Locator{Label: "Key " + secret}}}

	do(&api.Step{Type: &api.Typing{Text: secret, Secret: true}}, api.Replay{})
	do(byRef, api.Replay{Step: next, Arrival: shown})
	do(byRef, api.Replay{Step: next, Arrival: &api.Step{Wait: &api.Wait{Window: "find?q=" + url.QueryEscape(secret)}}})
	do(byRef, api.Replay{Step: click(api.Locator{Label: "Revoke", In: secret}), Guard: shown})
	do(atPoint, api.Replay{Step: click(api.Locator{Window: secret})})
	do(atPoint, api.Replay{Step: atPoint, Fragile: `the place within the text "IT'S \"HUNTER2\"/AND/A/TAIL/THAT/AN/ERROR" matters`})
	app.err = api.Errorf(api.Failed, "nothing matches").WithCandidates([]api.Candidate{{Element: api.Element{Label: secret}}, {Element: api.Element{Label: "Back"}}})
	do(next, api.Replay{})
	app.err, app.replay = nil, api.Replay{}

	saved, err := os.ReadFile(filepath.Join(dir, trace.FileName))
	require.NoError(t, err)
	assert.NotRegexp(t, "(?i)hunter2", string(saved))
	entries := stop(t, recorder)
	require.Len(t, entries, 7)
	assert.Equal(t, &api.Replay{Step: next, Redrawn: true}, entries[1].Outcome.Replay, "it waits for the screen to rest instead")
	assert.Nil(t, entries[3].Outcome.Replay.Step, "a ref cannot be replayed")
	assert.Equal(t, atPoint, entries[4].Outcome.Replay.Step)
	assert.NotEmpty(t, entries[4].Outcome.Replay.Fragile)
	assert.Regexp(t, `(?s)nothing matches.*Back`, entries[6].Failure)
}

func TestASecretThatIsAlsoAWordCostsNoLabel(t *testing.T) {
	app := &echoing{}
	recorder := trace.NewRecorder(t.TempDir(), app)
	require.NoError(t, recorder.StartTrace(t.Context()))
	for _, label := range []string{"New password", "Password"} {
		app.replay = api.Replay{Step: &api.Step{Fill: &api.Fill{Locator: api.Locator{Label: label}, Secret: true}}}
		fill := api.Step{Fill: &api.Fill{Locator: api.Locator{Ref: "@e1"}, Value: "password", Secret: true}}
		require.NoError(t, recorder.Perform(t.Context(), api.Batch{Steps: []api.Step{fill}}, nil))
	}
	entries := stop(t, recorder)
	require.Len(t, entries, 2)
	for _, entry := range entries {
		assert.NotNil(t, entry.Outcome.Replay.Step)
	}
}

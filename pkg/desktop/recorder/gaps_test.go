package recorder

import (
	"context"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

type deadScreen struct{ desktop.Screen }

func (deadScreen) Capture(context.Context, *api.Rect) (desktop.Frame, error) {
	return desktop.Frame{}, errors.New("no X server")
}

func warningsOfFinish(t *testing.T, r *Recorder) (warnings string) {
	t.Helper()
	ctx := api.WithReporter(t.Context(), func(event api.Event) { warnings += event.Message + "\n" })
	require.NoError(t, r.Finish(ctx, api.MP4, io.Discard))
	return warnings
}

func TestAVideoThatEndsBeforeItsStopSaysWhy(t *testing.T) {
	testkit.Needs(t, "ffmpeg")
	started := func(limit time.Duration) (*Recorder, string) {
		dir := t.TempDir()
		r := New(&changingScreen{}, dir)
		require.NoError(t, r.Start(t.Context(), limit))
		return r, dir
	}

	whole, _ := started(time.Hour)
	assert.Empty(t, warningsOfFinish(t, whole))

	forgotten, _ := started(time.Millisecond)
	testkit.Eventually(t, "the recording has ended", func() bool { return !forgotten.Recording() })
	assert.Contains(t, warningsOfFinish(t, forgotten), "time limit")

	first, dir := started(time.Hour)
	require.NoError(t, first.Close())
	next := New(deadScreen{}, dir)
	next.Resume()
	assert.Contains(t, warningsOfFinish(t, next), "no X server")
}

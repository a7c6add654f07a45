package desktop_test

import (
	"bytes"
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func closedPipe() io.Writer {
	reader, writer := io.Pipe()
	reader.Close()
	return writer
}

func TestATimedRecordingIsExclusiveAndLetsInputThrough(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		var video bytes.Buffer
		timed := background(func() error { return r.Record(t.Context(), 3100*time.Millisecond, api.QuickTime, &video) })
		assert.True(t, r.Recording())
		require.NoError(t, r.do(clickAt(1, 1)))
		fails(t, r.StartRecording(t.Context()), api.Failed, "another command is recording")
		fails(t, r.StopRecording(t.Context(), api.MP4, io.Discard), api.Failed, "another command is recording")
		require.NoError(t, <-timed)
		assert.Equal(t, 3100*time.Millisecond, r.elapsed())
		assert.Equal(t, "mov", video.String())
	})
}

func TestATimedRecordingThatFailsLeavesNothing(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		var video bytes.Buffer
		fails(t, r.Record(t.Context(), time.Hour, api.MP4, &video), api.Usage, "length of a recording")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.Error(t, r.Record(ctx, time.Minute, api.MP4, &video))
		assert.False(t, r.recorder.kept)

		require.ErrorIs(t, r.Record(t.Context(), time.Second, api.MP4, closedPipe()), io.ErrClosedPipe)
		assert.False(t, r.recorder.kept)

		time.AfterFunc(2*time.Second, func() { r.with(func() { r.recorder.rolling = false }) })
		fails(t, r.Record(t.Context(), time.Minute, api.MP4, &video), api.Failed, "ended by itself after 2s")
		assert.False(t, r.recorder.kept)
		assert.Empty(t, video.String())
	})
}

func TestAStartedRecordingSurvivesAFailedStopAndAnotherRecord(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		var video bytes.Buffer
		require.NoError(t, r.StartRecording(t.Context()))
		fails(t, r.Record(t.Context(), time.Second, api.MP4, &video), api.Failed, "already being recorded")
		require.Error(t, r.StopRecording(t.Context(), api.MP4, closedPipe()))
		assert.True(t, r.recorder.kept)
		require.NoError(t, r.StopRecording(t.Context(), api.MP4, &video))
		assert.Equal(t, "mp4", video.String())
	})
}

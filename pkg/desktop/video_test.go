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

func into(container api.Container, video io.Writer) api.VideoOutput {
	return api.VideoOutput{Container: container, Writer: video, Commit: func() error { return nil }}
}

func TestATimedRecordingIsExclusiveAndLetsInputThrough(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		var video bytes.Buffer
		timed := background(func() error { return r.Record(t.Context(), 3100*time.Millisecond, into(api.QuickTime, &video)) })
		assert.True(t, r.Recording())
		require.NoError(t, r.do(clickAt(1, 1)))
		fails(t, r.StartRecording(t.Context()), api.Failed, "another command is recording")
		fails(t, r.StopRecording(t.Context(), into(api.MP4, io.Discard)), api.Failed, "another command is recording")
		require.NoError(t, <-timed)
		assert.Equal(t, 3100*time.Millisecond, r.elapsed())
		assert.Equal(t, "mov", video.String())
	})
}

func TestATimedRecordingIsDroppedOnlyByACallerThatLeavesEarly(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		var video bytes.Buffer
		fails(t, r.Record(t.Context(), time.Hour, into(api.MP4, &video)), api.Usage, "length of a recording")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.Error(t, r.Record(ctx, time.Minute, into(api.MP4, &video)))
		assert.False(t, r.recorder.kept)

		require.ErrorIs(t, r.Record(t.Context(), time.Second, into(api.MP4, closedPipe())), io.ErrClosedPipe)
		assert.True(t, r.recorder.kept)

		stopping, stop := context.WithTimeoutCause(t.Context(), time.Second, api.ErrNotRunning("vm", api.Stopped))
		defer stop()
		require.Error(t, r.Record(stopping, time.Minute, into(api.MP4, &video)))
		assert.True(t, r.recorder.kept)
		require.NoError(t, r.StopRecording(t.Context(), into(api.MP4, io.Discard)))

		time.AfterFunc(2*time.Second, func() { r.with(func() { r.recorder.rolling = false }) })
		fails(t, r.Record(t.Context(), time.Minute, into(api.MP4, &video)), api.Failed, "ended by itself after 2s")
		assert.True(t, r.recorder.kept)
		assert.Empty(t, video.String())
	})
}

func TestAStartedRecordingSurvivesAFailedStopAndAnotherRecord(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		var video bytes.Buffer
		require.NoError(t, r.StartRecording(t.Context()))
		fails(t, r.Record(t.Context(), time.Second, into(api.MP4, &video)), api.Failed, "already being recorded")
		require.Error(t, r.StopRecording(t.Context(), into(api.MP4, closedPipe())))
		unsaved := api.VideoOutput{Container: api.MP4, Writer: io.Discard, Commit: func() error { return assert.AnError }}
		require.ErrorIs(t, r.StopRecording(t.Context(), unsaved), assert.AnError)
		assert.True(t, r.recorder.kept)
		require.NoError(t, r.StopRecording(t.Context(), into(api.MP4, &video)))
		assert.False(t, r.recorder.kept)
		assert.Equal(t, "mp4", video.String())
	})
}

package recorder

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// changingScreen is red at its first capture, and then blue and larger.
type changingScreen struct {
	desktop.Screen
	captures int
}

func (s *changingScreen) Capture(context.Context, *api.Rect) (desktop.Frame, error) {
	img, fill := image.NewRGBA(image.Rect(0, 0, 65, 49)), color.RGBA{R: 255, A: 255}
	if s.captures++; s.captures > 1 {
		img, fill = image.NewRGBA(image.Rect(0, 0, 130, 98)), color.RGBA{B: 255, A: 255}
	}
	draw.Draw(img, img.Rect, image.NewUniform(fill), image.Point{}, draw.Src)
	return desktop.Frame{Image: img}, nil
}

func TestAVideoShowsTheScreenAndCanBeFetchedAgainAfterAFailedWrite(t *testing.T) {
	testkit.Needs(t, "ffmpeg")
	dir := t.TempDir()
	recorder := New(&changingScreen{}, dir)
	require.NoError(t, recorder.Start(t.Context(), api.MaxRecording))
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	require.Error(t, recorder.Finish(t.Context(), api.MP4, full))

	var video bytes.Buffer
	require.NoError(t, recorder.Finish(t.Context(), api.MP4, &video))

	assert.Less(t, bytes.Index(video.Bytes(), []byte("moov")), bytes.Index(video.Bytes(), []byte("mdat")))
	require.NoError(t, recorder.Discard(t.Context()))
	left, _ := os.ReadDir(dir)
	assert.Empty(t, left)
	require.ErrorContains(t, recorder.Finish(t.Context(), api.MP4, &video), "not being recorded")
	decode := exec.Command("ffmpeg", "-v", "error", "-i", "-", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
	decode.Stdin = &video
	frames := []byte(testkit.Run(t, decode).OK(t).Stdout)
	const frameBytes, middle = 66 * 50 * 3, (25*66 + 33) * 3 // padded to even sizes
	require.Zero(t, len(frames)%frameBytes)
	assert.InDeltaSlice(t, []byte{255, 0, 0}, frames[middle:][:3], 8)
	assert.InDeltaSlice(t, []byte{0, 0, 255}, frames[len(frames)-frameBytes+middle:][:3], 8)
}

func TestARecordingPastItsLimitIsKeptAndNotResumed(t *testing.T) {
	testkit.Needs(t, "ffmpeg")
	dir := t.TempDir()
	first := New(&changingScreen{}, dir)
	require.NoError(t, first.Start(t.Context(), time.Millisecond))
	testkit.Eventually(t, "the recording has ended", func() bool { return !first.Recording() })
	require.ErrorContains(t, first.Start(t.Context(), time.Hour), "not been fetched")

	screen := &changingScreen{}
	next := New(screen, dir)
	next.Resume()
	var video bytes.Buffer
	require.NoError(t, next.Finish(t.Context(), api.MP4, &video))

	assert.Contains(t, video.String(), "avcC")
	assert.Zero(t, screen.captures)
}

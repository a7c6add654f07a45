package recorder

import (
	"bytes"
	"image"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/mp4"
)

func TestAVideoOfAStillScreenEndsAtItsLastFrame(t *testing.T) {
	testkit.Needs(t, "ffmpeg")
	for _, last := range []int64{1, 30, 37, 250} {
		r, still := New(nil, t.TempDir()), image.NewRGBA(image.Rect(0, 0, 64, 48))
		p := newPart(nil, plan{Size: api.Size{Width: 64, Height: 48}})
		require.NoError(t, p.begin(r.streamFile, still))
		require.NoError(t, p.add(still, last, true))
		require.NoError(t, p.encoder.finish())

		var video bytes.Buffer
		require.NoError(t, r.Finish(t.Context(), api.MP4, &video))
		movie, err := mp4.Describe(io.NewSectionReader(bytes.NewReader(video.Bytes()), 0, int64(video.Len())))
		require.NoError(t, err)
		assert.EqualValues(t, last+1, movie.Frames)
	}
}

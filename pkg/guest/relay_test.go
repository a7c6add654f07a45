package guest

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const startMark = "\x011\x02"

func TestTheRelaysMarkIsRemovedWhereverTheStreamIsCut(t *testing.T) {
	for size := 1; size < 100; size++ {
		var out bytes.Buffer
		r := newRelay(false, &out, nil)
		mark := string(r.stdout.mark)
		own := "a" + mark[:1] + mark[:5] + "b" + mark[:len(mark)-1]
		for chunk := range slices.Chunk([]byte("chatter"+startMark+own+mark+"late"), size) {
			_, err := r.stdout.Write(chunk)
			require.NoError(t, err)
		}
		require.NoError(t, r.flush())
		require.Equal(t, own+"late", out.String(), size)
		require.EqualValues(t, 1, r.marks.Load())
	}
}

func TestOutputThatEndsLikeTheStartOfAMarkIsNotHeldForGood(t *testing.T) {
	received, out := io.Pipe()
	r := newRelay(false, out, nil)
	_, err := io.WriteString(r.stdout, startMark+string(r.stdout.mark[:1]))
	require.NoError(t, err)
	got := make([]byte, 1)
	_, err = io.ReadFull(received, got)
	require.NoError(t, err)
	assert.Equal(t, r.stdout.mark[:1], got)

	_, err = r.stdout.Write(r.stdout.mark[1:])
	assert.ErrorContains(t, err, "stray bytes", "it was the mark after all")
}

func TestASlowReaderDoesNotHoldUpOutputThatFollowsTheMark(t *testing.T) {
	var out bytes.Buffer
	r := newRelay(false, &out, nil)
	for _, data := range []string{startMark + "own" + string(r.stdout.mark) + "a", "b"} {
		_, err := io.WriteString(r.stdout, data)
		require.NoError(t, err)
	}
	require.Equal(t, "own", out.String(), "a write could block until the session is closed")

	_, err := r.stdout.Write(make([]byte, maxLate))
	require.NoError(t, err)
	require.Equal(t, len("ownab")+maxLate, out.Len(), "the memory is bounded")
}

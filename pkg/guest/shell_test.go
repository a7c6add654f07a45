package guest

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAForwardedReplyThatIsCutOffDoesNotLookWhole(t *testing.T) {
	g, conn := connectedGuest(t)
	request, unsent := io.Pipe()
	defer unsent.Close()
	reply, out := io.Pipe()
	go func() { out.CloseWithError(conn.Forward(t.Context(), 22, request, out)) }()
	var greeting strings.Builder
	_, err := io.CopyN(&greeting, reply, 4)
	require.NoError(t, err)
	require.Equal(t, "SSH-", greeting.String())

	g.Crash()

	_, err = io.ReadAll(reply)
	require.ErrorIs(t, err, ErrLost)
}

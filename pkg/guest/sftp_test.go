package guest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSFTPWorksAfterALoginScriptsGreeting(t *testing.T) {
	g, conn := connectedGuest(t)
	g.WriteFile("~/.zshenv", "echo Welcome\n")

	_, info, err := conn.Stat(t.Context(), "~/.zshenv")

	require.NoError(t, err)
	assert.EqualValues(t, len("echo Welcome\n"), info.Size())
}

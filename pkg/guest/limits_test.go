package guest

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

func connectedGuest(t *testing.T) (*standin.Guest, *Conn) {
	t.Helper()
	g := standin.New(t, standin.Options{NoTartRemote: true}).Boot("x")
	endpoint := Direct(g.ExposeSSH(), "admin", "admin")
	conn := New(Config{Password: "admin", Connect: func(context.Context) (Endpoint, error) { return endpoint, nil }})
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.Await(t.Context()))
	return g, conn
}

func TestWhatGoesToAGuestAndComesBackIsBounded(t *testing.T) {
	g, conn := connectedGuest(t)

	t.Run("a command may reach its limit, and not pass it", func(t *testing.T) {
		var out bytes.Buffer
		word := strings.Repeat("x", MaxCommand-len("echo "))
		_, err := conn.Exec(t.Context(), api.Command{Line: "echo " + word}, api.Stdio{Out: &out})
		require.NoError(t, err)
		assert.Equal(t, len(word)+1, out.Len())
		for line, why := range map[string]string{"echo x" + word: "the limit is 122880", "echo \x00": "NUL"} {
			_, err = conn.Exec(t.Context(), api.Command{Line: line}, api.Stdio{})
			require.ErrorContains(t, err, why)
			assert.True(t, api.Usage.Is(err))
		}
	})

	t.Run("an endless reply is refused, and its script is killed", func(t *testing.T) {
		_, err := conn.Run(t.Context(), Script{Text: "exec yes endless"})
		require.ErrorContains(t, err, "longer than the limit of 4194304 bytes")
		testkit.Eventually(t, "the script has ended", func() bool { return len(g.Find("yes endless")) == 0 })
	})

	t.Run("a long complaint is cut", func(t *testing.T) {
		output, err := conn.Run(t.Context(), Script{Text: "yes | head -c 1000000 >&2"})
		require.NoError(t, err)
		assert.Len(t, output.Stderr, 64<<10)
	})

	t.Run("a login script that floods is refused", func(t *testing.T) {
		g.WriteFile("~/.zshenv", "yes | head -c 5000000\n")
		_, err := conn.Run(t.Context(), Script{Text: "true"})
		require.ErrorContains(t, err, "longer than the limit")
	})
}

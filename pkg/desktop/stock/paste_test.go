package stock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

func TestASlowAppPastesTheTextAndNotWhatTheClipboardHeld(t *testing.T) {
	t.Parallel()
	g, conn := connectTo(t, standin.Options{Cliclick: true, PasteDelay: 3 * time.Second})
	d := New(conn)
	require.NoError(t, d.WriteClipboard(t.Context(), "mine"))

	require.NoError(t, d.Type(t.Context(), api.Typing{Text: "hunter2", Paste: true, Secret: true}))

	assert.Equal(t, "hunter2", g.Text())
	assert.Equal(t, "mine", g.Desktop().Clipboard)
}

func TestCapsLockChangesNoText(t *testing.T) {
	t.Parallel()
	g, conn := connectTo(t, standin.Options{Cliclick: true, CapsLock: true})

	require.NoError(t, New(conn).Type(t.Context(), api.Typing{Text: "lower UPPER"}))

	assert.Equal(t, "lower UPPER", g.Text())
}

func TestAPasteThatLostItsConnectionDoesNotUndoALaterCopy(t *testing.T) {
	t.Parallel()
	g, conn := connect(t)
	d, pasted := New(conn), make(chan error)
	go func() { pasted <- d.Type(t.Context(), api.Typing{Text: "pasted", Paste: true}) }()
	testkit.Eventually(t, "the app has pasted", func() bool { return len(g.Events(spec.Paste)) > 0 })
	conn.Close()
	<-pasted

	require.NoError(t, d.WriteClipboard(t.Context(), "later"))

	g.Run("while [ -e /tmp/tart-remote-input ]; do sleep 0.1; done").OK(t)
	assert.Equal(t, "later", g.Desktop().Clipboard)
}

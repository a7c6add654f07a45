package stock

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tcc"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

// connect boots a stand-in guest, and reaches its sshd through a port on loopback.
func connect(t *testing.T) (*standin.Guest, *guest.Conn) {
	t.Helper()
	return connectTo(t, standin.Options{Cliclick: true})
}

func connectTo(t *testing.T, options standin.Options) (*standin.Guest, *guest.Conn) {
	t.Helper()
	options.NoTartRemote = true
	g := standin.New(t, options).Boot("x")
	endpoint := guest.Direct(g.ExposeSSH(), "admin", "admin")
	conn := guest.New(guest.Config{Password: "admin", Connect: func(context.Context) (guest.Endpoint, error) { return endpoint, nil }})
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.Await(t.Context()))
	return g, conn
}

// hold starts a long chord, and returns once its modifier is down.
func hold(t *testing.T, g *standin.Guest, d *Driver) (result func() error) {
	t.Helper()
	strokes, done := parsed(t, "kd:cmd w:60000 t:q ku:cmd"), make(chan error, 1)
	go func() { done <- d.Press(t.Context(), strokes) }()
	testkit.Eventually(t, "cmd is down", func() bool { return slices.Contains(g.Held(), "cmd") })
	return func() error { return <-done }
}

func TestNothingStaysDownWhateverIsKilledInTheGuest(t *testing.T) {
	t.Parallel()
	g, conn := connect(t)
	d := New(conn)

	result := hold(t, g, d)
	g.Run("pkill -KILL -x cliclick").OK(t)
	require.Error(t, result())
	assert.Empty(t, g.Held(), "after the tool was killed")

	result = hold(t, g, d)
	g.Signal("/bin/sh -c", syscall.SIGKILL)
	g.Run("pkill -KILL -x cliclick; :").OK(t)
	require.Error(t, result())
	assert.Empty(t, g.Held(), "after the script was killed too")

	result = hold(t, g, d)
	conn.Close()
	require.ErrorIs(t, result(), guest.ErrLost)
	testkit.Eventually(t, "cmd is up after the connection broke", func() bool { return len(g.Held()) == 0 })

	g.Run("/opt/homebrew/bin/cliclick kd:alt dd:300,300 w:1").OK(t)
	require.Len(t, g.Held(), 2)
	require.NoError(t, d.Prove(t.Context(), api.AbilityKeys))
	assert.Empty(t, g.Held(), "after another driver crashed")
	assert.False(t, slices.ContainsFunc(g.Events(), func(e standin.Event) bool { return e.Key == "q" }))
}

func TestAPasteGivesBackAllThatTheClipboardHeldEvenWhenCutShort(t *testing.T) {
	t.Parallel()
	g, conn := connect(t)
	_, err := conn.Run(t.Context(), osascript(pasteboardJS, bytes.NewBufferString(`[{"public.png":"AP8A"},{"public.file-url":"eA=="}]`), "restore"))
	require.NoError(t, err)
	before := g.Desktop().Pasteboard
	require.Len(t, before, 2)
	g.Run("defaults write com.apple.HIToolbox AppleCurrentKeyboardLayoutInputSourceID com.apple.keylayout.German").OK(t)

	ctx, cancel := context.WithCancel(t.Context())
	var typing sync.WaitGroup
	typing.Go(func() {
		assert.ErrorIs(t, New(conn).Type(ctx, api.Typing{Text: "^a\n1\n2\n3\n4\n5\n6\n7"}), context.Canceled)
	})
	testkit.Eventually(t, "the app has pasted", func() bool { return len(g.Events(spec.Paste)) > 0 })
	cancel()
	typing.Wait()
	assert.Regexp(t, `^\^a[\n1-6]*$`, g.Text())
	assert.Equal(t, before, g.Desktop().Pasteboard)
}

func TestAGrantCountsThoughThePreflightDeniesIt(t *testing.T) {
	t.Parallel()
	g, conn := connectTo(t, standin.Options{MacOS: 15, PreflightDenies: true})
	d := New(conn)
	_, err := d.Capture(t.Context(), nil)
	require.NoError(t, err)

	g.RunAsRoot(`sqlite3 '` + tcc.SystemDB + `' 'DELETE FROM access'`).OK(t)
	_, err = d.Capture(t.Context(), nil)
	assert.ErrorContains(t, err, "has not granted Screen Recording")
}

func TestAChangeOfResolutionIsNoticed(t *testing.T) {
	t.Parallel()
	_, conn := connect(t)
	d, ctx := New(conn), t.Context()
	large, small := api.Size{Width: 1600, Height: 900}, api.Size{Width: 800, Height: 600}
	require.NoError(t, Resize(ctx, conn, large))
	size, err := d.Size(ctx)
	require.NoError(t, err)
	require.Equal(t, large, size)

	require.NoError(t, Resize(ctx, conn, small))
	require.ErrorContains(t, d.Move(ctx, api.Point{X: 1000, Y: 100}), "changed to 800x600")
	require.NoError(t, Resize(ctx, conn, large))
	frame, err := d.Capture(ctx, nil)
	require.NoError(t, err)
	assert.Equal(t, large, frame.Screen)
	assert.ErrorContains(t, Resize(ctx, conn, api.Size{Width: 999, Height: 999}), "offers only 800x600")
}

type discarded struct{ io.WriteCloser }

func (discarded) Write(p []byte) (int, error) { return len(p), nil }

func TestASlowRecorderIsAwaitedAndADeafOneInterrupted(t *testing.T) {
	t.Parallel()
	g, conn := connectTo(t, standin.Options{RecordDelay: 2 * warmUp})
	recording, err := startRecording(t.Context(), conn, time.Hour)
	require.NoError(t, err)
	select {
	case <-recording.prompted:
	default:
		require.Fail(t, "it returned before screencapture was recording")
	}
	assert.Empty(t, recording.outputSuffix(), "the prompt explains no failure")

	recording.process.Stdin = discarded{recording.process.Stdin}
	require.NoError(t, recording.stop(t.Context()))
	assert.Contains(t, g.ReadFile("/private"+movieFile), "moov")
}

func TestAForgottenRecordingEndsAtItsLimitAndCanBeFetched(t *testing.T) {
	t.Parallel()
	g, conn := connect(t)
	r := New(conn).Recorder(t.TempDir())
	require.NoError(t, r.Start(t.Context(), 2*time.Second))
	require.True(t, r.Recording())
	testkit.Eventually(t, "the recording has ended", func() bool { return !r.Recording() })
	assert.Empty(t, g.Find("screencapture"))

	var warning string
	var video bytes.Buffer
	require.NoError(t, r.Finish(api.WithReporter(t.Context(), func(e api.Event) { warning = e.Message }), api.MP4, &video))
	assert.Contains(t, warning, "limit of 2s")
	assert.Contains(t, video.String(), "avcC")
	require.NoError(t, r.Discard(t.Context()))
	assert.False(t, g.Exists(movieDir))
}

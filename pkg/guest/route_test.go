package guest

import (
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/backend"
)

func TestEndCutsOffALoginUnderWayAndAllowsNoOther(t *testing.T) {
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer mute.Close()
	located := 0
	conn := New(Config{Locate: func(context.Context) (backend.Endpoint, error) {
		located++
		return backend.Endpoint{Address: mute.Addr().String()}, nil
	}})
	result := make(chan error)
	go func() { _, err := conn.System(t.Context()); result <- err }()
	accepted, err := mute.Accept()
	require.NoError(t, err)
	defer accepted.Close()

	conn.End()

	assert.NotContains(t, (<-result).Error(), "no answer")
	_, _ = io.Copy(io.Discard, accepted) // until it is closed
	_, err = conn.System(t.Context())
	require.ErrorIs(t, err, ErrLost)
	assert.Equal(t, 1, located)
}

func TestAskpassEndsWhenNobodyIsLeftToGiveThePassword(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "askpass"), []byte(askpassScript), 0o600))
	require.NoError(t, unix.Mkfifo(filepath.Join(dir, "password"), 0o600))

	assert.Empty(t, testkit.Run(t, exec.Command("sh", filepath.Join(dir, "askpass"))).OK(t).Stdout)
}

package sshclient

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"tart-remote/internal/testkit"
)

func TestAskpassEndsWhenNobodyIsLeftToGiveThePassword(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "askpass"), []byte(askpassScript), 0o600))
	require.NoError(t, unix.Mkfifo(filepath.Join(dir, "password"), 0o600))

	result := testkit.Run(t, exec.Command("sh", filepath.Join(dir, "askpass"), "admin's password:"))

	assert.Empty(t, result.Stdout)
	assert.Equal(t, 1, result.Code)
}

package desktop_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit/native"
)

func TestATraceThatHasMovedWithItsPictureIsATest(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, dir := desktop.Attach(t), t.TempDir()
	project, moved, link := filepath.Join(dir, "a/project"), filepath.Join(dir, "moved"), filepath.Join(dir, "link")
	require.NoError(t, os.MkdirAll(filepath.Join(project, "tests"), 0o700))
	require.NoError(t, os.Symlink(filepath.Join(project, "tests"), link))
	picture := filepath.Join(project, "pictures/corner.png")
	vm.Run("screenshot", picture, "--region", "0,0,50,50").OK(t)

	vm.Run("trace", "start").OK(t)
	vm.Run("guest", "echo ran >>runs").OK(t)
	vm.Run("expect", "--image", picture, "--region", "0,0,50,50").OK(t)
	vm.Run("trace", "stop", link).OK(t)

	require.NoError(t, os.Rename(project, moved))
	require.NoError(t, os.Rename(filepath.Join(moved, "tests/replay.txt"), filepath.Join(moved, "tests/replay.steps")))
	vm.Run("test", filepath.Join(moved, "tests")).Exits(t, 0, "[1/1] passed")
	assert.Equal(t, "ran\nran\n", desktop.Run("cat runs").Stdout)
}

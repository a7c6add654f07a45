package desktop_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

func TestTraceStop(t *testing.T) {
	t.Parallel()
	attached := native.New(t, native.Options{Width: 320, Height: 240}).Attach(t, "--owner", "ann")
	run := func(name string, test func(t *testing.T, vm testkit.VM, dir string)) {
		t.Run(name, func(t *testing.T) {
			vm := attached.In(t)
			t.Cleanup(func() { vm.Run("--owner", "ann", "trace", "stop", t.TempDir()) })
			vm.Run("--owner", "ann", "trace", "start").OK(t)
			vm.Run("--owner", "ann", "move", "11", "12").OK(t)
			test(t, vm, t.TempDir())
		})
	}
	script := func(t *testing.T, dir string) string {
		t.Helper()
		saved, err := os.ReadFile(filepath.Join(dir, "replay.txt"))
		require.NoError(t, err)
		return string(saved)
	}

	run("--force replaces files and does not override the owner", func(t *testing.T, vm testkit.VM, dir string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "replay.txt"), []byte("edited"), 0o600))
		vm.Run("--owner", "bob", "trace", "stop", "--force", dir).Exits(t, 4, "belongs to ann", "--owner")
		assert.Equal(t, "edited", script(t, dir))
		vm.Run("--owner", "ann", "trace", "stop", "--force", dir).OK(t)
		assert.Contains(t, script(t, dir), "move 11 12")
	})

	run("a full disk keeps the trace", func(t *testing.T, vm testkit.VM, dir string) {
		require.NoError(t, os.Symlink("/dev/full", filepath.Join(dir, "trace.html")))
		vm.Run("--owner", "ann", "trace", "stop", "--force", dir).Exits(t, 1, "no space left", "still running")
		require.NoError(t, os.Remove(filepath.Join(dir, "trace.html")))
		vm.Run("--owner", "ann", "trace", "stop", "--force", dir).OK(t)
		assert.Contains(t, script(t, dir), "move 11 12")
	})

	run("a step that comes as the files are saved is kept for the next stop", func(t *testing.T, vm testkit.VM, dir string) {
		// The page is larger than this pipe, so its writer waits until it is read.
		path := filepath.Join(dir, "trace.html")
		require.NoError(t, syscall.Mkfifo(path, 0o600))
		vm.Run("--owner", "ann", "exec", "--", "true", strings.Repeat("x", 100<<10)).OK(t)
		stop := vm.Start("--owner", "ann", "trace", "stop", "--force", dir)
		page, err := os.Open(path)
		require.NoError(t, err)
		defer page.Close()
		_, err = page.Read(make([]byte, 1))
		require.NoError(t, err)
		vm.Run("--owner", "ann", "move", "21", "22").OK(t)
		_, err = io.Copy(io.Discard, page)
		require.NoError(t, err)
		stop.Wait().Exits(t, 0, "trace stop")

		vm.Run("--owner", "ann", "move", "31", "32").OK(t)
		vm.Run("--owner", "ann", "trace", "start").Exits(t, 1, "trace stop")
		rest := t.TempDir()
		vm.Run("--owner", "ann", "trace", "stop", rest).OK(t)
		assert.Contains(t, script(t, rest), "move 21 22")
		assert.NotRegexp(t, "move 11 12|move 31 32", script(t, rest))
	})
}

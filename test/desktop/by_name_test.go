package desktop_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

// TEST_REPLAYS sets how often the trace is replayed.
func TestAScriptSavesAFileByNamesAndItsTraceReplaysOnANewDesktop(t *testing.T) {
	t.Parallel()
	replays, err := strconv.Atoi(cmp.Or(os.Getenv("TEST_REPLAYS"), "1"))
	require.NoError(t, err)
	desktop := native.New(t, native.Options{})
	vm, dir := desktop.Attach(t), t.TempDir()
	saves := func(desktop *native.Machine, vm testkit.VM, script string) {
		require.NoFileExists(vm.T, desktop.Path("/tmp/greeting.txt"))
		vm.Run("do", script).OK(vm.T)
		assert.Equal(vm.T, testkit.Greeting, desktop.ReadFile("/tmp/greeting.txt"))
	}

	vm.Run("trace", "start").OK(t)
	saves(desktop, vm, "testdata/save-by-name.txt")
	assert.Contains(t, vm.Run("text").OK(t).Stdout, "\n"+testkit.Greeting+"\n")
	assert.Regexp(t, `^@e\d+ window "/tmp/greeting.txt - Mousepad"`, vm.Run("elements", "--windows").OK(t).Stdout)
	ref := vm.Run("elements", "search").OK(t).Line()
	require.Regexp(t, `^@e\d+ menu "Search" \d+,\d+$`, ref)
	vm.Run("click", strings.Fields(ref)[0]).OK(t)
	vm.Run("wait", "--text", "Find and Replace", "--timeout", "1m").OK(t)
	vm.Run("trace", "stop", dir).OK(t)

	replay := filepath.Join(dir, "replay.txt")
	script, err := os.ReadFile(replay)
	require.NoError(t, err)
	assert.Contains(t, string(script), "\nclick --text Search --role menu\n")
	assert.NotRegexp(t, `click [\d@]`, string(script))
	for n := range replays {
		t.Run("replay "+strconv.Itoa(n+1), func(t *testing.T) {
			desktop := native.New(t, native.Options{})
			saves(desktop, desktop.Attach(t), replay)
		})
	}
}

package linux_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TEST_REPLAYS sets how often the trace is replayed.
func TestAScriptSavesAFileByNamesAndItsTraceReplaysFromASnapshot(t *testing.T) {
	replays, err := strconv.Atoi(cmp.Or(os.Getenv("TEST_REPLAYS"), "1"))
	require.NoError(t, err)
	guest, dir := sharedVM(t), t.TempDir()
	guest.Run("snapshot", "save", "before-script").OK(t)
	t.Cleanup(func() {
		guest.Run("snapshot", "restore", "before-script").OK(t)
		guest.Run("snapshot", "delete", "before-script").OK(t)
	})
	saves := func(t *testing.T, script string) {
		guest.In(t).Shell("test ! -e /tmp/greeting.txt")
		guest.In(t).Run("do", script).OK(t)
		assert.Equal(t, "Grüße 日本語 😀", guest.In(t).Shell("cat /tmp/greeting.txt"))
	}

	guest.Run("trace", "start").OK(t)
	saves(t, "testdata/save-by-name.txt")
	assert.Contains(t, guest.Run("text").OK(t).Stdout, "\nGrüße 日本語 😀\n")
	assert.Regexp(t, `^@e\d+ window "/tmp/greeting.txt - Mousepad"`, guest.Run("elements", "--windows").OK(t).Stdout)
	ref := guest.Run("elements", "search").OK(t).Line()
	require.Regexp(t, `^@e\d+ menu "Search" \d+,\d+$`, ref)
	guest.Run("click", strings.Fields(ref)[0]).OK(t)
	guest.Run("wait", "--text", "Find and Replace", "--timeout", "1m").OK(t)
	guest.Run("trace", "stop", dir).OK(t)

	replay := filepath.Join(dir, "replay.txt")
	script, err := os.ReadFile(replay)
	require.NoError(t, err)
	assert.Contains(t, string(script), "\nclick --text Search\n")
	assert.NotRegexp(t, `click [\d@]`, string(script))
	for n := range replays {
		t.Run("replay "+strconv.Itoa(n+1), func(t *testing.T) {
			guest.In(t).Run("snapshot", "restore", "before-script").OK(t)
			saves(t, replay)
		})
	}
}

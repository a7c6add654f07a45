package firmware_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

func TestWhatTheFirstReleaseMadeOpensUnderThisBuild(t *testing.T) {
	t.Parallel()
	guest := testkit.NewVM(t, "pc")
	released := func(args ...string) {
		t.Helper()
		cmd := guest.Command(args...)
		cmd.Path = testkit.Released(t)
		testkit.Run(t, cmd).OK(t)
	}
	released("vm-up", "--cpu", "1", "--memory", "256", "--display", "800x600", "--iso", biosISO(t), "--boot", "bios")
	released("wait", "--text", "Installer ready", "--timeout", "4m")
	released("trace", "start")
	released("type", start)
	released("snapshot", "save", "halfway")
	qemu := guest.Processes("qemu-system")

	enter(guest, rest)

	assert.Equal(t, qemu, guest.Processes("qemu-system"))
	trace := t.TempDir()
	guest.Run("trace", "stop", trace).OK(t)
	script, err := os.ReadFile(filepath.Join(trace, "replay.txt"))
	require.NoError(t, err)
	assert.Regexp(t, `(?s)\ntype `+start+`\n.*type .*Text accepted`, string(script))

	guest.Run("vm-down", "--force").OK(t)
	guest.Run("snapshot", "restore", "halfway").OK(t)
	enter(guest, rest)
	guest.Run("vm-gc").OK(t)
	assertNothingLeft(guest)
}

package linux_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
)

// test/faults does this at random moments, on the stand-in Mac, which has no QEMU.

func TestASupervisorKilledAmidConsoleInputDoublesNoneAndLeavesNoKeyDown(t *testing.T) {
	guest := sharedVM(t)
	typescript := guest.Witness().OpenTypescript()
	caller := guest.Start("key", "--driver", "console", "t:cut, kd:shift w:50000 t:x ku:shift")
	guest.Witness().AwaitFile(typescript, "cut,")
	testkit.Eventually(t, "Shift is down", func() bool { return guest.Witness().KeysDown() == 1 })

	testkit.KillOnly(t, guest.Supervisors())
	caller.Wait().Exits(t, 1, "error: ")

	guest.Run("type", "next.").OK(t)
	guest.Witness().AwaitFile(typescript, "cut,next.")
	assert.Zero(t, guest.Witness().KeysDown())
	assert.Len(t, guest.Supervisors(), 1)
}

func TestQEMUKilledInASaveLosesNoSyncedFileAndLeavesNoHalfSnapshot(t *testing.T) {
	guest := sharedVM(t)
	guest.Shell("echo synced >before-the-kill; sync")
	command := guest.Start("guest", "echo begun; sleep 86400")
	testkit.Eventually(t, "the command has begun", func() bool { return command.Stdout() != "" })
	traces := func() []string {
		record, _ := filepath.Glob(filepath.Join(guest.State, "snapshots", "torn"))
		files, _ := filepath.Glob(filepath.Join(guest.State, "qemu", "snapshots", "*torn*"))
		return append(record, files...)
	}

	save := guest.Start("snapshot", "save", "torn")
	testkit.Eventually(t, "the save has begun", func() bool { return len(traces()) > 0 || !save.Running() })
	testkit.KillOnly(t, guest.Processes("qemu-system"))
	command.Wait().Exits(t, 125, "error: ")
	save.Wait().Exits(t, 1, "error: ")

	guest.Run("vm-up").OK(t)
	assert.Equal(t, "synced\n", guest.Shell("cat before-the-kill && rm before-the-kill"))
	assert.Empty(t, traces())
	for _, pids := range [][]string{guest.Processes("qemu-system"), guest.Processes("swtpm"), guest.Supervisors()} {
		assert.Len(t, pids, 1)
	}
}

package linux_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// test/faults does this at random moments, on the stand-in Mac, which has no helper and no QEMU.

func killOnly(t *testing.T, pids []string) {
	t.Helper()
	require.Len(t, pids, 1)
	pid, err := strconv.Atoi(pids[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
}

func supervisorsOf(guest testkit.VM) (pids []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		args, _ := os.ReadFile(file)
		if strings.HasSuffix(string(args), "\x00supervise\x00--state-dir\x00"+guest.State+"\x00--vm\x00"+guest.Name+"\x00") {
			pids = append(pids, filepath.Base(filepath.Dir(file)))
		}
	}
	return pids
}

func TestAKilledHelperOrSupervisorDoublesNoInputAndLeavesNothingBehind(t *testing.T) {
	guest := sharedVM(t)
	typescript, typed := openTypescript(guest), ""
	keysDown := func() int {
		return strings.Count(guest.Shell("xinput query-state keyboard; xinput query-state 'Virtual core XTEST keyboard'"), "=down")
	}
	killHelper := func() { guest.Shell("kill -KILL $(pgrep -f " + helperProcess + ")") }
	killSupervisor := func() { killOnly(t, supervisorsOf(guest)) }
	left := strings.TrimSpace(guest.Shell("sleep 86401 >/dev/null 2>&1 & echo $!"))
	command := guest.Start("guest", "echo begun; sleep 86400; true")
	testkit.Eventually(t, "the command has begun", func() bool { return command.Stdout() != "" })

	for i, fault := range []struct {
		driver string
		kill   func()
	}{{"helper", killHelper}, {"console", killSupervisor}, {"helper", killSupervisor}} {
		caller := guest.Start("key", "--driver", fault.driver, fmt.Sprintf("t:cut%d, kd:shift w:50000 t:x ku:shift", i))
		typed += fmt.Sprintf("cut%d,", i)
		awaitFile(guest, typescript, typed)
		testkit.Eventually(t, "Shift is down", func() bool { return keysDown() == 1 })
		fault.kill()
		caller.Wait().Exits(t, 1, "error: ")

		guest.Run("type", "next.").OK(t)
		typed += "next."
		awaitFile(guest, typescript, typed)
		assert.Zero(t, keysDown(), "fault %d", i)
	}

	command.Wait().Exits(t, 125)
	testkit.Eventually(t, "one helper and what was left on purpose are all that run", func() bool {
		return guest.Shell("pgrep -cf "+helperProcess+"; pgrep -f '^sleep 8640[01]' || :") == "1\n"+left+"\n"
	})
	guest.Shell("kill " + left)
	assert.Len(t, supervisorsOf(guest), 1)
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
	killOnly(t, guest.Processes("qemu-system"))
	command.Wait().Exits(t, 125, "error: ")
	save.Wait().Exits(t, 1, "error: ")

	guest.Run("vm-up").OK(t)
	assert.Equal(t, "synced\n", guest.Shell("cat before-the-kill && rm before-the-kill"))
	assert.Empty(t, traces())
	for _, pids := range [][]string{guest.Processes("qemu-system"), guest.Processes("swtpm"), supervisorsOf(guest)} {
		assert.Len(t, pids, 1)
	}
}

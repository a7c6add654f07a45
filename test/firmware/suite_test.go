package firmware_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// startSuite runs one script many times on two VMs, each with a TPM.
func startSuite(t *testing.T, guest testkit.VM, script string, args ...string) *testkit.Process {
	t.Helper()
	test := filepath.Join(t.TempDir(), "test.steps")
	require.NoError(t, os.WriteFile(test, []byte(script), 0o600))
	return guest.Start(append([]string{"test", "--iso", biosISO(t), "--boot", "bios", "--tpm", "--cpu", "1", "--memory", "256",
		"--jobs", "2", "--ttl", "3s", test}, args...)...)
}

// processesOf lists the command lines of the processes that name the state folder or work in it.
func processesOf(guest testkit.VM) (found []string) {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		args, _ := os.ReadFile(dir + "/cmdline")
		cwd, _ := os.Readlink(dir + "/cwd")
		// QEMU's arguments double the folder's comma.
		if strings.Contains(strings.ReplaceAll(string(args), ",,", ",")+cwd, guest.State+"/") || strings.Contains(string(args), guest.State+"\x00") {
			found = append(found, string(args))
		}
	}
	return found
}

func assertSuiteLeftNothing(guest testkit.VM) {
	guest.T.Helper()
	assert.Empty(guest.T, processesOf(guest))
	for _, folder := range []string{"vms", "snapshots", "qemu/vms", "qemu/snapshots", "run", "locks"} {
		entries, _ := os.ReadDir(filepath.Join(guest.State, folder))
		assert.Empty(guest.T, entries, folder)
	}
}

func TestASuiteResetsItsVMAndTheCopyInPlace(t *testing.T) {
	t.Parallel()
	guest := testkit.NewVM(t, "pc")
	suite := startSuite(t, guest, "key a\n", "--record", "--repeat", "8")

	pids := map[string]bool{}
	testkit.Eventually(t, "the suite has ended", func() bool {
		pidFiles, _ := filepath.Glob(filepath.Join(guest.State, "qemu/vms/*/qemu.pid"))
		for _, file := range pidFiles {
			if pid, _ := os.ReadFile(file); len(pid) > 0 {
				pids[string(pid)] = true
			}
		}
		return !suite.Running()
	})

	suite.Wait().OK(t)
	assert.Len(t, pids, 2, "one QEMU for each VM")
	assertSuiteLeftNothing(guest)
}

// TEST_KILLS sets the number of runs, and TEST_SEED picks their moments.
func TestAKilledSuiteLeavesNothingOnceItsLeaseRunsOut(t *testing.T) {
	t.Parallel()
	// What appears as the VM is made, booted and saved, and as its copy is made.
	moments := []struct {
		pattern string
		count   int
	}{{"vms/*", 1}, {"qemu/vms/*/qemu.pid", 1}, {"snapshots/*", 1}, {"vms/*", 2}, {"qemu/vms/*/qemu.pid", 2}}
	random := rand.New(rand.NewPCG(uint64(testkit.Setting(t, "TEST_SEED", 1)), 15))
	for range testkit.Setting(t, "TEST_KILLS", 2) {
		moment, delay := moments[random.IntN(len(moments))], time.Duration(random.ExpFloat64()*100)*time.Millisecond
		t.Run(fmt.Sprintf("%s after %d of %s", delay, moment.count, strings.ReplaceAll(moment.pattern, "/", " ")), func(t *testing.T) {
			t.Parallel()
			guest := testkit.NewVM(t, "pc")
			suite := startSuite(t, guest, "key a\n", "--repeat", "10000")
			testkit.Eventually(t, "the moment has come", func() bool {
				require.True(t, suite.Running(), suite.Stderr())
				found, _ := filepath.Glob(filepath.Join(guest.State, moment.pattern))
				return len(found) >= moment.count
			})
			time.Sleep(delay)

			suite.Kill()

			testkit.Eventually(t, "the leases have run out", func() bool { return len(processesOf(guest)) == 0 })
			assertSuiteLeftNothing(guest)
		})
	}
}

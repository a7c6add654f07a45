// Package orchard_test uses --host orchard:// on a cluster whose VMs are native desktops.
// docs/orchard.md says how to run it against a real controller.
package orchard_test

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/cluster"
	"tart-remote/pkg/api"
)

func TestMain(m *testing.M) { testkit.RunParallel(m, 4) }

// newCluster makes the test parallel.
func newCluster(t *testing.T, workers ...cluster.Worker) *cluster.Cluster {
	t.Helper()
	t.Parallel()
	return cluster.New(t, cluster.Options{Workers: workers})
}

func oneWorker(slots int) cluster.Worker { return cluster.Worker{Name: "one", Slots: slots} }

// machineOf is another machine, whose VMs have no desktop.
func machineOf(t *testing.T, c *cluster.Cluster, owner string) caller.Caller {
	t.Helper()
	return c.Caller(t).With("TART_OWNER="+owner, "TART_IMAGE="+cluster.BareImage)
}

func statusOf(t *testing.T, machine caller.Caller, flags ...string) (status api.Status) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(machine.Run(append([]string{"vm-status", "--json"}, flags...)...).OK(t).Stdout), &status))
	return status
}

func namesIn(c *cluster.Cluster) (names []string) {
	for _, vm := range c.VMs() {
		names = append(names, vm.Name)
	}
	return names
}

func awaitLog(t *testing.T, process *testkit.Process, text string) {
	t.Helper()
	testkit.Eventually(t, "it logs "+text, func() bool { return strings.Contains(process.Stderr(), text) || !process.Running() })
	require.Contains(t, process.Stderr(), text)
}

// powerOff kills every process of a machine, its supervisors too.
func powerOff(t *testing.T, machine caller.Caller) {
	t.Helper()
	testkit.Eventually(t, "the machine's processes have ended", func() bool {
		processes := machine.Processes()
		for _, process := range processes {
			_ = syscall.Kill(process.PID, syscall.SIGKILL) // it may have just ended
		}
		return len(processes) == 0
	})
}

// restCalls leaves out the notes of use, which go by the clock.
func restCalls(c *cluster.Cluster) []cluster.Request {
	return slices.DeleteFunc(c.Requests(), func(r cluster.Request) bool { return strings.Contains(r.Body, "tart-remote.use") })
}

package cluster

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/native"
)

// Caller makes a new machine that is logged in to the cluster, in the context "test". Its processes
// are killed when the test ends.
func (c *Cluster) Caller(t testing.TB) caller.Caller {
	t.Helper()
	machine := caller.New(t, caller.SystemSSH, "")
	require.NoError(t, os.Remove(machine.Path("ssh_config")))
	machine.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + machine.Home, "TART_HOST=orchard://", "TART_VM=x",
		"TART_IMAGE=" + Image, "TART_USER=" + native.User, "TART_PASS=" + Password,
	}
	machine.WriteFile(".orchard/orchard.yml", ConfigFile("test", map[string]Login{"test": c.Login()}))
	t.Cleanup(func() {
		testkit.Eventually(t, "the caller's processes have ended", func() bool {
			processes := machine.Processes()
			for _, process := range processes {
				_ = syscall.Kill(process.PID, syscall.SIGKILL) // it may have just ended
			}
			return len(processes) == 0
		})
	})
	return machine
}

package orchard_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/cluster"
	"tart-remote/pkg/api"
)

// expiredAfter is the idleness at which a VM with --ttl 3s may be reaped.
const expiredAfter api.Seconds = 7

func awaitExpiry(t *testing.T, observer caller.Caller, names ...string) {
	t.Helper()
	for _, name := range names {
		testkit.Eventually(t, name+" has expired", func() bool { return statusOf(t, observer, "--vm", name).Idle >= expiredAfter })
	}
}

func TestAKilledCallersVMsAreReapedByAnotherMachine(t *testing.T) {
	t.Parallel()
	for name, skew := range map[string]time.Duration{"one clock": 0, "controller ahead": 3 * time.Hour, "controller behind": -3 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := cluster.New(t, cluster.Options{Workers: []cluster.Worker{oneWorker(4)}, ClockSkew: skew})
			killed, alive, other := machineOf(t, c, "killed"), machineOf(t, c, "alive"), machineOf(t, c, "other")
			createByHand(t, c, "by-hand", "")
			killed.Run("vm-up", "--vm", "kept").OK(t)
			job := alive.Start("with", "--vm", "alive", "--ttl", "3s", "--", "sh", "-c", `echo working >&2; until [ -e go ]; do sleep 0.2; done; "$0" guest true`, alive.Program)
			awaitLog(t, job, "working")

			killed.WriteFile("a.steps", "guest sleep 1000")
			suite := killed.Start("test", "a.steps", "--repeat", "3", "--jobs", "3", "--vm", "dead", "--ttl", "3s")
			awaitLog(t, suite, "number 1 in the queue")
			testkit.Eventually(t, "two run and one is queued", func() bool { return len(c.VMs()) == 6 })
			powerOff(t, killed)
			dead := slices.DeleteFunc(namesIn(c), func(name string) bool { return !strings.HasPrefix(name, "dead-") })
			require.Len(t, dead, 3)
			awaitExpiry(t, other, dead...)
			require.Len(t, c.VMs(), 6, "nobody reaps unasked")

			other.Run("vm-gc").Exits(t, 0, "deleting "+dead[0]+" (killed)")
			assert.Regexp(t, `^alive-\w+ by-hand kept$`, strings.Join(namesIn(c), " "))
			alive.WriteFile("go", "\n")
			job.Wait().OK(t)
			assert.Equal(t, []string{"by-hand", "kept"}, namesIn(c))
		})
	}
}

func TestAQueuedCallerGetsTheSlotOfAVMThatExpires(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	killed, next := machineOf(t, c, "killed"), machineOf(t, c, "next")
	killed.Run("vm-up", "--ttl", "3s").OK(t)
	powerOff(t, killed)
	next.Run("vm-up", "--vm", "y", "--wait", "1h").Exits(t, 0, "deleting x (killed)")
	assert.Equal(t, []string{"y"}, namesIn(c))
}

func TestUseOnAnyMachineKeepsAVMAndItsSupervisorDeletesItAfterwards(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	desktop, laptop := machineOf(t, c, "alice"), machineOf(t, c, "alice")
	desktop.Run("vm-up", "--ttl", "6s").OK(t)
	laptop.Run("guest", "sleep 20").OK(t)
	powerOff(t, laptop)
	testkit.Eventually(t, "the VM and its supervisor have gone", func() bool { return len(c.VMs())+len(desktop.Processes()) == 0 })
}

func TestASlowReaperSparesANewerVMOfTheSameName(t *testing.T) {
	t.Parallel()
	// The reaper is held up at each of its last requests in turn.
	for name, holdAt := range map[string]func(cluster.Request) bool{
		"claim":  func(r cluster.Request) bool { return strings.Contains(r.Body, "tart-remote.delete") },
		"delete": func(r cluster.Request) bool { return r.Method == http.MethodDelete },
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, oneWorker(2))
			owner, reaper := machineOf(t, c, "alice"), machineOf(t, c, "cron")
			owner.Run("vm-up", "--ttl", "3s").OK(t)
			powerOff(t, owner)
			old := c.VMs()[0].UID
			awaitExpiry(t, reaper, "x")

			held, release := make(chan struct{}), make(chan struct{})
			var once sync.Once
			c.Intercept(func(r cluster.Request) bool {
				mine := false
				if holdAt(r) {
					once.Do(func() { mine = true })
				}
				if mine {
					close(held)
					<-release
				}
				return false
			})
			reaping := reaper.Start("vm-gc", "--expired")
			<-held
			since := len(c.Requests())
			again := owner.Start("vm-up")
			testkit.Eventually(t, "the owner has made a new VM, or waits for the reaper", func() bool {
				asked := slices.DeleteFunc(c.Requests()[since:], func(r cluster.Request) bool { return !strings.Contains(r.Query, "order=asc") })
				return len(asked) > 2 || slices.ContainsFunc(c.VMs(), func(vm cluster.VM) bool { return vm.UID != old })
			})
			close(release)
			reaping.Wait().OK(t)
			again.Wait().OK(t)
			require.Len(t, c.VMs(), 1)
			assert.NotEqual(t, old, c.VMs()[0].UID)
			owner.Run("guest", "true").OK(t)
		})
	}
}

func TestAnOutageLongerThanTheLeasesCostsNobodyTheirVM(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	if cluster.Real() {
		t.Skip("after so long an outage, a real controller may give its workers up")
	}
	var jobs []*testkit.Process
	for _, name := range []string{"a", "b", "c"} {
		job := machineOf(t, c, name).Start("with", "--vm", name, "--ttl", "30s", "--", "sh", "-c", "echo working >&2; sleep 1000")
		awaitLog(t, job, map[bool]string{true: "working", false: "in the queue"}[len(jobs) == 0])
		jobs = append(jobs, job)
	}
	before := namesIn(c)
	c.StopController()
	time.Sleep(75 * time.Second) // the outage, which is also longer than a request is repeated
	c.StartController()
	assert.Empty(t, machineOf(t, c, "cron").Run("vm-gc", "--expired").OK(t).Stderr)
	assert.Equal(t, before, namesIn(c))
	for _, job := range jobs {
		assert.True(t, job.Running(), job.Stderr())
	}
}

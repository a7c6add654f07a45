package orchard_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/cluster"
)

// oneTest stops for good at a gate that is not empty, so that a fault strikes amid a test.
const oneTest = `guest test ! -e order.txt
guest touch order.txt
open mousepad -- order.txt
fill --role textarea 'Order %[1]d' --timeout 2m
push ../gates/%[1]d gate
guest 'while [ -s gate ]; do sleep 1; done'
menu File Save
wait --gone '*~/order.txt' --timeout 2m
guest grep -Fx 'Order %[2]d' order.txt
`

func TestEveryTestReportsWhileAWorkerDiesAndTheControllerRestarts(t *testing.T) {
	c := cluster.New(t, cluster.Options{Workers: []cluster.Worker{{Name: "a", Slots: 2}, {Name: "b", Slots: 2}, {Name: "c", Slots: 2}}})
	me := c.Caller(t).With("TART_DISPLAY=1024x768")
	const tests, killedIn, restartedIn, broken = 24, 8, 15, 20
	want := map[string]string{}
	for i := 1; i <= tests; i++ {
		name, saved := fmt.Sprintf("%02d.steps", i), i
		if want[name] = "passed"; i == broken {
			want[name], saved = "failed", 0
		}
		me.WriteFile("suite/"+name, fmt.Sprintf(oneTest, i, saved))
		me.WriteFile(fmt.Sprint("gates/", i), map[bool]string{true: name}[i == killedIn || i == restartedIn])
	}
	run := me.Start("test", "suite", "--jobs", "6", "--json", "--junit", "junit.xml")
	var dead string
	// awaitGate opens the gate for the test's next run, and returns the VM of this one.
	awaitGate := func(test int) (found cluster.VM) {
		testkit.Eventually(t, "the test is at its gate", func() bool {
			require.True(t, run.Running(), run.Stderr())
			return strings.Count(run.Stderr(), "] passed") >= test-6 && slices.ContainsFunc(c.VMs(), func(vm cluster.VM) bool {
				found = vm
				return vm.Worker != dead && me.Run("guest", "--vm", vm.Name, "cat gate").Stdout == fmt.Sprintf("%02d.steps", test)
			})
		})
		me.WriteFile(fmt.Sprint("gates/", test), "")
		return found
	}
	dead = awaitGate(killedIn).Worker
	c.KillWorker(dead)
	awaitGate(restartedIn)
	c.StopController()
	awaitLog(t, run, "waiting for the Orchard controller")
	c.StartController()

	result := run.WaitForSuite().Exits(t, 1, "1 of 24 tests failed")
	results := testkit.ParseSuiteResults(t, result)
	assert.Equal(t, want, results.Statuses(), result.Stderr)
	assert.Contains(t, strings.Join(results.Notes, "\n"), "08.steps lost its VM")
	assert.Contains(t, strings.Join(results.Notes, "\n"), "15.steps lost its VM")
	junit := me.ReadFile("junit.xml")
	assert.Equal(t, []int{tests, 1, 0}, []int{strings.Count(junit, "<testcase "), strings.Count(junit, "<failure "), strings.Count(junit, "<error ")})
	assert.Empty(t, c.VMs())
	t.Log(strings.Join(results.Notes, "\n"))
}

func TestATestThatAlwaysLosesItsVMFails(t *testing.T) {
	c := newCluster(t, oneWorker(2))
	me := machineOf(t, c, "alice")
	me.WriteFile("a.steps", "guest 'pkill -KILL -u $USER sshd; sleep 1000'")
	results := testkit.ParseSuiteResults(t, me.Run("test", "a.steps", "--json").Exits(t, 1))
	assert.Equal(t, map[string]string{"a.steps": "failed"}, results.Statuses())
	assert.Len(t, results.Notes, 3)
	assert.Empty(t, c.VMs())
}

func TestARestartAfterARealFailureDoesNotExcuseIt(t *testing.T) {
	c := newCluster(t, oneWorker(2))
	me := machineOf(t, c, "alice")
	me.WriteFile("a.steps", "guest 'touch began; until [ -e go ]; do sleep 0.1; done; exit 3'")
	run := me.Start("test", "a.steps", "--json")
	testkit.Eventually(t, "the VM exists", func() bool { return len(c.VMs()) > 0 })
	guest := c.Guest(c.VMs()[0].Name)
	testkit.Eventually(t, "the test runs", func() bool { return guest.Run("test -e began").Code == 0 })

	// The command's next request for the VM is for the failure's logs.
	asked, restarting := make(chan struct{}), make(chan struct{})
	holdUp := sync.OnceFunc(func() { close(asked); <-restarting })
	c.Intercept(func(r cluster.Request) bool {
		if r.Method == http.MethodGet {
			holdUp()
		}
		return false
	})
	guest.Shell("touch go")
	<-asked
	c.StopController()
	close(restarting)
	c.StartController()

	results := testkit.ParseSuiteResults(t, run.Wait().Exits(t, 1))
	assert.Equal(t, map[string]string{"a.steps": "failed"}, results.Statuses())
	assert.Empty(t, results.Notes)
}

func TestAWaitThatTimesOutOnASilentWorkerIsNoFailure(t *testing.T) {
	c := newCluster(t, cluster.Worker{Name: "a", Slots: 1}, cluster.Worker{Name: "b", Slots: 1})
	me := c.Caller(t)
	me.WriteFile("title", "first")
	me.WriteFile("a.steps", "push title title\nopen mousepad -- title\nwait --text second --timeout 8s\n")
	run := me.Start("test", "a.steps", "--json")
	testkit.Eventually(t, "the VM exists", func() bool { return len(c.VMs()) > 0 })
	first := c.VMs()[0].Name
	c.Guest(first).Shell("until xdotool getactivewindow getwindowname 2>/dev/null | grep -q title; do sleep 0.1; done")
	me.WriteFile("title", "second")
	c.FreezeWorker(c.VMs()[0].Worker)

	results := testkit.ParseSuiteResults(t, run.Wait().OK(t))
	assert.Contains(t, strings.Join(results.Notes, "\n"), "a.steps lost its VM "+first)
}

package orchard_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/cluster"
	"tart-remote/pkg/api"
)

func TestARestartOfTheControllerDoublesNoInput(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	me := c.Caller(t)
	me.Run("vm-up").OK(t)
	guest := c.Guest("x")
	assert.Equal(t, "1600 900\n", guest.Shell("xdotool getdisplaygeometry"))
	typed := guest.Witness().OpenTypescript()

	text := testkit.PrintableASCII(30_000)
	typing := me.Start("type", "--", text)
	testkit.Eventually(t, "some has arrived", func() bool { return guest.ReadFile(typed) != "" })
	c.StopController()
	assert.Equal(t, 1, typing.Wait().Code)
	me.WriteFile("a.steps", "guest true")
	var refused []*testkit.Process // all at once, or the controller would give its worker up
	for _, command := range []string{"vm-status", "ls", "vm-gc", "vm-up", "test a.steps"} {
		refused = append(refused, me.Start(strings.Fields(command)...))
	}
	for _, command := range refused {
		assert.NotContains(t, command.Wait().Exits(t, 1, "cannot reach the Orchard controller").Stderr, "was lost")
	}

	waiting := me.Start("type", "<end>")
	c.StartController()
	waiting.Wait().OK(t)
	testkit.Eventually(t, "the second text has arrived", func() bool { return strings.HasSuffix(guest.ReadFile(typed), "<end>") })
	first := strings.TrimSuffix(guest.ReadFile(typed), "<end>")
	assert.Equal(t, text[:len(first)], first)
	assert.Less(t, len(first), len(text))
	assert.Zero(t, guest.Witness().KeysDown())
}

func TestALostAnswerMakesAndDeletesOneVM(t *testing.T) {
	c := newCluster(t, oneWorker(2))
	var seen sync.Map
	c.Intercept(func(r cluster.Request) bool {
		_, again := seen.LoadOrStore(r.Method+r.Path, true)
		return !again && r.Method != http.MethodGet
	})
	me := machineOf(t, c, "alice")
	me.Run("vm-up").OK(t)
	require.Len(t, c.VMs(), 1)
	me.Run("vm-gc").OK(t)
	assert.Empty(t, c.VMs())
}

func TestADeadWorkerIsNamed(t *testing.T) {
	t.Parallel()
	for name, strike := range map[string]func(*cluster.Cluster, string){"killed": (*cluster.Cluster).KillWorker, "frozen": (*cluster.Cluster).FreezeWorker} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, oneWorker(1))
			me := machineOf(t, c, "alice")
			me.Run("vm-up").OK(t)
			working := me.Start("guest", "echo began >&2; sleep 1000")
			awaitLog(t, working, "began")
			strike(c, "one")
			assert.Contains(t, working.Wait().Stderr, "lost the connection to the guest")
			assert.Contains(t, me.Run("guest", "true").Stderr, "the worker one")

			testkit.Eventually(t, "Orchard has given the VM up", func() bool { return statusOf(t, me).State == api.FailedState })
			const reason = "x has failed on the worker one: VM is assigned to a worker that lost connection"
			me.Run("click", "1", "1").Exits(t, 3, reason)
			testkit.Eventually(t, "doctor names the worker", func() bool {
				return strings.Contains(me.Run("doctor").OK(t).Stdout, "the worker one has not reported")
			})
			me.Run("vm-up").Exits(t, 1, reason)
			assert.Empty(t, c.VMs())
			me.Run("vm-up").Exits(t, 4, "no worker that fits is available: the worker one has not reported")
		})
	}
}

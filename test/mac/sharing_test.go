package mac_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

func awaitStderr(t *testing.T, process *testkit.Process, text string) {
	t.Helper()
	testkit.Eventually(t, "stderr says "+text, func() bool { return strings.Contains(process.Stderr(), text) || !process.Running() })
	require.Contains(t, process.Stderr(), text)
}

func TestAnOwnedVMRefusesEveryoneElse(t *testing.T) {
	t.Parallel()
	alice := bootedVM(t, standin.Options{}, "TART_OWNER=alice")
	nobody := newVM(t, alice.mac, alice.name)
	for _, caller := range []vm{nobody, nobody.with("TART_OWNER=bob")} {
		for _, args := range [][]string{
			{"vm-up"}, {"vm-create"}, {"vm-down"}, {"vm-gc"}, {"screenshot", "-"}, {"click", "1", "1"},
			{"provision"}, {"pull", "x", "y"}, {"snapshot", "save", "s"},
		} {
			caller.run(args...).Exits(t, 4, "belongs to alice")
		}
		caller.run("guest", "true").Exits(t, 125, "belongs to alice")
	}
	assert.Equal(t, "alice", nobody.status("owner"))
	assert.Regexp(t, `x +running +tart +alice`, nobody.run("ls").OK(t).Stdout)
	nobody.run("vm-ip").OK(t)
	nobody.run("guest", "--force", "true").OK(t)
	nobody.run("guest", "--owner", "Alice", "true").OK(t)
	nobody.run("vm-gc", "--force").OK(t)
}

func TestAFullHostNamesItsHoldersAndQueuesInOrder(t *testing.T) {
	t.Parallel()
	first := bootedVM(t, standin.Options{}, "TART_OWNER=alice")
	mac := first.mac
	mac.Boot("by-hand")
	newVM(t, mac, "third").run("vm-up").Exits(t, 4, "by-hand", "x (alice)", "--wait")
	newVM(t, mac, "third").run("vm-up", "--wait", "1").Exits(t, 5, "no slot came free")
	assert.ElementsMatch(t, []string{"x", "by-hand"}, tartVMs(mac))

	var waiters []*testkit.Process
	for i, name := range []string{"doomed", "early", "late"} {
		waiters = append(waiters, newVM(t, mac, name).start("vm-up", "--wait", "10m"))
		awaitStderr(t, waiters[i], fmt.Sprintf("number %d in the queue", i+1))
	}
	waiters[0].Kill()
	awaitStderr(t, waiters[1], "number 1 in the queue")
	first.run("vm-down").OK(t)
	first.run("vm-up").Exits(t, 4, "the host is full")
	waiters[1].Wait().OK(t)
	assert.False(t, mac.Booted("late"))
	mac.Tart("stop", "by-hand").OK(t)
	waiters[2].Wait().OK(t)
	assert.False(t, mac.Booted("doomed"))
}

func TestTartsRefusalOutranksOurCount(t *testing.T) {
	t.Parallel()
	first := bootedVM(t, standin.Options{LeakedSlots: 1})
	second := newVM(t, first.mac, "second")
	second.run("vm-up").Exits(t, 4, "exceeds the system limit", "leaked")
	assert.Equal(t, []string{"x"}, tartVMs(first.mac))

	early := second.start("vm-up", "--wait", "10m")
	awaitStderr(t, early, "Tart says that the host is full")
	late := newVM(t, first.mac, "late").start("vm-up", "--wait", "10m")
	awaitStderr(t, late, "number 2 in the queue")
	first.run("vm-gc").OK(t)
	early.Wait().OK(t)
	assert.False(t, first.mac.Booted("late"))
}

func TestADisposableVMGoesOnceNobodyUsesIt(t *testing.T) {
	t.Parallel()
	v := newVM(t, standin.New(t, standin.Options{}), "x")
	// The command is quiet for longer than the time to live.
	v.mac.SSH(v.line("vm-up", "--ttl", "4s") + " && " + v.line("guest", "sleep 7")).OK(t)
	testkit.Eventually(t, "the VM is deleted, though its status is asked", func() bool { return v.status("exists") == "no" })
	requireNothingLeft(t, v.mac)
}

func TestAForwardWithNoConnectionKeepsADisposableVM(t *testing.T) {
	t.Parallel()
	v := newVM(t, standin.New(t, standin.Options{}), "x")
	// The forward is quiet for longer than the time to live.
	v.mac.SSH(v.line("vm-up", "--ttl", "4s") + " && { " + v.line("forward", "0:80") + " & sleep 7; " + v.line("guest", "true") + "; code=$?; kill $!; exit $code; }").OK(t)
}

func TestExpiryHoldsAfterTheHostRestarts(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{}, "TART_TTL=5s")
	v.mac.Restart()
	lasting := newVM(t, v.mac, "lasting")
	lasting.run("vm-create").OK(t)
	testkit.Eventually(t, "the time has run out", func() bool { return v.status("expires_in") == "0s" })
	v.run("ls").OK(t)
	assert.ElementsMatch(t, []string{"x", "lasting"}, tartVMs(v.mac), "reports never reap")
	newVM(t, v.mac, "another").run("vm-gc").OK(t)
	assert.Equal(t, []string{"lasting"}, tartVMs(v.mac))
}

func TestAWaiterReapsAVMWhoseSupervisorWasKilled(t *testing.T) {
	t.Parallel()
	mac := standin.New(t, standin.Options{})
	mac.Boot("by-hand")
	newVM(t, mac, "x").run("vm-up", "--ttl", "5s").OK(t)
	mac.Signal("supervise", syscall.SIGKILL)
	newVM(t, mac, "next").run("vm-up", "--wait", "10m").OK(t)
	assert.ElementsMatch(t, []string{"by-hand", "next"}, tartVMs(mac))
}

func TestWithIsTheWholeOfAJob(t *testing.T) {
	t.Parallel()
	v := newVM(t, standin.New(t, standin.Options{}), "ci", "TART_OWNER=runner")
	job := `~/bin/tart-remote vm-status | grep -e ^vm= -e ^provisioned=; sleep 5; ~/bin/tart-remote type ok && exit 42`
	result := v.run("with", "--ttl", "3s", "--artifacts", "out", "--record", "--", "sh", "-c", job).Exits(t, 42)
	require.Regexp(t, `^vm=ci-\w+\nprovisioned=yes\n$`, result.Stdout)
	name := strings.TrimPrefix(strings.Fields(result.Stdout)[0], "vm=")
	assert.Equal(t, 1600, testkit.PNG(t, v.mac.ReadFile("~/out/"+name+".png")).Bounds().Dx())
	assert.Contains(t, v.mac.ReadFile("~/out/"+name+".mp4"), "moov")
	assert.Contains(t, v.mac.ReadFile("~/out/"+name+".log"), "supervising "+name)
	requireNothingLeft(t, v.mac)

	v.run("with", "--", "no-such-program").Exits(t, 125, "no-such-program")
	stopped := v.start("with", "--", "sh", "-c", "echo started >&2; exec sleep 600")
	awaitStderr(t, stopped, "started")
	v.mac.Signal("tart-remote with", syscall.SIGTERM)
	stopped.Wait().Exits(t, 143)
	requireNothingLeft(t, v.mac)
}

func TestAJobsArtifactsHoldOnlyItsOwnVMsLogs(t *testing.T) {
	t.Parallel()
	v := newVM(t, standin.New(t, standin.Options{Cliclick: true}), "ci")
	job := `~/bin/tart-remote vm-create --vm $TART_VM-2 && echo neighbour >~/.tart-remote/vms/$TART_VM-2/hypervisor.log && echo $TART_VM && exit 42`
	name := v.run("with", "--artifacts", "out", "--", "sh", "-c", job).Exits(t, 42).Line()
	logs := v.mac.ReadFile("~/out/" + name + ".log")
	assert.Contains(t, logs, "supervising "+name)
	assert.NotContains(t, logs, "neighbour")
}

func TestNothingThatAKilledJobLeftRunningKeepsItsVM(t *testing.T) {
	t.Parallel()
	v := newVM(t, standin.New(t, standin.Options{Cliclick: true}), "ci")
	job := v.start("with", "--ttl", "4s", "--artifacts", "out", "--record", "--", "sh", "-c", `~/bin/tart-remote guest 'echo started >&2; sleep 600'`)
	awaitStderr(t, job, "started")
	v.mac.Signal("tart-remote with", syscall.SIGKILL)
	testkit.Eventually(t, "the lease has run out", func() bool { return len(tartVMs(v.mac)) == 0 })
	requireNothingLeft(t, v.mac)
}

func TestTwelveJobsShareTwoSlotsThoughAThirdAreKilled(t *testing.T) {
	t.Parallel()
	const jobs = 12
	mac := standin.New(t, standin.Options{Cliclick: true})
	mac.Tart("clone", standin.Image, "by-hand").OK(t)
	config := mac.ReadFile("~/.tart/vms/by-hand/config.json")
	random := rand.New(rand.NewPCG(5, 12))
	doomed := random.Perm(jobs)[:jobs/3]

	// Two VMs keep the host full until every job has a place in the queue.
	gates := []vm{newVM(t, mac, "gate-a"), newVM(t, mac, "gate-b")}
	for _, gate := range gates {
		gate.run("vm-up").OK(t)
	}
	var processes []*testkit.Process
	for i := range jobs {
		linger := map[bool]int{true: 600}[slices.Contains(doomed, i)]
		job := fmt.Sprintf(`~/bin/tart-remote guest true && echo ran && exec sleep %d >/dev/null 2>&1`, linger)
		processes = append(processes, newVM(t, mac, "").start("with", "--vm", fmt.Sprintf("job%02d", i), "--ttl", "4s", "--", "sh", "-c", job))
	}
	var arrivals []string
	testkit.Eventually(t, "every job has a ticket", func() bool {
		tickets, _ := filepath.Glob(mac.Path("~/.tart-remote/queue") + "/0*")
		arrivals = nil
		for _, ticket := range tickets {
			arrivals = append(arrivals, strings.TrimPrefix(filepath.Ext(ticket), "."))
		}
		return len(arrivals) == jobs
	})
	for _, gate := range gates {
		gate.run("vm-gc").OK(t)
	}
	for _, name := range arrivals {
		var i int
		_, err := fmt.Sscanf(name, "job%02d", &i)
		require.NoError(t, err)
		if slices.Contains(doomed, i) {
			awaitStderr(t, processes[i], "creating")
			time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond) // a random moment of its boot or its command
			mac.Signal("with --vm "+name[:5], syscall.SIGKILL)
		} else {
			assert.Equal(t, "ran", processes[i].Wait().OK(t).Line())
		}
	}

	// Two slots can come free at once, so neighbours may swap.
	for turn, clone := range tartCalls(mac, "clone")[1+len(gates):] {
		arrival := slices.IndexFunc(arrivals, func(name string) bool { return strings.Contains(clone[2], name) })
		assert.InDelta(t, arrival, turn, 1, "%s", clone[2])
	}
	testkit.Eventually(t, "the killed jobs' leases have run out", func() bool {
		newVM(t, mac, "none").run("vm-gc").OK(t)
		return len(namesIn(mac, "~/.tart-remote/vms")) == 0
	})
	requireNothingLeft(t, mac, "by-hand")
	assert.Equal(t, config, mac.ReadFile("~/.tart/vms/by-hand/config.json"))
}

func TestSharesAreReadOnlyUnlessAsked(t *testing.T) {
	t.Parallel()
	mac := standin.New(t, standin.Options{})
	for _, folder := range []string{"my docs", "out", "odd:ro", "old"} {
		mac.WriteFile("~/"+folder+"/file", folder)
	}
	v := newVM(t, mac, "x", "TART_DIR=~/old")
	v.run("vm-up", "--dir", "~/my docs", "--dir", "results:~/out:RW", "--dir", "odd:~/odd:ro:rw").OK(t)
	for share, writable := range map[string]bool{"my docs": false, "tartcache": false, "results": true, "odd": true, "old": true} {
		result := v.run("exec", "--", "touch", "/Volumes/My Shared Files/"+share+"/new")
		assert.Equal(t, writable, result.Code == 0, "%s: %s", share, result)
	}
	assert.True(t, mac.Exists("~/odd:ro/new"))
	assert.Equal(t, "my docs", v.run("exec", "--", "cat", "/Volumes/My Shared Files/my docs/file").OK(t).Stdout)
	v.run("vm-up", "--dir", "~/out").Exits(t, 2, "--dir")
}

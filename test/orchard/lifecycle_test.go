package orchard_test

import (
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/cluster"
	"tart-remote/internal/testkit/native"
	"tart-remote/pkg/api"
)

func TestAVMIsMadeDrivenAndDeleted(t *testing.T) {
	c := newCluster(t, oneWorker(2))
	me := c.Caller(t).With("TART_OWNER=alice", "TART_VM=Desk")
	assert.Contains(t, me.Run("doctor").OK(t).Stdout, "has 0 of its 2 slots in use")
	require.Equal(t, "desk", me.Run("vm-up", "--display", "1280x800", "--cpu", "2", "--memory", "2G", "--disk", "50G").OK(t).Line())
	me.Run("vm-up", "--display", "1280x800", "--disk", "50G").OK(t)

	vm, guest := c.VMs()[0], c.Guest("desk")
	assert.Equal(t, []string{"linux", runtime.GOARCH, "vetu"}, []string{vm.OS, vm.Arch, vm.Runtime})
	assert.Equal(t, []int{2, 2048, 54}, []int{vm.CPU, vm.Memory, vm.DiskSize}, "50 GiB is 53.7 GB")
	assert.True(t, vm.Headless)
	assert.Equal(t, "1280 800\n", guest.Shell("xdotool getdisplaygeometry"))
	assert.Regexp(t, `(?m)^desk +running +orchard +alice .* on one$`, me.Run("ls").OK(t).Stdout)
	assert.Contains(t, me.Run("vm-status").OK(t).Stdout, "backend=orchard\nworker=one\n")

	t.Run("actions make no REST call", func(t *testing.T) {
		me, witness := me.In(t), guest.In(t).Witness()
		typed := witness.OpenTypescript()
		before := len(restCalls(c))
		me.Run("type", "Grüße, $HOME").OK(t)
		me.Run("move", "30", "40").OK(t)
		assert.Equal(t, 1280, testkit.PNG(t, me.Run("screenshot", "-").OK(t).Stdout).Bounds().Dx())
		large := testkit.PrintableASCII(3 << 20)
		me.WriteFile("large", large)
		me.Run("push", "large", "large").OK(t)
		assert.True(t, me.Run("guest", "cat", "large").OK(t).Stdout == large, "it came back changed")

		witness.AwaitFile(typed, "Grüße, $HOME")
		assert.Contains(t, guest.Shell("xdotool getmouselocation"), "x:30 y:40 ")
		assert.Empty(t, restCalls(c)[before:])
	})

	t.Run("what Orchard cannot do is refused, with the alternative", func(t *testing.T) {
		for command, alternative := range map[string]string{
			"vm-down": "vm-gc --vm desk", "vm-down --force": "vm-gc --vm desk", "vm-create --vm new": "vm-up",
			"snapshot save base": "--image", "snapshot restore base": "--image", "vm-up --vm new --from base": "--image",
			"vm-up --vm new --dir .": "tart-remote push", "vm-up --vm new --image ./disk.qcow2": "a registry's image",
			"vm-up --vm new --suspendable": "leave it out", "vm-up --vm new --ssh other": "another --host", "vm-up --vm a+b": "use letters",
			"cache-setup": "start-ide", "install": "doctor", "vm-up --cpu 3": "cannot change the size", "vm-up --label a=b": "another name",
		} {
			me.In(t).Run(strings.Fields(command)...).Exits(t, 2, alternative)
		}
		assert.Equal(t, []string{"desk"}, namesIn(c))
		me.In(t).Run("guest", "true").OK(t)
	})

	t.Run("the token and the password stay where they belong", func(t *testing.T) {
		me.In(t).Run("doctor", "--report", "report.txt").OK(t)
		testkit.Run(t, exec.Command("grep", "-rlF", cluster.Token, me.Path(".tart-remote"), me.Path("report.txt"))).Exits(t, 1)
		require.NotEmpty(t, me.Processes())
		for _, process := range me.Processes() {
			assert.NotContains(t, process.String(), cluster.Token)
		}
		for _, request := range c.Requests() {
			assert.NotContains(t, request.Query+request.Body, cluster.Password)
			assert.NotContains(t, request.Path+request.Query+request.Body, cluster.Token)
		}
	})

	me.Run("vm-gc").OK(t)
	assert.Empty(t, c.VMs())
	assert.Empty(t, me.Processes())
	me.Run("click", "1", "1").Exits(t, 3, "there is no VM named")
	me.Run("vm-gc").OK(t)
}

func TestWorkersAreChosenByLabelAndAnImpossibleVMIsNeverCreated(t *testing.T) {
	c := newCluster(t, cluster.Worker{Name: "old", Slots: 2, Labels: map[string]string{"model": "m1", "site": "a"}},
		cluster.Worker{Name: "new", Labels: map[string]string{"model": "m4", "site": "a"}})
	me := machineOf(t, c, "alice")
	me.Run("vm-up", "--label", "model=m9").Exits(t, 2, "no worker has the labels model=m9", "model=m1,site=a", "model=m4,site=a")
	me.Run("vm-up", "--memory", "9000G", "--wait", "1h").Exits(t, 2, "no worker that fits has 9216000 MiB")
	me.Run("vm-up", "--os", "macOS").Exits(t, 2, "no worker that fits runs macOS")
	me.With("TART_IMAGE=").Run("vm-up").Exits(t, 2, "no default image", "--image")
	me.Run("vm-up", "--label", "model").Exits(t, 2, "is not KEY=VALUE")
	me.With("TART_HOST=").Run("vm-up", "--label", "model=m4").Exits(t, 2, "this host is none")
	require.Empty(t, c.VMs())

	me.With("TART_LABEL=site=a, model=m4\r").Run("vm-up", "--memory", "1G").OK(t)
	vm := c.VMs()[0]
	assert.Equal(t, "new", vm.Worker)
	assert.Equal(t, 1024, vm.Resources["org.cirruslabs.memory-mib"], "a worker with no slots would take any number of VMs")
}

func TestAQueuedVMSaysWhyItWaits(t *testing.T) {
	c := newCluster(t, oneWorker(1), cluster.Worker{Name: "resting", Slots: 1, Paused: true})
	alice, bob := machineOf(t, c, "alice"), machineOf(t, c, "bob").With("TART_VM=y")
	alice.Run("vm-up").OK(t)
	const why = "one is full with x (alice), the worker resting is paused"
	bob.Run("vm-up").Exits(t, 4, "the cluster is full: "+why, "--wait")
	bob.Run("vm-up", "--wait", "3s").Exits(t, 5, "no slot came free in 3s: "+why)
	require.Equal(t, []string{"x"}, namesIn(c))

	first := bob.Start("vm-up", "--wait", "1h")
	awaitLog(t, first, "number 1 in the queue: "+why)
	second := bob.Start("vm-up", "--wait", "1h", "--vm", "z")
	awaitLog(t, second, "number 2 in the queue")
	assert.Regexp(t, `(?m)^y +pending +orchard +bob .*number 1 in the queue: one is full`, alice.Run("ls").OK(t).Stdout)
	assert.Contains(t, bob.Run("vm-status").OK(t).Stdout, "reason=number 1 in the queue: "+why)
	bob.Run("click", "1", "1").Exits(t, 3, "it is pending")

	bob.Run("vm-gc", "--vm", "z").OK(t)
	assert.NotZero(t, second.Wait().Code)
	c.StopController()
	awaitLog(t, first, "waiting for the Orchard controller")
	c.StartController()
	alice.Run("vm-gc").OK(t)
	first.Wait().OK(t)
	assert.Equal(t, []string{"y"}, namesIn(c))
}

func TestAFailedVMGivesTheWorkersReasonAndIsRemoved(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	me := machineOf(t, c, "alice")
	me.Run("vm-up", "--image", "example.test/missing:1").Exits(t, 1, "x has failed on the worker one", "no such image example.test/missing:1", "check --image")
	assert.Empty(t, c.VMs())
}

func TestAnInterruptedCloneLeavesNothing(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	up := machineOf(t, c, "alice").Start("vm-up", "--image", cluster.SlowImage)
	awaitLog(t, up, "cloning VM...")
	up.Signal(os.Interrupt)
	assert.Equal(t, 130, up.Wait().Code)
	assert.Empty(t, c.VMs())
}

func TestOwnersHoldBetweenMachines(t *testing.T) {
	c := newCluster(t, oneWorker(2))
	const owner = "Alice O'Neil <a=b/ü>"
	desktop, laptop, bob := machineOf(t, c, owner), machineOf(t, c, owner), machineOf(t, c, "bob")
	desktop.Run("vm-up", "--ttl", "1h").OK(t)
	desktop.Run("guest", "echo first >note").OK(t)

	for _, command := range []string{"vm-up", "click 1 1", "vm-gc"} {
		bob.Run(strings.Fields(command)...).Exits(t, 4, "x belongs to "+owner)
	}
	status := statusOf(t, bob)
	assert.Equal(t, api.Seconds(3600), status.TTL)
	assert.Equal(t, native.User, status.Settings.User)
	assert.Regexp(t, "^error: the guest refused the login", laptop.With("TART_PASS=").Run("screenshot", "-").Exits(t, 1).Stderr)
	assert.Equal(t, "first\n", laptop.With("TART_USER=", "ORCHARD_HOME=.").Run("guest", "cat note").OK(t).Stdout)
	laptop.Run("vm-up", "--ttl", "2h").Exits(t, 2, "which a cluster cannot change")

	// The first machine's record, password and connection are of a VM that has gone.
	laptop.Run("vm-gc").OK(t)
	bob.Run("vm-up").OK(t)
	desktop.Run("click", "1", "1").Exits(t, 4, "x belongs to bob")
	desktop.Run("vm-gc").Exits(t, 4, "x belongs to bob")
	desktop.Run("vm-gc", "--force").OK(t)
	assert.Empty(t, c.VMs())
}

func createByHand(t *testing.T, c *cluster.Cluster, name, resources string) {
	t.Helper()
	status, answer := c.Do(http.MethodPost, "/vms", `{"name":"`+name+`","image":"`+cluster.BareImage+`","arch":"`+runtime.GOARCH+`","runtime":"vetu","resources":{`+resources+`}}`)
	require.Equal(t, http.StatusOK, status, answer)
}

func TestAVMThatTartRemoteDidNotMakeIsUsableAndProtected(t *testing.T) {
	c := newCluster(t, oneWorker(2))
	me := machineOf(t, c, "alice").With("TART_VM=Theirs", "TART_IMAGE=")
	createByHand(t, c, "Theirs", "")
	createByHand(t, c, "later", `"tart-remote.format=99":0,"tart-remote.id=A":0,"tart-remote.ttl=1s":0`)
	me.Run("vm-up").OK(t)
	assert.Equal(t, native.User+"\n", me.Run("guest", "id -un").OK(t).Stdout)
	assert.Regexp(t, `(?m)^Theirs +running .*not created by tart-remote$`, me.Run("ls").OK(t).Stdout)
	me.Run("vm-gc").Exits(t, 4, "did not create")
	me.Run("vm-gc", "--vm", "later").Exits(t, 1, "a newer tart-remote")
	assert.Equal(t, []string{"Theirs", "later"}, namesIn(c))
	me.Run("vm-gc", "--force").OK(t)
	assert.Equal(t, []string{"later"}, namesIn(c))
}

package cluster_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/cluster"
)

func TestMain(m *testing.M) { testkit.RunParallel(m, 4) }

func start(t *testing.T, workers ...cluster.Worker) (*cluster.Cluster, client) {
	t.Helper()
	t.Parallel()
	c := cluster.New(t, cluster.Options{Workers: workers})
	return c, newClient(t, c.Login())
}

func TestAGuestIsADesktopThatEndsWithItsVM(t *testing.T) {
	c, api := start(t, cluster.Worker{Name: "one", Slots: 1})
	api.create("x", cluster.Image)
	guest := api.ssh("x")
	output(t, guest, "echo hello >note")
	machine := c.Guest("x")
	assert.Equal(t, "hello\n", machine.ReadFile("note"))
	assert.Equal(t, "1920 1200\n", machine.Shell("xdotool getdisplaygeometry"))

	api.do(http.MethodDelete, "/v1/vms/x", "")

	require.Error(t, guest.Wait())
	testkit.Eventually(t, "the guest has ended", func() bool {
		_, err := os.Stat(machine.Path("note"))
		return err != nil
	})
}

func TestAMacWorkerRunsTheStandIn(t *testing.T) {
	c, api := start(t, cluster.Worker{Name: "mac", Slots: 2, Mac: true})
	api.do(http.MethodPost, "/v1/vms", `{"name":"x","image":"`+cluster.MacImage+`"}`)
	assert.Equal(t, "Darwin", output(t, api.sshAs("x", "admin", "admin"), "uname"))
	assert.Empty(t, c.MacGuest("x").VM.Shares)
	assert.Equal(t, map[string]int{"org.cirruslabs.tart-vms": 1}, c.VMs()[0].Resources)
}

func TestTheOldestVMThatFitsIsPlaced(t *testing.T) {
	c, api := start(t, cluster.Worker{Name: "paused", Slots: 2, Paused: true}, cluster.Worker{Name: "slotless"}, cluster.Worker{Name: "used", Slots: 1})
	api.do(http.MethodPost, "/v1/vms", `{"name":"mac","image":"i"}`)
	for _, name := range []string{"c", "b", "a"} {
		api.create(name, cluster.SlowImage)
	}
	placed := func(vm cluster.VM) bool { return vm.Worker != "" }
	assert.Equal(t, "used", awaitVM(t, c, "c", "is placed", placed).Worker)

	api.do(http.MethodDelete, "/v1/vms/c", "")
	assert.Equal(t, "used", awaitVM(t, c, "b", "is placed", placed).Worker)

	api.do(http.MethodPost, "/v1/vms", fmt.Sprintf(`{"name":"free","image":"i","arch":%q,"runtime":"vetu","resources":{"owner=alice":0}}`, runtime.GOARCH))
	assert.Equal(t, map[string]int{"owner=alice": 0}, awaitVM(t, c, "free", "is placed", placed).Resources)
	for _, name := range []string{"a", "mac"} {
		assert.Empty(t, awaitStatus(t, c, name, "pending").Worker)
	}
}

func TestALostWorkerGetsVMsUntilItIsOffline(t *testing.T) {
	c, api := start(t, cluster.Worker{Name: "frozen", Slots: 1}, cluster.Worker{Name: "killed", Slots: 1})
	guests := map[string]chan error{}
	for _, name := range []string{"a", "b"} {
		api.create(name, cluster.BareImage)
		guest, ended := api.ssh(name), make(chan error, 1)
		go func() { ended <- guest.Wait() }()
		guests[awaitStatus(t, c, name, "running").Worker] = ended
	}

	c.FreezeWorker("frozen")
	c.KillWorker("killed")

	require.Error(t, <-guests["killed"])
	api.do(http.MethodDelete, "/v1/vms/a", "")
	api.create("late", cluster.BareImage)
	for _, name := range []string{"b", "late"} {
		assert.Equal(t, "VM is assigned to a worker that lost connection with the controller", awaitStatus(t, c, name, "failed").StatusMessage)
	}
	assert.Empty(t, guests["frozen"], "the frozen worker's forward is still open")
}

func TestAStoppedControllerCutsEveryConnection(t *testing.T) {
	c, api := start(t, cluster.Worker{Name: "one", Slots: 1})
	api.create("x", cluster.BareImage)
	guest := api.ssh("x")
	output(t, guest, "echo kept >note")
	changes, err := api.watch(t.Context(), "x")
	require.NoError(t, err)

	c.StopController()

	require.Error(t, guest.Wait())
	_, err = io.ReadAll(changes)
	require.Error(t, err)
	_, err = newClient(t, c.Login()).try(http.MethodGet, "/v1/", "")
	require.ErrorIs(t, err, syscall.ECONNREFUSED)

	c.StartController()
	assert.Equal(t, "kept", output(t, api.ssh("x"), "cat note"))
}

func TestAWatchOfAnAbsentVMSendsNoHeaders(t *testing.T) {
	_, api := start(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := api.watch(ctx, "nope")
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestFiveHundredVMsCanWaitAndBeWatched(t *testing.T) {
	c, api := start(t)
	watches := map[string]*bufio.Scanner{}
	for i := range 500 {
		name := fmt.Sprint("vm-", i)
		api.create(name, cluster.BareImage)
		changes, err := api.watch(t.Context(), name)
		require.NoError(t, err)
		watches[name] = bufio.NewScanner(changes)
	}
	for name, lines := range watches {
		c.Do(http.MethodDelete, "/vms/"+name, "")
		for _, change := range []string{"ADDED", "DELETED"} {
			require.True(t, lines.Scan())
			require.Contains(t, lines.Text(), `{"type":"`+change+`"`)
		}
		require.NotContains(t, lines.Text(), name)
	}
	assert.Len(t, c.Requests(), 1000)
}

func TestEventsSortAsTextAndGoWithTheirVM(t *testing.T) {
	_, api := start(t)
	const events = "/v1/vms/x/events"
	api.create("x", cluster.BareImage)
	api.do(http.MethodPost, events, `[{"timestamp":9,"payload":"d"},{"timestamp":10,"payload":"a"},{"timestamp":10,"payload":"b"}]`)
	api.do(http.MethodPost, events, `[{"timestamp":10,"payload":"c"}]`)

	page := api.do(http.MethodGet, events+"?order=desc&limit=2", "")
	assert.JSONEq(t, `[{"timestamp":9,"payload":"d"},{"timestamp":10,"payload":"c"}]`, page.body)
	page = api.do(http.MethodGet, events+"?order=desc&limit=2&cursor="+page.header.Get("X-Next-Cursor"), "")
	assert.JSONEq(t, `[{"timestamp":10,"payload":"b"},{"timestamp":10,"payload":"a"}]`, page.body)
	assert.Empty(t, page.header.Get("X-Next-Cursor"))

	api.do(http.MethodDelete, "/v1/vms/x", "")
	assert.Equal(t, http.StatusNotFound, api.do(http.MethodGet, events, "").status)
	api.create("x", cluster.BareImage)
	assert.Equal(t, "[]", api.do(http.MethodGet, events, "").body)
}

func TestADroppedAnswerWasServed(t *testing.T) {
	c, api := start(t)
	c.Intercept(func(r cluster.Request) bool { return r.Method == http.MethodPost })
	_, err := api.try(http.MethodPost, "/v1/vms?a=b", `{"name":"x","image":"i"}`)
	require.Error(t, err)
	assert.Len(t, c.VMs(), 1)
	requests := c.Requests()
	require.Len(t, requests, 1)
	assert.Equal(t, cluster.Request{Method: "POST", Path: "/v1/vms", Query: "a=b", Body: `{"name":"x","image":"i"}`, Header: requests[0].Header}, requests[0])
}

func TestOnlyTheRightLoginGetsIn(t *testing.T) {
	c, _ := start(t)
	login := c.Login()
	login.Certificate = cluster.OtherCertificate(t)
	_, err := newClient(t, login).try(http.MethodGet, "/v1/", "")
	require.ErrorContains(t, err, "certificate signed by unknown authority")

	denied := newClient(t, c.ReaderLogin()).do(http.MethodGet, "/v1/vms/x/port-forward?port=22", "")
	assert.Equal(t, http.StatusUnauthorized, denied.status)
	assert.JSONEq(t, `{"message":"any of the following roles must be present: compute:write, compute:connect"}`, denied.body)
}

func TestADelayHoldsEachAnswerBack(t *testing.T) {
	c, api := start(t)
	api.do(http.MethodGet, "/v1/", "")
	c.SetDelay(200 * time.Millisecond)
	began := time.Now()
	assert.Equal(t, "[]", api.do(http.MethodGet, "/v1/vms", "").body)
	assert.GreaterOrEqual(t, time.Since(began), 200*time.Millisecond)
}

func TestTheClustersClockCanDiffer(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{ClockSkew: -time.Hour})
	date, err := http.ParseTime(newClient(t, c.Login()).do(http.MethodGet, "/v1/vms", "").header.Get("Date"))
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(-time.Hour), date, time.Minute)
}

func TestACallerIsLoggedIn(t *testing.T) {
	c, _ := start(t)
	machine := c.Caller(t)
	assert.Contains(t, machine.Env, "TART_HOST=orchard://")
	assert.Regexp(t, `^default-context: test\ncontexts:\n    test:\n        url: https://127.0.0.1:\d+\n        certificate: LS0t`, machine.ReadFile(".orchard/orchard.yml"))
}

// Package cluster is an Orchard cluster for a test: a controller, and workers whose VMs are native
// desktops. The controller is a fake that follows the real answers in testdata. It needs root on Linux.
//
//	c := cluster.New(t, cluster.Options{Workers: []cluster.Worker{{Name: "one", Slots: 2}}})
//	c.Caller(t).Run("vm-up").OK(t)
//	assert.Equal(t, "one", c.VMs()[0].Worker)
//
// These variables make it a real controller, which must have no VMs, no workers, and
// --worker-offline-timeout 20s. The workers are then runs of the orchard on PATH, and tests take turns.
//
//	TEST_ORCHARD        its address
//	TEST_ORCHARD_TOKEN  the token of bootstrap-admin
//	TEST_ORCHARD_CERT   its certificate, as a PEM file
//	TEST_ORCHARD_STOP   a shell command that kills it, for StopController (optional)
//	TEST_ORCHARD_START  one that starts it again (optional)
package cluster

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

// OfflineAfter is how long the controller waits for a silent worker before it fails its VMs.
const OfflineAfter = 20 * time.Second

const slotsResource = "org.cirruslabs.tart-vms"

// Worker is a machine that runs VMs.
type Worker struct {
	Name   string
	Labels map[string]string
	// Slots is its org.cirruslabs.tart-vms. With 0 it offers no such resource.
	Slots int
	// Mac makes it arm64 with tart, rather than this machine's processor with vetu.
	Mac bool
	// Paused keeps new VMs away from it.
	Paused bool
}

// Options describe a cluster.
type Options struct {
	Workers []Worker
	// ClockSkew is how far the cluster's clock is ahead of this machine's.
	ClockSkew time.Duration
}

// VM is the controller's record of a VM.
type VM struct {
	Name, UID, Image, OS, Arch, Runtime, Status string
	StatusMessage                               string `json:"status_message"`
	Worker                                      string
	CPU, Memory, DiskSize                       int
	Headless                                    bool
	Labels                                      map[string]string
	Resources                                   map[string]int
}

// controller is what stands behind the front, with its workers.
type controller interface {
	http.Handler
	stop()
	start()
	killWorker(name string) (found bool)
	freezeWorker(name string) (found bool)
}

// Cluster is a running cluster. It ends with the test.
type Cluster struct {
	t          testing.TB
	accounts   accounts
	hypervisor *hypervisor
	controller controller
	front      *front
}

// Real reports whether the tests run against a real controller.
func Real() bool { return os.Getenv("TEST_ORCHARD") != "" }

// New starts a cluster, and returns once its workers are registered.
func New(t testing.TB, o Options) *Cluster {
	t.Helper()
	testkit.SkipIfShort(t, "a cluster of native desktops")
	c := &Cluster{t: t, accounts: newAccounts()}
	if Real() {
		skipUnlessRealServes(t, o)
		awaitTurn(t)
		c.hypervisor = newHypervisor(t)
		c.controller = newReal(t, o, c.accounts, c.hypervisor)
	} else {
		c.hypervisor = newHypervisor(t)
		c.controller = newFake(t, o, c.accounts, c.hypervisor)
	}
	c.front = newFront(t, c.controller)
	return c
}

// Do makes a REST call as another user of the cluster, past the front: it is not logged, intercepted
// or delayed. The path is the part after /v1. Any goroutine may call it.
func (c *Cluster) Do(method, path, body string) (status int, answer string) {
	return call(c.controller, c.accounts.other, method, path, body)
}

func call(handler http.Handler, as account, method, path, body string) (status int, answer string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request := httptest.NewRequestWithContext(ctx, method, "/v1"+strings.TrimPrefix(path, "/v1"), strings.NewReader(body))
	request.SetBasicAuth(as.Name, as.Token)
	request.Header.Set("User-Agent", "testkit")
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, request)
	return recorder.Code, recorder.Body.String()
}

// VMs lists the VMs by name. Any goroutine may call it.
func (c *Cluster) VMs() []VM {
	c.t.Helper()
	var vms []VM
	status, answer := c.Do(http.MethodGet, "/vms", "")
	assert.NoError(c.t, json.Unmarshal([]byte(answer), &vms), "GET /vms answered %d", status)
	return vms
}

// Guest waits until the VM of this name exists and has booted, and returns its machine.
func (c *Cluster) Guest(vm string) *native.Machine {
	c.t.Helper()
	machine := c.awaitGuest(vm).native
	require.NotNil(c.t, machine, "%s is no native desktop", vm)
	return machine.In(c.t)
}

// MacGuest is Guest for a VM of MacImage.
func (c *Cluster) MacGuest(vm string) *standin.Guest {
	c.t.Helper()
	mac := c.awaitGuest(vm).mac
	require.NotNil(c.t, mac, "%s is no macOS guest", vm)
	return mac.For(c.t).Guest(macGuestName)
}

func (c *Cluster) awaitGuest(vm string) (g *guest) {
	c.t.Helper()
	testkit.Eventually(c.t, vm+" has booted", func() bool {
		var record vmRecord
		_, answer := c.Do(http.MethodGet, "/vms/"+vm, "")
		_ = json.Unmarshal([]byte(answer), &record) // there may be no such VM yet
		g = c.hypervisor.guest(record.LocalName)
		require.False(c.t, g == nil && record.Status == failed, "%s has failed: %s", vm, record.StatusMessage)
		return g != nil && isClosed(g.booted)
	})
	return g
}

// FinishCloning lets every clone of SlowImage end, later ones too.
func (c *Cluster) FinishCloning() { c.hypervisor.finishCloning() }

// KillWorker ends a worker without notice. Its forwards break, and it still gets new VMs until
// OfflineAfter has passed. Its guests stay, so that a test can see what reached them.
func (c *Cluster) KillWorker(name string) {
	c.t.Helper()
	assert.True(c.t, c.controller.killWorker(name), "there is no worker %q", name)
}

// FreezeWorker is KillWorker, except that open forwards fall silent.
func (c *Cluster) FreezeWorker(name string) {
	c.t.Helper()
	assert.True(c.t, c.controller.freezeWorker(name), "there is no worker %q", name)
}

// StopController cuts every connection, and makes the port refuse new ones. The state is kept.
func (c *Cluster) StopController() {
	c.front.stop()
	c.controller.stop()
}

// StartController starts the controller again, on the same port.
func (c *Cluster) StartController() {
	c.controller.start()
	c.front.start()
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

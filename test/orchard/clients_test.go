package orchard_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/internal/testkit/cluster"
	"tart-remote/internal/testkit/mcpclient"
	"tart-remote/internal/testkit/modelserver"
	"tart-remote/pkg/api"
)

func TestTheSelftestPasses(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	table := c.Caller(t).Start("selftest").WaitForSuite().OK(t).Stdout
	assert.Regexp(t, `(?m)^.*snapshot.*has no snapshots`, table)
	assert.Empty(t, c.VMs())
}

func TestAnMCPClientMakesAVMAndIsToldToDeleteIt(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	client := mcpclient.ConnectWithEnv(t, c.Caller(t).With("TART_VM=").Env, "2026-07-28")
	for !strings.Contains(client.Call("vm_up", mcpclient.Arguments{}).Text(), "is running (orchard)") {
		t.Log("it is still starting")
	}
	witness := c.Guest(c.VMs()[0].Name).Witness()
	typed := witness.OpenTypescript()
	client.Call("act", mcpclient.Arguments{"steps": []mcpclient.Arguments{{"action": "type", "text": "by MCP"}}})
	witness.AwaitFile(typed, "by MCP")
	assert.Contains(t, client.Try("vm_down", mcpclient.Arguments{}).Text(), "delete")
	assert.Len(t, c.VMs(), 1)
}

func TestARunPausesAndResumesOnItsOwnVM(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	server := modelserver.New(t, modelserver.Chat, modelserver.InOrder(
		modelserver.Call("exec", `{"command":"echo made >out.txt"}`), modelserver.Call("ask_user", `{"question":"Shall I?"}`),
		modelserver.Call("deliver", `{"path":"out.txt"}`), modelserver.Say("Done")))
	me := c.Caller(t).With("TART_VM=").With(server.Env()...)
	me.Run(append([]string{"run", "Make it", "--out", "out"}, server.Flags()...)...).Exits(t, 6)
	id := strings.TrimPrefix(c.VMs()[0].Name, "run-")
	powerOff(t, me)
	assert.Equal(t, "Done\n", me.With("TART_HOST=").Run("run", "--resume", id, "--approve").OK(t).Stdout)
	assert.Equal(t, "made\n", me.ReadFile("out/out.txt"))
	assert.Empty(t, c.VMs())
}

func TestBothViewersShowTheScreenAndThePageOutlastsARestart(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	me := c.Caller(t)
	me.Run("vm-up").OK(t)
	witness := c.Guest("x").Witness()
	typed := witness.OpenTypescript()

	terminal := testkit.OnTerminal(t, me.With("TERM=xterm-256color").Command("view", "--read-only", "--graphics", "blocks"))
	testkit.Eventually(t, "the terminal shows the screen", func() bool { return strings.Contains(terminal.Shown(), "▀") })

	page := chromium.Start(t).OpenViewer(t, chromium.AddressOf(t, me.Start("view", "--web")), api.Size{Width: 1600, Height: 900})
	page.AwaitScreen()
	c.StopController()
	c.StartController()
	me.Run("guest", "true").OK(t)
	page.ClickButton("Take control")
	page.Paste("by the page")
	witness.AwaitFile(typed, "by the page")
	page.Photograph("orchard")
}

func TestAMacIsPreferredAndItsGuestGetsTheIDEWithoutACache(t *testing.T) {
	c := newCluster(t, cluster.Worker{Name: "linux", Slots: 2}, cluster.Worker{Name: "mini", Slots: 2, Mac: true})
	me := c.Caller(t)
	me.Run("vm-up").Exits(t, 2, "x was made for darwin, and its image runs linux", "--os linux")
	me.Run("vm-gc").OK(t)

	me = me.With("TART_IMAGE="+cluster.MacImage, "TART_USER=", "TART_PASS=")
	me.Run("vm-up").OK(t)
	vm, guest := c.VMs()[0], c.MacGuest("x")
	assert.Equal(t, []string{"mini", "darwin", "arm64", "tart"}, []string{vm.Worker, vm.OS, vm.Arch, vm.Runtime})
	me.Run("provision").OK(t)
	assert.Equal(t, 1600, testkit.PNG(t, me.Run("screenshot", "-").OK(t).Stdout).Bounds().Dx())

	site, _ := guest.ServeJetBrainsToBoth()
	me.Run("start-ide", "--ide-releases", site.Releases).OK(t)
	assert.Len(t, guest.Find("/Contents/MacOS/idea"), 1)
	assert.NoDirExists(t, me.Path("tart-skills-cache"))
}

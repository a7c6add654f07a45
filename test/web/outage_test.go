package web_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/relay"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/internal/testkit/native"
)

func TestEachOutageIsExplainedAndThePageComesBack(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm := desktop.Attach(t)
	remote, link := caller.OfVM(t, caller.SystemSSH, vm)
	server := remote.Start("view", "--web")
	address := chromium.AddressOf(t, server)
	assert.Equal(t, address+"\n", server.Stdout())

	// The browser comes through a port of its own, as with ssh -L.
	host, _ := partsOf(t, address)
	forward := relay.New(t, host, relay.Network{})
	page := watch(t, chromium.Start(t), strings.Replace(address, host, fmt.Sprintf("127.0.0.1:%d", forward.Port), 1))
	typed, want := desktop.Witness().OpenTypescript(), ""
	works := func(word string) {
		t.Helper()
		page.AwaitScreen()
		page.ClickButton("Take control")
		page.Type(word)
		want += word
		desktop.Witness().AwaitFile(typed, want)
		page.ClickButton("Hand back")
	}
	works("first ")
	page.AwaitText("#vm-button", "on "+caller.Host)

	link.Freeze()
	page.AwaitText("#outage", "The link to "+caller.Host+" is lost")
	page.Photograph("link-lost")
	link.Thaw()
	works("link ")

	vm.Run("vm-down").OK(t)
	page.AwaitText("#outage", "native is not running")
	page.Photograph("stopped")
	page.Type("never")
	vm.Run("vm-up").OK(t)
	works("vm ")

	desktop.EndDesktop()
	page.AwaitText("#outage", "The screen cannot be captured")
	page.AwaitText("#outage", "has no X desktop")
	page.Photograph("no-desktop")
	desktop.StartDesktop()
	typed, want = desktop.Witness().OpenTypescript(), ""
	works("desktop ")

	forward.Cut()
	page.AwaitText("#outage", "The viewer cannot be reached")
	page.Photograph("cut")
	works("browser")

	server.Signal(syscall.SIGINT)
	server.Wait().Exits(t, 128+int(syscall.SIGINT))
	page.AwaitText("#outage", "The viewer has ended")
	page.Photograph("ended")
}

func TestOneClickSwitchesAmongTheVMsThatTheCallerMayUse(t *testing.T) {
	t.Parallel()
	first, second := native.New(t, native.Options{}), native.New(t, native.Options{Width: 800, Height: 600})
	vm := first.Attach(t, "--owner", "ann")
	attach := func(name, owner string) testkit.VM {
		other := vm.Neighbour(name)
		other.Run("vm-up", "--ssh", native.Alias, "--ssh-config", second.SSHConfig, "--owner", owner).OK(t)
		return other
	}
	attach("theirs", "bob").Run("vm-down", "--owner", "bob").OK(t)
	attach("second", "ann")
	vm.Run("view", "--web", "--owner", "bob").Exits(t, 4, "belongs to ann")
	address, typed := serve(t, vm, "--owner", "ann", "--force"), second.Witness().OpenTypescript()
	page := watch(t, chromium.Start(t), address)
	page.ClickButton("Take control")
	page.AwaitText("#controller", "You have control")

	page.ClickButton("native")
	page.AwaitText("#vms", "native\nann\nrunning\nsecond\nann\nrunning\ntheirs\nbob · not yours\nstopped")
	page.Photograph("vms")
	assert.Equal(t, "theirs", page.Text("#vms :disabled b"))
	page.ClickButton("second")
	page.Await(`document.querySelector("canvas").width == 800`)
	page.ClickButton("Take control")
	page.Type("here")
	second.Witness().AwaitFile(typed, "here")
	vm.Run("move", "1", "1", "--owner", "ann").OK(t)

	page.Go(address + "&vm=theirs")
	page.AwaitText("#outage", "theirs belongs to bob")
	page.Photograph("refused")
}

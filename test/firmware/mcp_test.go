package firmware_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/mcpclient"
)

func TestAnMCPClientBootsADisposableVMAndDeletesIt(t *testing.T) {
	t.Parallel()
	iso, guest := biosISO(t), testkit.NewVM(t, "unused")
	guest.Name = "" // the server picks the name
	client := mcpclient.Connect(t, guest, "2026-07-28", "--iso", iso, "--boot", "bios", "--cpu", "1", "--memory", "256", "--display", "800x600")
	t.Cleanup(func() { client.Try("vm_down", mcpclient.Arguments{"delete": true}) })

	booted := client.Call("vm_up", mcpclient.Arguments{})

	assert.Regexp(t, `^mcp-\w+ is running .* time to live is 30m`, booted.Text())
	guest.Name = strings.Fields(booted.Text())[0]
	see(guest, "Installer ready")

	client.Call("vm_down", mcpclient.Arguments{"delete": true})

	assertNothingLeft(guest)
	assert.Contains(t, client.Try("screenshot", mcpclient.Arguments{}).Text(), "call vm_up")
}

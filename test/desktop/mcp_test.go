package desktop_test

import (
	"bytes"
	"image/jpeg"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/mcpclient"
	"tart-remote/internal/testkit/native"
)

func TestAnMCPClientAttachesADesktopAndSavesAFileFromTheEditor(t *testing.T) {
	t.Parallel()
	desktop, host := native.New(t, native.Options{Width: 1600, Height: 900}), testkit.NewVM(t, "unused")
	host.Name = "" // the server picks the name
	client := mcpclient.Connect(t, host, "2026-07-28", "--ssh", native.Alias, "--ssh-config", desktop.SSHConfig)
	t.Cleanup(func() { client.Try("vm_down", mcpclient.Arguments{"delete": true}) })
	const text = "Grüße, $HOME <b>"
	patience := testkit.Patience.Seconds()

	up := client.Call("vm_up", mcpclient.Arguments{})
	before := client.Calls
	client.Call("open", mcpclient.Arguments{"target": "mousepad"})
	acted := client.Call("act", mcpclient.Arguments{"steps": []mcpclient.Arguments{
		{"action": "wait", "text": "Mousepad", "timeout": patience},
		{"action": "type", "text": text},
		{"action": "click", "text": "File", "timeout": patience},
		{"action": "click", "text": "Save As", "timeout": patience},
		{"action": "wait", "text": "Cancel", "timeout": patience},
		{"action": "type", "text": "/tmp/by-mcp.txt"},
		{"action": "click", "text": "Save", "role": "button", "timeout": patience},
		{"action": "wait", "text": "by-mcp.txt - Mousepad", "timeout": patience},
	}})
	assert.Equal(t, text, client.Call("exec", mcpclient.Arguments{"command": "cat /tmp/by-mcp.txt"}).Text())
	assert.Equal(t, 3, client.Calls-before, "no other call had to be repeated")
	assert.Equal(t, text, desktop.ReadFile("/tmp/by-mcp.txt"))
	assert.NotEmpty(t, client.Call("exec", mcpclient.Arguments{"command": "sleep 3"}).Progress, "a call reports progress every second")

	assert.Regexp(t, `^mcp-\w+ is running .* someone's real machine`, up.Text())
	size, err := jpeg.DecodeConfig(bytes.NewReader(acted.Content[1].Data))
	require.NoError(t, err)
	assert.Equal(t, [2]int{1280, 720}, [2]int{size.Width, size.Height})
	host.Name = strings.Fields(up.Text())[0]

	t.Run("a 2025 client clicks an element's pixel, and gets files only inside its root", func(t *testing.T) {
		old := mcpclient.Connect(t, host, "2025-11-25")
		listing := old.Call("elements", mcpclient.Arguments{"query": "Help"}).Text()
		centre := regexp.MustCompile(`(?m)"Help" (\d+),(\d+)$`).FindStringSubmatch(listing)
		require.NotNil(t, centre, listing)
		x, _ := strconv.Atoi(centre[1])
		y, _ := strconv.Atoi(centre[2])
		old.Call("act", mcpclient.Arguments{"steps": []mcpclient.Arguments{{"action": "click", "at": []int{x, y}}, {"action": "wait", "text": "About", "timeout": patience}}})

		assert.True(t, old.Try("copy", mcpclient.Arguments{"direction": "pull", "guest": "/tmp/by-mcp.txt", "local": client.Root}).IsError)
		old.Call("copy", mcpclient.Arguments{"direction": "pull", "guest": "/tmp/by-mcp.txt", "local": "."})
		pulled, err := os.ReadFile(filepath.Join(old.Root, "by-mcp.txt"))
		require.NoError(t, err)
		assert.Equal(t, text, string(pulled))
	})

	client.Call("vm_down", mcpclient.Arguments{"delete": true})
	assert.Equal(t, "no", host.Status("exists"))
	assert.Contains(t, client.Try("screenshot", mcpclient.Arguments{}).Text(), "call vm_up")
}

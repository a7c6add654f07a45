package fresh_test

import (
	"bytes"
	"encoding/json"
	"image/jpeg"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// mcpClient is the official TypeScript SDK, connected to `tart-remote mcp`.
type mcpClient struct {
	t       *testing.T
	calls   *json.Encoder
	results *json.Decoder
	process *testkit.Process
	// root is the one folder that the client offers.
	root string
	made int
}

type mcpArguments = map[string]any

type mcpResult struct {
	IsError bool
	Content []struct {
		Text string
		Data []byte
	}
	Progress []string
}

func (r mcpResult) text() string { return r.Content[0].Text }

func connectMCP(t *testing.T, host testkit.VM, protocol string, flags ...string) *mcpClient {
	t.Helper()
	folder := filepath.Join(testkit.Root(t), "test/fresh/testdata/mcp-client")
	if exec.Command("npm", "--prefix", folder, "ls").Run() != nil {
		testkit.Run(t, exec.Command("npm", "--prefix", folder, "ci", "--no-audit", "--no-fund")).OK(t)
	}
	c := &mcpClient{t: t, root: t.TempDir()}
	cmd := exec.Command("node", append([]string{filepath.Join(folder, "client.js"), protocol, c.root, testkit.Binary(t), "mcp"}, flags...)...)
	cmd.Env = host.Env()
	calls, err := cmd.StdinPipe()
	require.NoError(t, err)
	results, err := cmd.StdoutPipe()
	require.NoError(t, err)
	c.calls, c.results, c.process = json.NewEncoder(calls), json.NewDecoder(results), testkit.Start(t, cmd)
	t.Cleanup(func() {
		calls.Close()
		c.process.Wait().OK(t) // it fails if stdout held anything but the protocol
	})

	var hello struct {
		Protocol string
		Tools    []struct{ Name string }
	}
	require.NoError(t, c.results.Decode(&hello), c.process.Stderr())
	require.Equal(t, protocol, hello.Protocol)
	require.Len(t, hello.Tools, 12)
	return c
}

func (c *mcpClient) try(tool string, arguments mcpArguments) (result mcpResult) {
	c.t.Helper()
	c.made++
	require.NoError(c.t, c.calls.Encode(mcpArguments{"name": tool, "arguments": arguments}))
	require.NoError(c.t, c.results.Decode(&result), c.process.Stderr())
	return result
}

// call repeats a call for as long as the server asks for that.
func (c *mcpClient) call(tool string, arguments mcpArguments) mcpResult {
	c.t.Helper()
	var progress []string
	for {
		result := c.try(tool, arguments)
		require.False(c.t, result.IsError, "%s: %s", tool, result.text())
		if progress = append(progress, result.Progress...); !strings.Contains(result.text(), "to go on waiting") {
			result.Progress = progress
			return result
		}
	}
}

func TestAnMCPClientBootsAGuestAndSavesAFileFromTheEditor(t *testing.T) {
	host := testkit.NewVM(t, "unused")
	host.Name = "" // the server picks the name
	client := connectMCP(t, host, "2026-07-28", "--image", testkit.DesktopImage(t), "--cpu", "1", "--memory", "1024", "--display", "1600x900")
	t.Cleanup(func() { client.try("vm_down", mcpArguments{"delete": true}) })
	const text = "Grüße, $HOME <b>"
	patience := testkit.Patience.Seconds()

	up := client.call("vm_up", mcpArguments{})
	booting := client.made // one call for each 40 s of the boot
	client.call("open", mcpArguments{"target": "mousepad"})
	acted := client.call("act", mcpArguments{"steps": []mcpArguments{
		{"action": "wait", "text": "Mousepad", "timeout": patience},
		{"action": "type", "text": text},
		{"action": "click", "text": "File", "timeout": patience},
		{"action": "click", "text": "Save As", "timeout": patience},
		{"action": "wait", "text": "Cancel", "timeout": patience},
		{"action": "type", "text": "/tmp/by-mcp.txt"},
		{"action": "click", "text": "Save", "role": "button", "timeout": patience},
		{"action": "wait", "text": "by-mcp.txt - Mousepad", "timeout": patience},
	}})
	assert.Equal(t, text, client.call("exec", mcpArguments{"command": "cat /tmp/by-mcp.txt"}).text())
	assert.Equal(t, 3, client.made-booting, "no other call had to be repeated")
	t.Logf("%d tool calls", client.made)

	assert.Regexp(t, `^mcp-\w+ is running .* time to live is 30m`, up.text())
	assert.NotEmpty(t, up.Progress)
	size, err := jpeg.DecodeConfig(bytes.NewReader(acted.Content[1].Data))
	require.NoError(t, err)
	assert.Equal(t, [2]int{1280, 720}, [2]int{size.Width, size.Height})
	host.Name = strings.Fields(up.text())[0]

	t.Run("a 2025 client clicks an element's pixel, and gets files only inside its root", func(t *testing.T) {
		old := connectMCP(t, host, "2025-11-25")
		listing := old.call("elements", mcpArguments{"query": "Help"}).text()
		centre := regexp.MustCompile(`(?m)"Help" (\d+),(\d+)$`).FindStringSubmatch(listing)
		require.NotNil(t, centre, listing)
		x, _ := strconv.Atoi(centre[1])
		y, _ := strconv.Atoi(centre[2])
		old.call("act", mcpArguments{"steps": []mcpArguments{{"action": "click", "at": []int{x, y}}, {"action": "wait", "text": "About", "timeout": patience}}})

		assert.True(t, old.try("copy", mcpArguments{"direction": "pull", "guest": "/tmp/by-mcp.txt", "local": client.root}).IsError)
		old.call("copy", mcpArguments{"direction": "pull", "guest": "/tmp/by-mcp.txt", "local": "."})
		pulled, err := os.ReadFile(filepath.Join(old.root, "by-mcp.txt"))
		require.NoError(t, err)
		assert.Equal(t, text, string(pulled))
	})

	client.call("vm_down", mcpArguments{"delete": true})
	assert.Equal(t, "no", host.Status("exists"))
	assert.Contains(t, client.try("screenshot", mcpArguments{}).text(), "call vm_up")
}

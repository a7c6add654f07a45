// Package mcpclient drives `tart-remote mcp` with a client that shares no code with it.
package mcpclient

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// Client is the official TypeScript SDK, connected to `tart-remote mcp`.
type Client struct {
	t        *testing.T
	requests *json.Encoder
	results  *json.Decoder
	process  *testkit.Process
	// Root is the one folder that the client offers.
	Root string
	// Calls counts the tool calls so far.
	Calls int
	Tools []Tool
}

// Tool is what the server declares.
type Tool struct {
	Name, Description string
	InputSchema       json.RawMessage
}

// Arguments are a tool's, in their JSON form.
type Arguments = map[string]any

// Result is what a tool returned, and the progress that it reported before.
type Result struct {
	IsError bool
	Content []struct {
		Text string
		Data []byte
	}
	Progress []string
}

// Text returns the first content.
func (r Result) Text() string { return r.Content[0].Text }

// Connect starts `tart-remote mcp` with the flags, and requires that version of the protocol.
func Connect(t *testing.T, host testkit.VM, protocol string, flags ...string) *Client {
	t.Helper()
	return ConnectWithEnv(t, host.Env(), protocol, flags...)
}

// ConnectWithEnv is Connect for a server with exactly these variables.
func ConnectWithEnv(t *testing.T, env []string, protocol string, flags ...string) *Client {
	t.Helper()
	folder := testkit.InstallNodePackages(t, "internal/testkit/mcpclient/testdata")
	c := &Client{t: t, Root: t.TempDir()}
	cmd := exec.Command("node", append([]string{filepath.Join(folder, "client.js"), protocol, c.Root, testkit.Binary(t), "mcp"}, flags...)...)
	cmd.Env = env
	requests, err := cmd.StdinPipe()
	require.NoError(t, err)
	results, err := cmd.StdoutPipe()
	require.NoError(t, err)
	c.requests, c.results, c.process = json.NewEncoder(requests), json.NewDecoder(results), testkit.Start(t, cmd)
	t.Cleanup(func() {
		requests.Close()
		c.process.Wait().OK(t) // it fails if stdout held anything but the protocol
	})

	var hello struct {
		Protocol string
		Tools    []Tool
	}
	require.NoError(t, c.results.Decode(&hello), c.process.Stderr())
	require.Equal(t, protocol, hello.Protocol)
	require.Len(t, hello.Tools, 12)
	c.Tools = hello.Tools
	return c
}

// Try makes one call, which may fail.
func (c *Client) Try(tool string, arguments Arguments) (result Result) {
	c.t.Helper()
	c.Calls++
	require.NoError(c.t, c.requests.Encode(Arguments{"name": tool, "arguments": arguments}))
	require.NoError(c.t, c.results.Decode(&result), c.process.Stderr())
	return result
}

// Call repeats a call for as long as the server asks for that.
func (c *Client) Call(tool string, arguments Arguments) Result {
	c.t.Helper()
	var progress []string
	for {
		result := c.Try(tool, arguments)
		require.False(c.t, result.IsError, "%s: %s", tool, result.Text())
		if progress = append(progress, result.Progress...); !strings.Contains(result.Text(), "to go on waiting") {
			result.Progress = progress
			return result
		}
	}
}

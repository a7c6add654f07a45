package pages_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/pages"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

// browser is a headless Chromium, driven through the DevTools protocol on a pair of pipes.
type browser struct {
	t        *testing.T
	requests *os.File
	replies  *bufio.Reader
	session  string
}

func startBrowser(t *testing.T) *browser {
	theirIn, requests, err := os.Pipe()
	require.NoError(t, err)
	replies, theirOut, err := os.Pipe()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
		"--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+t.TempDir(), "about:blank")
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	require.NoError(t, cmd.Start())
	theirIn.Close()
	theirOut.Close()
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // it was killed
		requests.Close()
		replies.Close()
	})
	b := &browser{t: t, requests: requests, replies: bufio.NewReader(replies)}
	var ids struct{ TargetID, SessionID string }
	b.call(&ids, "Target.createTarget", `{"url": "about:blank"}`)
	b.call(&ids, "Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`, ids.TargetID))
	b.session = ids.SessionID
	b.call(&ids, "Emulation.setDeviceMetricsOverride", `{"width": 320, "height": 800, "deviceScaleFactor": 1, "mobile": false}`)
	return b
}

func (b *browser) call(result any, method, params string) {
	_, err := fmt.Fprintf(b.requests, `{"id": 1, "sessionId": %q, "method": %q, "params": %s}`+"\x00", b.session, method, params)
	require.NoError(b.t, err)
	var reply struct {
		ID            int
		Result, Error json.RawMessage
	}
	for reply.ID == 0 {
		data, err := b.replies.ReadBytes(0)
		require.NoError(b.t, err)
		require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &reply))
	}
	require.Empty(b.t, string(reply.Error), method)
	require.NoError(b.t, json.Unmarshal(reply.Result, result))
}

// shown is what testdata/inspect.js finds.
type shown struct {
	Text                        string
	Pictures, Videos            []int
	Marks                       [][2]int
	Scripts                     int
	Styled, Overflows, RunsCode bool
}

func (b *browser) open(path string) shown {
	var reply struct {
		Result           struct{ Value shown }
		ExceptionDetails json.RawMessage
	}
	b.call(&reply, "Page.navigate", fmt.Sprintf(`{"url": %q}`, &url.URL{Scheme: "file", Path: path}))
	b.call(&reply, "Runtime.evaluate", fmt.Sprintf(`{"expression": %q, "awaitPromise": true, "returnByValue": true}`, read(b.t, "testdata/inspect.js")))
	require.Empty(b.t, string(reply.ExceptionDetails))
	return reply.Result.Value
}

func TestThePagesWorkFromDiskInABrowser(t *testing.T) {
	testkit.SkipIfShort(t, "a browser")
	testkit.Needs(t, "chromium", "ffmpeg")
	const markup = `</pre></bdi><script>alert(1)</script><img src=x>&amp;WWWWWWWWWWWWWWWWWWWW`
	home := t.TempDir()
	r := prepare(t, filepath.Join(home, "report"))
	run := r.fullRun(markup)
	video := run.Tests[0].Attempts[0].Failure.Evidence.Files.Video
	output, err := exec.Command("ffmpeg", "-f", "lavfi", "-i", "testsrc=s=64x48:d=0.2", "-pix_fmt", "yuv420p", video).CombinedOutput()
	require.NoError(t, err, "%s", output)
	r.write(run)

	file, err := os.Create(filepath.Join(home, "trace.html"))
	require.NoError(t, err)
	trace, err := pages.NewTrace(file, "vm")
	require.NoError(t, err)
	require.NoError(t, trace.Add(pages.TraceRow{
		Command: markup + "[command]", Note: markup + "[note]", Omitted: markup + "[omitted]", Failure: markup + "[failure]",
		Picture: &api.Picture{Data: []byte(read(t, r.picture("trace.png"))), Screen: api.Size{Width: 160, Height: 100}}, Marks: []api.Point{{X: 40, Y: 75}},
	}))
	require.NoError(t, trace.Close())
	require.NoError(t, file.Close())

	moved := filepath.Join(home, "moved #1 100% é")
	require.NoError(t, os.Rename(r.dir, moved))
	b := startBrowser(t)
	check := func(path string, fields []string, want shown) {
		got := b.open(path)
		for _, field := range fields {
			assert.Contains(t, got.Text, markup+"["+field+"]")
		}
		got.Text = ""
		assert.Equal(t, want, got, path)
	}
	mark := [][2]int{{25, 75}}
	check(filepath.Join(moved, "index.html"), fields, shown{Pictures: []int{80, 80, 80, 80, 80, 80}, Videos: []int{64}, Marks: mark, Styled: true})
	check(file.Name(), []string{"command", "note", "omitted", "failure"}, shown{Pictures: []int{80}, Videos: []int{}, Marks: mark, Styled: true})
}

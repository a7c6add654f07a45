// Package chromium drives a headless Chromium through the DevTools protocol, as the
// browser of a person who opens tart-remote's own pages. Its input is trusted, as a keyboard's is.
package chromium

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// patience is short, so that a wrong result fails soon.
const patience = time.Minute

//go:embed testdata/witness.js
var witness string

// Params are those of a method of the protocol.
type Params map[string]any

// Browser is one process. Use it from one goroutine.
type Browser struct {
	t         testing.TB
	requests  *os.File
	replies   *os.File
	reader    *bufio.Reader
	downloads string
}

// Start starts a browser that can reach only this machine, and kills it when the test ends.
func Start(t testing.TB) *Browser {
	t.Helper()
	testkit.SkipIfShort(t, "a browser")
	testkit.Needs(t, "chromium")
	theirIn, requests, err := os.Pipe()
	require.NoError(t, err)
	replies, theirOut, err := os.Pipe()
	require.NoError(t, err)
	b := &Browser{t: t, requests: requests, replies: replies, reader: bufio.NewReader(replies), downloads: t.TempDir()}
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+t.TempDir(), "about:blank")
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
	b.call(t, "", "Browser.setDownloadBehavior", Params{"behavior": "allow", "downloadPath": b.downloads}, nil)
	b.call(t, "", "Browser.grantPermissions", Params{"permissions": []string{"clipboardReadWrite", "clipboardSanitizedWrite"}}, nil)
	return b
}

func (b *Browser) call(t testing.TB, session, method string, params Params, result any) {
	t.Helper()
	request, err := json.Marshal(Params{"id": 1, "sessionId": session, "method": method, "params": params})
	require.NoError(t, err)
	_, err = b.requests.Write(append(request, 0))
	require.NoError(t, err)
	require.NoError(t, b.replies.SetReadDeadline(time.Now().Add(testkit.Patience)))
	var reply struct {
		ID            int
		Result, Error json.RawMessage
	}
	for reply.ID == 0 {
		data, err := b.reader.ReadBytes(0)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data[:len(data)-1], &reply))
	}
	require.Empty(t, string(reply.Error), method)
	if result != nil {
		require.NoError(t, json.Unmarshal(reply.Result, result))
	}
}

// Tab is a page in a window of its own.
type Tab struct {
	T               testing.TB
	browser         *Browser
	target, session string
}

// NewTab opens a blank one. Each of its pages gets testdata/witness.js.
func (b *Browser) NewTab(t testing.TB, width, height int) *Tab {
	t.Helper()
	var ids struct{ TargetID, SessionID string }
	b.call(t, "", "Target.createTarget", Params{"url": "about:blank", "newWindow": true}, &ids)
	b.call(t, "", "Target.attachToTarget", Params{"targetId": ids.TargetID, "flatten": true}, &ids)
	tab := &Tab{T: t, browser: b, target: ids.TargetID, session: ids.SessionID}
	tab.Call("Page.enable", nil)
	tab.Call("Page.addScriptToEvaluateOnNewDocument", Params{"source": witness})
	tab.Call("Emulation.setFocusEmulationEnabled", Params{"enabled": true})
	tab.Resize(width, height, 1)
	return tab
}

// Call calls a method of the protocol.
func (tab *Tab) Call(method string, params Params) {
	tab.T.Helper()
	tab.browser.call(tab.T, tab.session, method, params, nil)
}

// Resize sets the page's size, and how many pixels the display has for each of the page's.
func (tab *Tab) Resize(width, height int, density float64) {
	tab.Call("Emulation.setDeviceMetricsOverride", Params{"width": width, "height": height, "deviceScaleFactor": density, "mobile": false})
}

// SetDark sets the person's preference.
func (tab *Tab) SetDark(dark bool) {
	scheme := map[bool]string{false: "light", true: "dark"}[dark]
	tab.Call("Emulation.setEmulatedMedia", Params{"features": []Params{{"name": "prefers-color-scheme", "value": scheme}}})
}

// Go returns once the page has begun to load.
func (tab *Tab) Go(url string) { tab.Call("Page.navigate", Params{"url": url}) }

// Close closes the tab, unless it is closed.
func (tab *Tab) Close() {
	if tab.target != "" {
		tab.browser.call(tab.T, "", "Target.closeTarget", Params{"targetId": tab.target}, nil)
	}
	tab.target = ""
}

// Eval awaits the value of some JavaScript.
func Eval[Value any](tab *Tab, script string) Value {
	tab.T.Helper()
	var reply struct {
		Result           struct{ Value Value }
		ExceptionDetails json.RawMessage
	}
	tab.browser.call(tab.T, tab.session, "Runtime.evaluate", Params{"expression": script, "awaitPromise": true, "returnByValue": true}, &reply)
	require.Empty(tab.T, string(reply.ExceptionDetails), script)
	return reply.Result.Value
}

// Await waits until some JavaScript is true.
func (tab *Tab) Await(format string, args ...any) {
	tab.T.Helper()
	script := fmt.Sprintf(format, args...)
	for deadline := time.Now().Add(patience); !Eval[bool](tab, "(async () => Boolean("+script+"))()"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tab.Photograph("failure-" + filepath.Base(tab.T.Name()))
			require.Fail(tab.T, "gave up waiting for "+script, Eval[string](tab, "document.body.innerText"))
		}
	}
}

// AwaitText waits until an element shows a text.
func (tab *Tab) AwaitText(selector, text string) {
	tab.T.Helper()
	tab.Await("witness.shown(%q)?.innerText.includes(%q)", selector, text)
}

// Text is empty unless the element shows.
func (tab *Tab) Text(selector string) string {
	return Eval[string](tab, fmt.Sprintf(`witness.shown(%q)?.innerText ?? ""`, selector))
}

// Downloaded waits for a file, and returns its path.
func (tab *Tab) Downloaded(name string) string {
	path := filepath.Join(tab.browser.downloads, name)
	testkit.Eventually(tab.T, name+" is downloaded", func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
	return path
}

// Screenshot is a PNG of the page.
func (tab *Tab) Screenshot() []byte {
	var reply struct{ Data string }
	tab.browser.call(tab.T, tab.session, "Page.captureScreenshot", nil, &reply)
	data, err := base64.StdEncoding.DecodeString(reply.Data)
	require.NoError(tab.T, err)
	return data
}

// Photograph saves a screenshot in the folder TEST_PICTURES, if that is set.
func (tab *Tab) Photograph(name string) {
	if folder := os.Getenv("TEST_PICTURES"); folder != "" {
		require.NoError(tab.T, os.MkdirAll(folder, 0o777))
		require.NoError(tab.T, os.WriteFile(filepath.Join(folder, name+".png"), tab.Screenshot(), 0o666))
	}
}

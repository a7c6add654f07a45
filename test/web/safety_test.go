package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/pkg/api"
)

// client speaks to the server as any program could, without the page's own checks.
type client struct {
	t    *testing.T
	ctx  context.Context
	conn *websocket.Conn
}

func partsOf(t *testing.T, address string) (host, token string) {
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	return parsed.Host, strings.TrimPrefix(parsed.Fragment, "token=")
}

func dial(t *testing.T, host, greeting string) client {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	t.Cleanup(cancel)
	conn, _, err := websocket.Dial(ctx, "ws://"+host+"/socket", nil) //nolint:bodyclose // the connection has it
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	conn.SetReadLimit(-1)
	c := client{t, ctx, conn}
	c.send(greeting)
	return c
}

func (c client) send(message string) {
	require.NoError(c.t, c.conn.Write(c.ctx, websocket.MessageText, []byte(message)))
}

// failureOf is empty if the request works.
func (c client) failureOf(fields string) string {
	c.send(`{"id": 1, ` + fields + `}`)
	for {
		kind, data, err := c.conn.Read(c.ctx)
		require.NoError(c.t, err)
		var event struct {
			Reply *struct{ Failure struct{ Message string } }
		}
		if kind == websocket.MessageText {
			require.NoError(c.t, json.Unmarshal(data, &event))
		}
		if event.Reply != nil {
			return event.Reply.Failure.Message
		}
	}
}

func TestTheServerIsSafeByDefault(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	vm, browser := desktop.VM, chromium.Start(t)
	address := serve(t, vm)
	host, token := partsOf(t, address)

	t.Run("it listens on the loopback address alone", func(t *testing.T) {
		_, port, _ := net.SplitHostPort(host)
		number, _ := strconv.Atoi(port)
		sockets, err := os.ReadFile("/proc/thread-self/net/tcp") // /proc/net is the main thread's, which may have entered a desktop's network
		require.NoError(t, err)
		assert.Contains(t, string(sockets), fmt.Sprintf("0100007F:%04X 00000000:0000 0A", number))
		vm.Run("view", "--web", "--port", port).Exits(t, 1, "address already in use", "--port")
		vm.Run("view", "--web", "--vm", "mistyped").Exits(t, 3, "there is no VM named mistyped")
		vm.Run("view", "--port", "8000").Exits(t, 2, "--port needs --web")
	})

	t.Run("a foreign host or origin is refused", func(t *testing.T) {
		for _, test := range []struct {
			host, origin string
			want         int
		}{
			{host, "http://" + host, http.StatusSwitchingProtocols},
			{"LocalHost:9", "http://localhost:9", http.StatusSwitchingProtocols},
			{"rebound.example:9", "http://rebound.example:9", http.StatusForbidden},
			{"127.0.0.1.example", "", http.StatusForbidden},
			{host, "http://127.0.0.1:9", http.StatusForbidden},
			{host, "null", http.StatusForbidden},
		} {
			options := &websocket.DialOptions{Host: test.host, HTTPHeader: http.Header{"Origin": {test.origin}}}
			conn, response, err := websocket.Dial(t.Context(), "ws://"+host+"/socket", options) //nolint:bodyclose // the connection has it
			if assert.Equal(t, test.want, response.StatusCode, "%+v", test); err == nil {
				require.NoError(t, conn.CloseNow())
			}
			assert.Contains(t, response.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
		}
	})

	t.Run("nothing comes without the token", func(t *testing.T) {
		for _, greeting := range []string{`{}`, `{"token": "` + token[1:] + `"}`, `{"type": "vms", "id": 1}`} {
			c := dial(t, host, greeting)
			_, data, err := c.conn.Read(c.ctx)
			assert.EqualValues(t, 4401, websocket.CloseStatus(err), "%s", data)
		}
		page := browser.OpenViewer(t, "http://"+host+"/", screen)
		page.AwaitText("#outage", "the token is missing or wrong")
		page.Photograph("no-token")
		page.Go(address)
		page.AwaitScreen()
	})

	t.Run("the server enforces --read-only", func(t *testing.T) {
		typed := desktop.In(t).Witness().OpenTypescript()
		address := serve(t, vm, "--read-only")
		host, token := partsOf(t, address)
		c := dial(t, host, `{"token": "`+token+`"}`)
		require.Empty(t, c.failureOf(`"type": "inspect", "at": {"x": 5, "y": 5}`))
		for _, kind := range []string{"text", "paste", "key", "mouse", "take", "clipboard", "steer", "record", "hover", "open", "script", "invented"} {
			assert.Equal(t, "this viewer is read-only", c.failureOf(`"type": "`+kind+`", "text": "xterm", "key": "x", "on": true, "at": {"x": 5, "y": 5}`))
		}
		page := watch(t, browser, address)
		assert.Equal(t, "Read-only", page.Text("#read-only"))
		assert.Empty(t, page.Text("#control"))
		page.Photograph("read-only")
		vm.Run("type", "agent").OK(t)
		desktop.In(t).Witness().AwaitFile(typed, "agent")
	})

	t.Run("the guest's text stays text", func(t *testing.T) {
		const markup = `<img src=x onerror=alert(1)></pre><b>`
		desktop := desktop.In(t)
		desktop.OpenBrowser(apps.Chromium).Show(t, "<button>"+strings.ReplaceAll(markup, "<", "&lt;")+"</button>")
		page, at := watch(t, browser, address), centreOf(desktop.VM, markup, api.RoleButton)
		vm.Run("expect", "--text", markup, "--disabled", "--timeout", "1s").Exits(t, 5)
		page.AwaitText("#step-list .callout", markup)
		page.ClickButton("Inspect")
		page.MoveTo(page.At(at.X, at.Y))
		page.AwaitText("#controls", markup)
		page.AwaitText("#outlines", markup)
		startRecording(page)
		page.ClickOn(at)
		page.AwaitText("#script", markup)
		assert.Zero(t, chromium.Eval[int](page.Tab, `document.querySelectorAll("main img").length`))

		assert.True(t, chromium.Eval[bool](page.Tab, `try { document.body.innerHTML = "<b>"; false } catch { true }`), "the policy forbids markup")
		page.Await("witness.errors.splice(0).length == 1")
	})
}

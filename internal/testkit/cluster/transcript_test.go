package cluster_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit/cluster"
)

// exchange is a file of testdata: a request to a real controller, and its answer.
type exchange struct {
	method, path, login, body string
	answer                    reply
}

func readExchange(t *testing.T, name string) exchange {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".txt")
	require.NoError(t, err)
	// The fake runs no startup script.
	text := strings.NewReplacer(
		"\r", "", "amd64", runtime.GOARCH, "example.test/base:latest", cluster.BareImage, ", running startup script...", "",
		`,"startup_script":{"script_content":"echo hello $OWNER","env":{"OWNER":"alice"}}`, "",
	).Replace(string(data))
	parts := regexp.MustCompile(`(?s)^> (\S+) (\S+)\n> \(Basic auth: (\S+)\)\n(?:> ([^\n]*)\n)?.*?HTTP/1.1 (\d+)[^\n]*\n(.*?)\n\n(.*)`).FindStringSubmatch(text)
	require.NotNil(t, parts, name)
	e := exchange{parts[1], parts[2], parts[3], parts[4], reply{header: http.Header{}, body: strings.TrimSpace(parts[7])}}
	_, err = fmt.Sscan(parts[5], &e.answer.status)
	require.NoError(t, err)
	for line := range strings.SplitSeq(parts[6], "\n") {
		key, value, _ := strings.Cut(line, ": ")
		e.answer.header.Set(key, value)
	}
	return e
}

// varying matches what differs from run to run. A zero time is not among it.
var varying = regexp.MustCompile(`2\d{3}-\d\d-\d\dT[^"]+|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{32}`)

// steady returns JSON without the values that depend on the moment or the machine.
func steady(t *testing.T, body string) string {
	t.Helper()
	if body == "" {
		return ""
	}
	var value any
	require.NoError(t, json.Unmarshal([]byte(varying.ReplaceAllString(body, "*")), &value), body)
	blur(value)
	text, err := json.MarshalIndent(value, "", " ")
	require.NoError(t, err)
	return string(text)
}

func blur(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			blur(item)
		}
	case map[string]any:
		for key, item := range value {
			blur(item)
			if slices.Contains([]string{"version", "commit", "org.cirruslabs.logical-cores", "org.cirruslabs.memory-mib"}, key) {
				value[key] = "*"
			}
		}
		// The conditions follow a change of status some seconds later.
		if conditions, ok := value["conditions"].([]any); ok && value["status"] == "running" {
			value["conditions"] = conditions[:1]
		} else if value["status"] == "failed" {
			delete(value, "conditions")
		}
	}
}

func summary(t *testing.T, r reply) string {
	t.Helper()
	return fmt.Sprintf("%d\ntype: %s\ncursor: %t\n%s", r.status, r.header.Get("Content-Type"), r.header.Get("X-Next-Cursor") != "", steady(t, r.body))
}

type player struct {
	t       *testing.T
	clients map[string]client
}

func newPlayer(t *testing.T, c *cluster.Cluster) player {
	wrong, nobody := c.Login(), c.Login()
	wrong.Token, nobody.Account = "wrong", ""
	return player{t, map[string]client{
		"ci:ci-token": newClient(t, c.Login()), "reader:reader-token": newClient(t, c.ReaderLogin()),
		"ci:wrong": newClient(t, wrong), "none": newClient(t, nobody),
	}}
}

func (p player) play(name string) (want, got string) {
	p.t.Helper()
	e := readExchange(p.t, name)
	return summary(p.t, e.answer), summary(p.t, p.clients[e.login].do(e.method, e.path, e.body))
}

func (p player) expect(names ...string) {
	p.t.Helper()
	for _, name := range names {
		want, got := p.play(name)
		assert.Equal(p.t, want, got, name)
	}
}

// await repeats a request until it gets the recorded answer. If it never does, it shows the difference.
func (p player) await(name string) {
	p.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for range time.Tick(50 * time.Millisecond) {
		if want, got := p.play(name); want == got || time.Now().After(deadline) {
			require.Equal(p.t, want, got, name)
			return
		}
	}
}

func TestTheControllerAnswersAsTheRecordedOneDid(t *testing.T) {
	c, api := start(t, cluster.Worker{Name: "mac1", Slots: 2, Labels: map[string]string{"model": "mini"}})
	p := newPlayer(t, c)
	p.expect("root-no-auth", "info", "401-no-auth", "401-bad-token", "401-missing-role", "cluster-settings-401", "workers")
	p.expect("list-empty", "404-get", "404-delete", "400-bad-json", "400-hostdir", "412-bad-name", "create", "409-create")
	p.await("get-pending-cloning")

	changes, err := api.watch(t.Context(), "demo")
	require.NoError(t, err)
	c.FinishCloning()
	// This watch began one change later than the recorded one.
	recorded, lines := strings.Split(readExchange(t, "watch").answer.body, "\n"), bufio.NewScanner(changes)
	for _, want := range []string{strings.Replace(recorded[1], "MODIFIED", "ADDED", 1), recorded[2], recorded[3]} {
		require.True(t, lines.Scan())
		for strings.Contains(lines.Text(), "configuring VM...") { // a real worker's report may catch this step
			require.True(t, lines.Scan())
		}
		assert.Equal(t, steady(t, want), steady(t, lines.Text()))
	}
	p.expect("get-running", "port-forward-closed-port", "port-forward-wait0", "port-forward-404", "create-missing-image")
	p.await("get-failed")
	p.expect("port-forward-417", "create-owner-label", "create-meta")
	awaitStatus(t, c, "Demo", "running")
	p.expect("get-pending-unmatched-label", "create-third", "port-forward-408", "get-pending-queued")
	p.expect("events-post", "events-post-2", "events-newest", "list-filter-name", "put-labels-ignored", "put-stop")
	p.await("get-stopped")
	p.expect("412-put-start")
	awaitStatus(t, c, "third", "running")

	c.StopController()
	c.StartController()
	p = newPlayer(t, c)
	p.expect("get-after-controller-restart", "delete", "404-after-delete", "delete-stopped", "create-again")
	awaitStatus(t, c, "again", "running")
	c.KillWorker("mac1")
	p.expect("get-worker-down", "port-forward-worker-down")
}

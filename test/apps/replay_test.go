package apps_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/pkg/api"
)

// traces records a session, and returns its script's path and what `trace stop` did.
func (u user) traces(session func()) (string, testkit.Result) {
	u.t.Helper()
	dir := u.t.TempDir()
	u.does("trace", "start")
	session()
	stop := u.VM.Run("trace", "stop", dir).OK(u.t)
	script := filepath.Join(dir, "replay.txt")
	u.t.Log(readFile(u.t, script))
	return script, stop
}

// ref is that of the nth element with a role and a label, from 0.
func (u user) ref(role api.Role, label string, nth int) string {
	u.t.Helper()
	return string(u.element(role, label, nth).Ref)
}

func (u user) element(role api.Role, label string, nth int) api.Element {
	u.t.Helper()
	listed := u.lists(role, label)
	require.Greater(u.t, len(listed), nth, "the %s %q", role, label)
	return listed[nth]
}

// within is a point some eighths of the way through an element, and just above its middle.
func within(e api.Element, eighths int) string {
	return api.Point{X: e.Frame.X + e.Frame.Width*eighths/8, Y: e.Frame.Centre().Y - 2}.String()
}

// TEST_REPLAYS sets how often the session is replayed in each browser.
func TestAnExploredSessionReplaysAfterThePageHasMoved(t *testing.T) {
	inParallel(t, apps.Browsers(), func(t *testing.T, browser apps.Browser) {
		desktop := apps.NewDesktop(t)
		u, tab := newUser(t, desktop), desktop.OpenBrowser(browser)
		open := func(u user, names string, banner bool) {
			tab.Show(u.t, fmt.Sprintf("%s<script>show(%s, %t)</script>", readFile(u.t, "testdata/accounts.html"), names, banner))
			u.does("wait", "--text", "First page")
		}
		want := []string{"delete Bob", "inbox", "edit Carol", "note ${not} a name", "next moved Pro true", "finish"}

		open(u, `["Alice", "Bob", "Carol", "Dave"]`, false)
		script, stop := u.traces(func() {
			bob := u.ref(api.RoleButton, "Delete", 1)
			u.does("click", bob, "--timeout", "3s")
			u.does("expect", bob, "--absent")
			u.does("click", within(u.element(api.RoleLink, "Inbox (4)", 0), 1))
			u.does("click", within(u.element(api.RoleButton, "Edit", 1), 2))
			u.does("click", within(u.element(api.RoleTextField, "Note", 0), 1))
			u.does("type", "${not} a name\n")
			reason := u.ref(api.RoleTextField, "Reason", 0)
			u.does("fill", reason, "moved")
			u.does("expect", reason, "--value", "moved")
			u.does("select", u.ref(api.RoleComboBox, "Plan", 0), "Pro")
			u.does("check", u.ref(api.RoleCheckBox, "Notify", 0))
			next := u.ref(api.RoleButton, "Next", 0)
			u.does("click", next)
			apps.Await(t, "the last page shows", 1, func() int { return len(u.lists(api.RoleText, "Last page")) })
			u.does("click", next)
		})
		tab.Events.Expect(t, want...)
		assert.Contains(t, stop.Stderr, "fragile")
		assert.Regexp(t, `# fragile.*\nclick --contains Inbox `, readFile(t, script))
		assert.Equal(t, 1, strings.Count(readFile(t, script), "# fragile"))

		for n := range testkit.Setting(t, "TEST_REPLAYS", 1) {
			t.Run("replay-"+strconv.Itoa(n+1), func(t *testing.T) {
				u := newUser(t, desktop)
				open(u, `["Aaron", "Bob Smith", "Alice", "Carol", "Bob", "Dave"]`, true)
				u.does("do", script)
				tab.Events.Expect(t, want...)
			})
		}
		t.Run("the-row-has-gone", func(t *testing.T) {
			u := newUser(t, desktop)
			open(u, `["Alice", "Bob Smith", "Carol"]`, false)
			u.VM.Run("do", script).Exits(t, 5, "Bob")
			tab.Eval(t, "drawn()", nil)
			tab.Events.Expect(t)
		})
	})
}

// Package apps_test finds controls by name in real browsers, toolkits and offices, with the shipped
// binary, and asserts on what the app received. Each case also runs alone, as in:
//
//	scripts/test ./test/apps -run Pages/firefox/wrapped-link
package apps_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/pkg/api"
)

// Browsers and offices keep a processor busy.
func TestMain(m *testing.M) { testkit.RunParallel(m, 2) }

// briefly is the timeout of a command that must fail.
const briefly = "300ms"

func readFile(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// inParallel runs a parallel subtest for each browser or toolkit.
func inParallel[Name ~string](t *testing.T, names []Name, test func(*testing.T, Name)) {
	t.Parallel()
	for _, name := range names {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			test(t, name)
		})
	}
}

// user runs the commands of one case.
type user struct {
	t *testing.T
	apps.Desktop
}

// newUser also reports what the desktop shows, if the test fails.
func newUser(t *testing.T, desktop apps.Desktop) user {
	u := user{t, desktop.In(t)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(u.evidence())
		}
	})
	return u
}

// evidence lists the front window's controls, and saves a screenshot that outlives the test.
func (u user) evidence() string {
	folder, err := os.MkdirTemp("", "failed-case-")
	require.NoError(u.t, err)
	picture := filepath.Join(folder, "screen.png")
	u.VM.Run("screenshot", picture)
	listing := u.VM.Run("elements")
	return "the screen is in " + picture + ", and the front window has:\n" + listing.Stdout + listing.Stderr
}

// does requires a command to succeed, and returns its output.
func (u user) does(args ...string) string {
	u.t.Helper()
	return u.VM.Run(args...).OK(u.t).Line()
}

// cannot requires that a command is understood, and fails or times out.
func (u user) cannot(args ...string) testkit.Result {
	u.t.Helper()
	result := u.VM.Run(append(args, "--timeout", briefly)...)
	require.Contains(u.t, []int{1, 5}, result.Code, "the command must fail: %s", result)
	return result
}

// timesOut requires a wait or an expectation to exit 5.
func (u user) timesOut(args ...string) testkit.Result {
	u.t.Helper()
	return u.cannot(args...).Exits(u.t, 5)
}

// says requires that an error holds each of the texts.
func (u user) says(result testkit.Result, texts ...string) {
	u.t.Helper()
	result.Exits(u.t, result.Code, texts...)
}

// gets requires `get` to print a value.
func (u user) gets(want string, locator ...string) {
	u.t.Helper()
	require.Equal(u.t, want, u.does(append([]string{"get"}, locator...)...), "get %q", locator)
}

// lists returns the elements that have a role and a label.
func (u user) lists(role api.Role, label string, flags ...string) []api.Element {
	u.t.Helper()
	var listing api.Listing
	require.NoError(u.t, json.Unmarshal([]byte(u.does(append([]string{"elements", "--json"}, flags...)...)), &listing))
	return slices.DeleteFunc(listing.Elements, func(e api.Element) bool { return e.Role != role || e.Label != label })
}

// awaitFront waits until the window that has the focus has, or no longer has, a title.
func (u user) awaitFront(title string, want bool) {
	u.t.Helper()
	apps.Await(u.t, "the front window is "+title, want, func() bool { return u.ActiveTitle() == title })
}

// appCase must pass on a new app, and also after the cases before it.
type appCase[App any] struct {
	name string
	run  func(user, App)
}

// runCases shares one app among the cases. After a failure it starts a new desktop, so that a dialog
// that was left open fails no other case.
func runCases[App any](t *testing.T, open func(apps.Desktop) App, cases []appCase[App]) {
	for len(cases) > 0 {
		func() {
			life := &scope{TB: t}
			defer life.end()
			desktop := apps.NewDesktop(life)
			app := open(desktop)
			for passed := true; passed && len(cases) > 0; cases = cases[1:] {
				passed = t.Run(cases[0].name, func(t *testing.T) { cases[0].run(newUser(t, desktop), app) })
			}
		}()
	}
}

// scope is a part of a test that cleans up before the test ends.
type scope struct {
	testing.TB
	cleanups []func()
}

func (s *scope) Cleanup(cleanup func()) { s.cleanups = append(s.cleanups, cleanup) }

func (s *scope) end() {
	for _, cleanup := range s.cleanups {
		defer cleanup()
	}
}

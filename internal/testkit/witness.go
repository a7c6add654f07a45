package testkit

import (
	"fmt"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"
)

// Witness starts apps on a Linux desktop and reads what they received.
type Witness struct {
	T testing.TB
	// Shell requires a bash script to succeed in the desktop's session, and returns its stdout.
	Shell func(script string) string
}

// Background starts a script, and kills it with its children when the test ends. It returns the id of
// their process group.
func (w Witness) Background(script string) string {
	w.T.Helper()
	group := strings.TrimSpace(w.Shell("setsid sh -c " + shellescape.Quote(script) + " >/dev/null 2>&1 </dev/null & echo $!"))
	w.T.Cleanup(func() {
		w.Shell(fmt.Sprintf("kill -KILL -- -%[1]s; while pgrep -g %[1]s -r D,R,S >/dev/null; do sleep 0.1; done", group))
	})
	return group
}

// OpenWindow is Background for an app. It returns once a window whose title holds the text has the focus.
func (w Witness) OpenWindow(script, title string) {
	w.T.Helper()
	group := w.Background(script)
	w.Shell(fmt.Sprintf("until xdotool getactivewindow getwindowname 2>/dev/null | grep -qF %s; do kill -0 %s || exit; sleep 0.2; done",
		shellescape.Quote(title), group))
}

// OpenTypescript opens a terminal that writes each key to a file, and returns the file's path.
func (w Witness) OpenTypescript() string {
	w.T.Helper()
	path := strings.TrimSpace(w.Shell("mktemp"))
	w.OpenWindow(fmt.Sprintf(`xterm -e 'stty -icanon -echo -isig; printf "\033]0;typescript\007"; cat >%s'`, path), "typescript")
	return path
}

// AwaitFile requires a file to come to hold a text, once it is that long.
func (w Witness) AwaitFile(path, want string) {
	w.T.Helper()
	got := w.Shell(fmt.Sprintf(`for _ in $(seq 150); do [ "$(wc -c <%[1]s)" -ge %[2]d ] && break; sleep 0.2; done 2>/dev/null; cat %[1]s`,
		shellescape.Quote(path), len(want)))
	require.Equal(w.T, want, got)
}

// KeysDown counts the keys that are down, on every keyboard of the X server.
func (w Witness) KeysDown() int {
	w.T.Helper()
	const script = `set -eo pipefail
xinput list --short | sed -n 's/.*id=\([0-9]*\).*slave  keyboard.*/\1/p' | xargs -n 1 xinput query-state`
	return strings.Count(w.Shell(script), "=down")
}

// Helpers lists the ids of the helper's processes.
func (w Witness) Helpers() []string {
	w.T.Helper()
	return strings.Fields(w.Shell(`pgrep -f "^$HOME/.cache/tart-remote/helper-" || [ $? = 1 ]`))
}

// SignalHelper requires that one helper runs, and sends it a signal, such as KILL.
func (w Witness) SignalHelper(signal string) {
	w.T.Helper()
	pids := w.Helpers()
	require.Len(w.T, pids, 1)
	w.Shell("kill -" + signal + " " + pids[0])
}

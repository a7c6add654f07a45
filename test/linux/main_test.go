// Package linux_test drives the shipped binary against a real Linux desktop under QEMU. Its tests
// share one guest, run one at a time, and leave the desktop as they found it.
//
// To keep that guest running from one `go test` to the next, set TEST_STATE_DIR to a short path,
// and end with: TART_STATE_DIR=$TEST_STATE_DIR tart-remote vm-gc --vm desktop
package linux_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

const screenWidth, screenHeight = 1280, 800

// shared is the one guest, which the first test that needs it boots.
var shared struct {
	state  string
	booted bool
	// remove deletes the guest.
	remove *exec.Cmd
}

func TestMain(m *testing.M) {
	m.Run()
	if shared.remove == nil {
		return
	}
	if out, err := shared.remove.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("deleting the guest: %v\n%s", err, out))
	}
	os.RemoveAll(shared.state)
}

// sharedVM returns the shared guest, running.
func sharedVM(t testing.TB) testkit.VM {
	t.Helper()
	guest := testkit.VM{T: t, State: shared.state, Name: "desktop"}
	if shared.state != "" {
		require.True(t, shared.booted, "the shared guest did not boot")
		return guest
	}
	image := testkit.DesktopImage(t)
	if guest.State = os.Getenv("TEST_STATE_DIR"); guest.State == "" {
		var err error
		guest.State, err = os.MkdirTemp("", "linux")
		require.NoError(t, err)
		shared.remove = guest.Command("vm-gc", "--force")
	}
	shared.state = guest.State
	// The time to live ends the guest of a test run that was killed.
	guest.Run("vm-up", "--image", image, "--cpu", "1", "--memory", "1024", "--tpm", "--ttl", "30m",
		"--display", fmt.Sprintf("%dx%d", screenWidth, screenHeight)).OK(t)
	shared.booted = true
	return guest
}

// background starts a script in the guest's desktop session, and kills it with its children when
// the test ends.
func background(guest testkit.VM, script string) {
	guest.T.Helper()
	group := strings.TrimSpace(guest.Shell("setsid sh -c " + shellescape.Quote(script) + " >/dev/null 2>&1 </dev/null & echo $!"))
	guest.T.Cleanup(func() {
		guest.Shell(fmt.Sprintf("kill -KILL -- -%[1]s; while pgrep -g %[1]s -r D,R,S >/dev/null; do sleep 0.1; done", group))
	})
}

// openWindow is background for an app. It returns once a window whose title holds the text has
// the focus.
func openWindow(guest testkit.VM, script, title string) {
	guest.T.Helper()
	background(guest, script)
	guest.Shell("until xdotool getactivewindow getwindowname 2>/dev/null | grep -qF " + shellescape.Quote(title) + "; do sleep 0.5; done")
}

// awaitFile requires a file of the guest to come to hold a text, once it is that long.
func awaitFile(guest testkit.VM, path, want string) {
	guest.T.Helper()
	got := guest.Shell(fmt.Sprintf(`for _ in $(seq 150); do [ "$(wc -c <%[1]s)" -ge %[2]d ] && break; sleep 0.2; done 2>/dev/null; cat %[1]s`,
		shellescape.Quote(path), len(want)))
	require.Equal(guest.T, want, got)
}

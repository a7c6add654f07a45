// Package linux_test has the tests that need a real Linux guest under QEMU; test/desktop has those
// that need only a desktop. They share one guest, run one at a time, and leave it as they found it.
//
// To keep that guest running from one `go test` to the next, set TEST_STATE_DIR to a short path,
// and end with: TART_STATE_DIR=$TEST_STATE_DIR tart-remote vm-gc --vm desktop
package linux_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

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

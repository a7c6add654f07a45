package linux_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
)

func TestUpDoesNotReturnWhileTheXServerIsDead(t *testing.T) {
	guest := sharedVM(t)
	// While its script is stopped, init does not start the desktop again.
	guest.Shell(`pid=$(busybox pidof Xorg); cut -d' ' -f4 /proc/$pid/stat >/tmp/desktop.pid
		sudo kill -STOP $(cat /tmp/desktop.pid); sudo kill $pid; while grep -q X11-unix /proc/net/unix; do sleep 0.1; done`)

	up := guest.Start("vm-up")
	testkit.Eventually(t, "vm-up waits or ends", func() bool { return strings.Contains(up.Stderr(), "waiting for the guest's desktop") || !up.Running() })
	assert.True(t, up.Running(), up.Stderr())
	guest.Shell("sudo kill -CONT $(cat /tmp/desktop.pid)")
	up.Wait().OK(t)

	typescript := guest.Witness().OpenTypescript()
	guest.Run("type", "--driver", "helper", "back").OK(t)
	guest.Witness().AwaitFile(typescript, "back")
}

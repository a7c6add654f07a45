package desktop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

// addDisplay starts a second X server of the user, :61, with a small screen and an app.
func addDisplay(machine *native.Machine) {
	machine.Witness().Background("Xvfb :61 -screen 0 640x480x24 -nolisten tcp -noreset & until DISPLAY=:61 xterm; do sleep 0.1; done")
	machine.Shell("until DISPLAY=:61 xdotool search --class xterm 2>/dev/null; do sleep 0.1; done")
}

func screenWidth(t *testing.T, vm testkit.VM) int {
	t.Helper()
	return testkit.PNG(t, vm.Run("screenshot", "-").OK(t).Stdout).Bounds().Dx()
}

func TestOneOfSeveralDisplaysIsNeverGuessed(t *testing.T) {
	t.Parallel()
	machine := native.New(t, native.Options{})
	addDisplay(machine)

	tryToAttach(t, machine).Exits(t, 1, "several X displays: :0, :61", "--x-display")

	vm := machine.Attach(t, "--x-display", "61")
	assert.Equal(t, 640, screenWidth(t, vm))
	assert.Equal(t, ":61\n", vm.Shell("echo $DISPLAY"))
	vm.Run("vm-up", "--x-display", ":5").Exits(t, 1, "has no X desktop")
	assert.Equal(t, 640, screenWidth(t, vm))
	vm.Run("vm-up", "--x-display", ":0.0").OK(t)
	assert.Equal(t, native.Width, screenWidth(t, vm))
	vm.Shell("gdbus call --session -d org.a11y.Bus -o /org/a11y/bus -m org.a11y.Bus.GetAddress")
}

func TestOnlyVMUpMovesToAnotherDisplay(t *testing.T) {
	t.Parallel()
	machine := native.New(t, native.Options{})
	vm := machine.Attach(t)
	addDisplay(machine)
	vm.Run("vm-down").OK(t)
	vm.Run("vm-up").OK(t)
	assert.Equal(t, native.Width, screenWidth(t, vm))

	machine.Shell(`kill "$(pgrep -f '^Xvfb :0')"; while pgrep -r D,R,S -f '^Xvfb :0'; do sleep 0.1; done`)

	vm.Run("type", "meant for :0").Exits(t, 1, "has no X desktop")
	vm.Run("vm-up").Exits(t, 0, "using the X display :61")
	assert.Equal(t, 640, screenWidth(t, vm))
}

// More characters than the keymap has room for make the helper wait for the app's answer to a ping.
func TestAQtAppGetsItsText(t *testing.T) {
	t.Parallel()
	machine := native.New(t, native.Options{})
	machine.WriteFile("qt.txt", "")
	machine.Witness().OpenWindow("featherpad qt.txt", "qt.txt")
	vm := machine.Attach(t)
	var text []rune
	for r := range rune(150) {
		text = append(text, '一'+r)
	}

	vm.Run("type", string(text)).OK(t)
	vm.Run("key", "ctrl+s").OK(t)

	testkit.Eventually(t, "the file is saved", func() bool { return machine.ReadFile("qt.txt") != "" })
	assert.Equal(t, string(text), strings.TrimSpace(machine.ReadFile("qt.txt")))
}

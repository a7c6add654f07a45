package desktop_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

func tryToAttach(t *testing.T, machine *native.Machine) testkit.Result {
	t.Helper()
	return testkit.NewVM(t, "second").Run("vm-up", "--ssh", native.Alias, "--ssh-config", machine.SSHConfig)
}

// requireRefused requires each command that needs the user's desktop to name the cause.
func requireRefused(t *testing.T, vm testkit.VM, cause string) {
	t.Helper()
	for _, command := range []string{"type secret", "key return", "click 300 300", "scroll down", "click --text OK", "wait --gone OK", "text", "elements", "open xterm", "provision"} {
		vm.Run(strings.Fields(command)...).Exits(t, 1, cause)
	}
}

// watchKeyboardGrab returns a wait until some client has grabbed the keyboard, or none has. The
// focused window's own events show it.
func watchKeyboardGrab(machine *native.Machine) (await func(grabbed bool)) {
	machine.Witness().Background(`xev -id "$(xdotool getwindowfocus)" -event focus -event property >/tmp/focus-events`)
	machine.Shell(`until grep -qs PropertyNotify /tmp/focus-events; do xprop -id "$(xdotool getwindowfocus)" -f PROBE 8s -set PROBE x; sleep 0.1; done`)
	return func(grabbed bool) {
		want := map[bool]string{true: "NotifyGrab", false: "NotifyUngrab"}[grabbed]
		machine.Shell(`for _ in $(seq 600); do [ "$(grep -oE 'Notify(Grab|Ungrab)' /tmp/focus-events | tail -n 1)" = ` + want + ` ] && exit; sleep 0.1; done; exit 1`)
	}
}

func TestInputToALockedScreenFails(t *testing.T) {
	t.Parallel()
	for name, locker := range map[string]struct{ lock, cause string }{
		"i3lock":       {"i3lock --nofork", "i3lock is running"},
		"xtrlock":      {"xtrlock", "xtrlock is running"},
		"xscreensaver": {"xscreensaver --no-splash & until xscreensaver-command --lock; do sleep 0.2; done; wait", "xscreensaver is active"},
		"unknown":      {"/usr/local/bin/house-locker", "a window covers it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			machine := native.New(t, native.Options{Password: "sesame"})
			machine.RunAsRoot("install -m 4755 /usr/bin/slock /usr/local/bin/house-locker && chgrp shadow /etc/shadow").OK(t)
			machine.WriteFile(".xscreensaver", "mode: blank\nfade: False\n")
			witness := machine.Witness()
			typed := witness.OpenTypescript()
			awaitGrab := watchKeyboardGrab(machine)
			vm := machine.Attach(t)
			vm.Run("type", "before ").OK(t)

			t.Run("while it is locked", func(t *testing.T) {
				machine.In(t).Witness().Background(locker.lock)
				awaitGrab(true)
				testkit.Eventually(t, "the locker shows", func() bool { return vm.Run("move", "1", "1").Code != 0 })
				requireRefused(t, vm.In(t), "screen is locked ("+locker.cause)
				testkit.PNG(t, vm.Run("screenshot", "-").Exits(t, 0, "screen is locked").Stdout)
				vm.Run("vm-down").OK(t)
				tryToAttach(t, machine).Exits(t, 1, "screen is locked")
			})

			awaitGrab(false)
			vm.Run("vm-up").OK(t)
			vm.Run("type", "after").OK(t)
			witness.AwaitFile(typed, "before after")
		})
	}
}

func TestAPersonUnlocksTheScreenThroughView(t *testing.T) {
	t.Parallel()
	machine := native.New(t, native.Options{Password: "sesame"})
	machine.RunAsRoot("chgrp shadow /etc/shadow").OK(t)
	witness := machine.Witness()
	typed := witness.OpenTypescript()
	awaitGrab := watchKeyboardGrab(machine)
	vm := machine.Attach(t)
	witness.Background("i3lock --nofork")
	awaitGrab(true)
	vm.Run("type", "sesame\n").Exits(t, 1, "screen is locked", "tart-remote view")

	keyboard, terminal, err := pty.Open()
	require.NoError(t, err)
	defer keyboard.Close()
	defer terminal.Close()
	require.NoError(t, pty.Setsize(terminal, &pty.Winsize{Cols: 100, Rows: 30}))
	cmd, shown := vm.Command("view"), exec.Command("cat")
	cmd.Stdin, cmd.Stdout, cmd.Env, shown.Stdin = terminal, terminal, append(cmd.Env, "TERM=xterm-256color"), keyboard
	view, screen := testkit.Start(t, cmd), testkit.Start(t, shown)
	testkit.Eventually(t, "the viewer shows", func() bool {
		require.True(t, view.Running(), view.Stderr())
		return strings.Contains(screen.Stdout(), "agents have control")
	})
	_, err = keyboard.WriteString("sesame\r")
	require.NoError(t, err)
	awaitGrab(false)
	view.Signal(os.Interrupt)
	view.Wait()

	testkit.Eventually(t, "agents have control", func() bool { return vm.Run("type", "unlocked").Code != 4 })
	witness.AwaitFile(typed, "unlocked")
}

func TestAMenuOverAFullScreenWindowIsNoLock(t *testing.T) {
	t.Parallel()
	machine := native.New(t, native.Options{})
	machine.Witness().OpenWindow("mousepad", "Mousepad")
	vm := machine.Attach(t)
	vm.Run("key", "f11").OK(t)
	machine.Shell(`until xprop -id "$(xdotool getactivewindow)" _NET_WM_STATE | grep -q FULLSCREEN; do sleep 0.1; done`)
	vm.Run("click", "600", "400", "--button", "right").OK(t)

	vm.Run("wait", "--text", "Select All").OK(t)
	vm.Run("key", "esc").OK(t)
	vm.Run("wait", "--gone", "Select All").OK(t)
}

func TestAMissingDesktopIsNamed(t *testing.T) {
	t.Parallel()
	machine := native.New(t, native.Options{NoDesktop: true})
	tryToAttach(t, machine).Exits(t, 1, "has no X desktop")

	machine.StartDesktop()
	vm := machine.Attach(t)
	machine.EndDesktop()
	requireRefused(t, vm, "has no X desktop")
	vm.Run("screenshot", "-").Exits(t, 1, "has no X desktop")
	vm.Run("vm-up").Exits(t, 1, "has no X desktop")
	assert.Equal(t, "still here\n", vm.Shell("echo still here"))

	machine.StartDesktop()
	typed := machine.Witness().OpenTypescript()
	vm.Run("type", "back").OK(t)
	machine.Witness().AwaitFile(typed, "back")
}

func TestWaylandIsNamed(t *testing.T) {
	t.Parallel()
	for name, option := range map[string]string{"alone": "", "with Xwayland": "--xwayland"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			machine := native.New(t, native.Options{NoDesktop: true})
			machine.Witness().Background("XDG_RUNTIME_DIR=/run/user/1000 weston --backend=headless-backend.so " + option)
			testkit.Eventually(t, "Weston is up", func() bool { return machine.Run("pgrep weston-desktop").Code == 0 })
			if option != "" {
				machine.Shell("xdpyinfo -display :0")
			}
			tryToAttach(t, machine).Exits(t, 1, "runs on Wayland")
		})
	}
}

func TestAProcessFromAnEarlierLoginDoesNotPassForTheDesktop(t *testing.T) {
	t.Parallel()
	machine := native.New(t, native.Options{NoDesktop: true})
	// Processes are tried in the order of their IDs as text, so some of these come first.
	machine.Witness().Background(`export WAYLAND_DISPLAY=wayland-0 XAUTHORITY=/gone DBUS_SESSION_BUS_ADDRESS=unix:path=/gone
		for display in :0 :5; do for _ in $(seq 60); do DISPLAY=$display sleep 600 & done; done; touch /tmp/started; wait`)
	machine.Shell("until [ -e /tmp/started ]; do sleep 0.1; done")
	machine.StartDesktop()
	vm := machine.Attach(t)

	vm.Run("open", "mousepad").OK(t)
	vm.Run("wait", "--text", "Document").OK(t)
	assert.Contains(t, vm.Run("elements").OK(t).Stdout, "textarea")
	assert.NotContains(t, vm.Run("provision").OK(t).Stderr, "failed")
}

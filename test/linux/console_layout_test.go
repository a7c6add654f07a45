package linux_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
)

func TestConsoleTypesOnTheGuestsOwnLayoutOrNotAtAll(t *testing.T) {
	guest := sharedVM(t)
	witness := guest.Witness()
	typescript, typed := witness.OpenTypescript(), ""
	arrives := func(text string) {
		t.Helper()
		typed += text
		witness.AwaitFile(typescript, typed)
	}
	t.Cleanup(func() {
		guest.Shell("setxkbmap -option '' us; if xset q | grep -q 'Caps Lock: *on'; then xdotool key Caps_Lock; fi")
		byHelper(guest, "key", "esc").OK(t)
	})

	// The helper dies, and the console takes over.
	guest.Shell("setxkbmap de")
	byHelper(guest, "key", "caps-lock").OK(t)
	witness.SignalHelper("KILL")
	testkit.Eventually(t, "the console has the keys", func() bool { return guest.Status("driver_keys") == "console" })
	guest.Run("type", "yz@/-Ab|").OK(t)
	arrives("yz@/-Ab|")

	byConsole(guest, "key", "ctrl+z y shift+z").OK(t)
	arrives("\x1ayZ")
	assert.Regexp(t, `Caps Lock: +on`, guest.Shell("xset q"))
	byConsole(guest, "type", "a^").Exits(t, 1, "no key for character 2", "nothing was typed")
	byConsole(guest, "key", "caps-lock z").OK(t)
	arrives("z")

	// The console's keyboard has a layout of its own, in which Ctrl has moved.
	guest.Shell(`setxkbmap us; xinput list --short | sed -n '/XTEST/!s/.*id=\([0-9]*\).*slave  keyboard.*/\1/p' |
		xargs -I ID setxkbmap -device ID -option ctrl:swapcaps fr`)
	byConsole(guest, "key", "ctrl+a q 1").OK(t)
	arrives("\x01q1")

	// No helper can start, so only the shell can be asked.
	guest.Shell("setxkbmap -option '' de; chmod 0 ~/.cache/tart-remote")
	t.Cleanup(func() {
		guest.Shell("chmod 700 ~/.cache/tart-remote")
		testkit.KillOnly(t, guest.Supervisors()) // the next one does not know of the failure
		guest.Run("vm-up").OK(t)
	})
	witness.SignalHelper("KILL")
	byConsole(guest, "type", "yz").Exits(t, 1, `"de"`, "nothing was typed")
	byConsole(guest, "key", "ctrl+z").Exits(t, 1, `"de"`)
	guest.Shell("setxkbmap us")
	byConsole(guest, "key", "return caps-lock").OK(t)
	byConsole(guest, "type", "yZ").OK(t)
	arrives("\nyZ")
}

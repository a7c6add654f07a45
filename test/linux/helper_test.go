package linux_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// byHelper runs a command that may use only the helper.
func byHelper(guest testkit.VM, command string, args ...string) testkit.Result {
	guest.T.Helper()
	return guest.Run(append([]string{command, "--driver", "helper"}, args...)...)
}

// ideographs are all different, and so each needs a key of its own.
func ideographs(length int) string {
	text := make([]rune, length)
	for i := range text {
		text[i] = '一' + rune(i)
	}
	return string(text)
}

const (
	helperGreeting = "Grüße 日本語 😀"
	helperProcess  = `"^$HOME/.cache/tart-remote/helper-"`
)

func keysHeldByHelper(guest testkit.VM) int {
	return strings.Count(guest.Shell("xinput query-state 'Virtual core XTEST keyboard'"), "=down")
}

func TestHelperTypesExactlyInABusyGuestWithAGermanLayoutAndCapsLock(t *testing.T) {
	guest := sharedVM(t)
	typescript := openTypescript(guest)
	t.Cleanup(func() { byHelper(guest, "key", "caps-lock").OK(t); guest.Shell("setxkbmap us") })
	guest.Shell("setxkbmap de")
	byHelper(guest, "key", "caps-lock").OK(t)
	background(guest, "while :; do :; done")

	text := printableASCII(2000) + helperGreeting + ideographs(100)
	guest.Feed(text, "type", "--driver", "helper").OK(t)
	byHelper(guest, "key", "ctrl+z").OK(t)

	awaitFile(guest, typescript, text+"\x1a")
	assert.Regexp(t, `(?s)auto repeat:  on.*Caps Lock: +on`, guest.Shell("xset q"))
}

func TestHelperReadsTheEditorAndItsSaveDialog(t *testing.T) {
	guest := sharedVM(t)
	t.Cleanup(func() { guest.Shell("rm -f /tmp/by-helper.txt") })
	openWindow(guest, "mousepad --disable-server", "Mousepad")
	guest.Run("wait", "--text", "Document", "--timeout", "2m").OK(t)
	byHelper(guest, "type", helperGreeting).OK(t)
	editor := guest.Run("elements").OK(t).Stdout
	assert.Regexp(t, `@e\d+ menu "File" `, editor)
	assert.Regexp(t, `@e\d+ textarea .*"`+helperGreeting+`".*focused`, editor)

	byHelper(guest, "key", "ctrl+s").OK(t)
	guest.Run("wait", "--text", "Create Folder", "--timeout", "2m").OK(t)
	dialog := guest.Run("elements").OK(t).Stdout
	assert.Regexp(t, `(?s)^@e\d+ dialog "Save As".*textfield "Name:".*button "Cancel".*button "Save"`, dialog)
	assert.NotContains(t, dialog, `menu "File"`)
	byHelper(guest, "type", "--paste", "/tmp/by-helper.txt").OK(t)
	byHelper(guest, "click", "--text", "Save").OK(t)
	awaitFile(guest, "/tmp/by-helper.txt", helperGreeting)
}

func TestHelperClicksTheExactPixel(t *testing.T) {
	guest := sharedVM(t)
	openWindow(guest, "stdbuf -oL xev -geometry 900x600+0+0 -event button | grep --line-buffered -o 'root:(.*)' >/tmp/clicks", "Event Tester")
	byHelper(guest, "click", "301", "203").OK(t)
	byHelper(guest, "drag", "17", "99", "777", "555").OK(t)
	awaitFile(guest, "/tmp/clicks", "root:(301,203)\nroot:(301,203)\nroot:(17,99)\nroot:(777,555)\n")
}

func TestHelperCarriesALargeClipboardBothWays(t *testing.T) {
	guest, text := sharedVM(t), strings.Repeat(helperGreeting+"\n", 20_000)
	guest.Feed(text, "clipboard", "set").OK(t)
	guest.Shell("xclip -o -selection clipboard >/tmp/clip")
	require.True(t, text == guest.Shell("cat /tmp/clip"), "the guest has other text")
	background(guest, "echo more | cat /tmp/clip - | xclip -quiet -selection clipboard")
	testkit.Eventually(t, "the guest's text has come", func() bool { return guest.Run("clipboard", "get").OK(t).Stdout == text+"more\n" })
}

func TestHelperLeavesNoKeyDownWhenItsCallerIsKilled(t *testing.T) {
	guest := sharedVM(t)
	caller := guest.Start("key", "--driver", "helper", "kd:shift,ctrl w:50000 ku:shift,ctrl")
	testkit.Eventually(t, "both modifiers are down", func() bool { return keysHeldByHelper(guest) == 2 })
	caller.Kill()
	byHelper(guest, "move", "5", "5").OK(t) // it waits its turn
	assert.Zero(t, keysHeldByHelper(guest))
}

func TestTheConsoleTakesOverFromAHelperThatIsKilledOrStopped(t *testing.T) {
	guest := sharedVM(t)
	typescript, typed := openTypescript(guest), ""
	for signal, why := range map[string]string{"KILL": "exit 137", "STOP": "hung"} {
		caller := guest.Start("key", "--driver", "helper", "kd:shift w:50000 t:a ku:shift")
		testkit.Eventually(t, "Shift is down", func() bool { return keysHeldByHelper(guest) == 1 })
		guest.Shell(fmt.Sprintf("kill -%s $(pgrep -f %s)", signal, helperProcess))
		caller.Wait().Exits(t, 1, "the helper stopped working", why)

		assert.Equal(t, "console", guest.Status("driver_keys"))
		assert.Contains(t, guest.Status("driver_keys_why"), why)
		guest.Run("type", "after").OK(t)
		typed += "after"
		awaitFile(guest, typescript, typed)
		assert.Zero(t, keysHeldByHelper(guest))
	}
	byHelper(guest, "type", "é").OK(t)
	byHelper(guest, "move", "5", "5").OK(t)
	awaitFile(guest, typescript, typed+"é")
}

// BenchmarkHelperTyping times text from the command's start until the app has it.
func BenchmarkHelperTyping(b *testing.B) {
	const length = 2000
	texts := map[string]string{
		"ascii":      printableASCII(length),
		"german":     string([]rune(strings.Repeat("Zwölf Boxkämpfer grüßen für 5 €.\n", length))[:length]),
		"ideographs": ideographs(length),
	}
	for name, text := range texts {
		b.Run("terminal/"+name, func(b *testing.B) {
			guest := sharedVM(b)
			typescript := openTypescript(guest)
			for n := 1; b.Loop(); n++ {
				guest.Feed(text, "type", "--driver", "helper").OK(b)
				awaitFile(guest, typescript, strings.Repeat(text, n))
			}
			b.ReportMetric(float64(length*b.N)/b.Elapsed().Seconds(), "chars/s")
		})
		b.Run("editor/"+name, func(b *testing.B) {
			guest := sharedVM(b)
			openWindow(guest, "mousepad --disable-server", "Mousepad")
			guest.Run("wait", "--stable", "--timeout", "1m").OK(b)
			for b.Loop() {
				guest.Feed(text, "type", "--driver", "helper").OK(b)
			}
			b.ReportMetric(float64(length*b.N)/b.Elapsed().Seconds(), "chars/s")
			require.Contains(b, guest.Run("text").OK(b).Stdout, strings.TrimSpace(strings.Repeat(text, b.N)))
		})
	}
}

package linux_test

import (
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

// test/desktop has the helper's other tests, and the selftest reads the tree of a real guest.
func TestTheHelperTypesAndClicksInTheRealGuest(t *testing.T) {
	guest := sharedVM(t)
	typescript := guest.Witness().OpenTypescript()
	byHelper(guest, "type", testkit.Greeting).OK(t)
	guest.Witness().AwaitFile(typescript, testkit.Greeting)

	guest.Witness().OpenWindow("stdbuf -oL xev -geometry 900x600+0+0 -event button | grep --line-buffered -o 'root:(.*)' >/tmp/clicks", "Event Tester")
	byHelper(guest, "click", "301", "203").OK(t)
	guest.Witness().AwaitFile("/tmp/clicks", "root:(301,203)\nroot:(301,203)\n")
}

func TestTheConsoleTakesOverFromAHelperThatIsKilledOrStopped(t *testing.T) {
	guest := sharedVM(t)
	typescript, typed := guest.Witness().OpenTypescript(), ""
	for signal, why := range map[string]string{"KILL": "exit 137", "STOP": "hung"} {
		caller := guest.Start("key", "--driver", "helper", "kd:shift w:50000 t:a ku:shift")
		testkit.Eventually(t, "Shift is down", func() bool { return guest.Witness().KeysDown() == 1 })
		guest.Witness().SignalHelper(signal)
		caller.Wait().Exits(t, 1, "the helper stopped working", why)

		assert.Equal(t, "console", guest.Status("driver_keys"))
		assert.Contains(t, guest.Status("driver_keys_why"), why)
		guest.Run("type", "after").OK(t)
		typed += "after"
		guest.Witness().AwaitFile(typescript, typed)
		assert.Zero(t, guest.Witness().KeysDown())
	}
	byHelper(guest, "type", "é").OK(t)
	byHelper(guest, "move", "5", "5").OK(t)
	guest.Witness().AwaitFile(typescript, typed+"é")
}

// BenchmarkHelperTyping times text from the command's start until the app has it.
func BenchmarkHelperTyping(b *testing.B) {
	const length = 2000
	texts := map[string]string{
		"ascii":      testkit.PrintableASCII(length),
		"german":     string([]rune(strings.Repeat("Zwölf Boxkämpfer grüßen für 5 €.\n", length))[:length]),
		"ideographs": testkit.Ideographs(length),
	}
	for name, text := range texts {
		b.Run("terminal/"+name, func(b *testing.B) {
			guest := sharedVM(b)
			typescript := guest.Witness().OpenTypescript()
			for n := 1; b.Loop(); n++ {
				guest.Feed(text, "type", "--driver", "helper").OK(b)
				guest.Witness().AwaitFile(typescript, strings.Repeat(text, n))
			}
			b.ReportMetric(float64(length*b.N)/b.Elapsed().Seconds(), "chars/s")
		})
		b.Run("editor/"+name, func(b *testing.B) {
			guest := sharedVM(b)
			guest.Witness().OpenWindow("mousepad --disable-server", "Mousepad")
			guest.Run("wait", "--stable", "--timeout", "1m").OK(b)
			for b.Loop() {
				guest.Feed(text, "type", "--driver", "helper").OK(b)
			}
			b.ReportMetric(float64(length*b.N)/b.Elapsed().Seconds(), "chars/s")
			require.Contains(b, guest.Run("text").OK(b).Stdout, strings.TrimSpace(strings.Repeat(text, b.N)))
		})
	}
}

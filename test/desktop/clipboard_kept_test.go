package desktop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

func TestTheClipboardIsKept(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	attached := desktop.Attach(t)
	const read = "xclip -o -selection clipboard"
	run := func(name string, test func(*testing.T, *native.Machine, testkit.VM)) {
		t.Run(name, func(t *testing.T) {
			vm := attached
			vm.T = t
			test(t, desktop.In(t), vm)
		})
	}
	// copies has another program copy a file.
	copies := func(desktop *native.Machine, selection, format, file string) {
		desktop.Witness().Background("xclip -quiet -selection " + selection + " -t " + format + " " + file)
		desktop.Shell("until xclip -o -selection " + selection + " -t " + format + " | cmp -s - " + file + "; do sleep 0.05; done")
	}

	run("an empty one stays empty", func(t *testing.T, desktop *native.Machine, vm testkit.VM) {
		typed := desktop.Witness().OpenTypescript()
		vm.Run("type", "--paste", "pasted").OK(t)
		desktop.Witness().AwaitFile(typed, "pasted")
		assert.Empty(t, desktop.Run(read+"; xclip -o -selection primary").Stdout)
	})

	run("a picture and the primary selection outlast a secret", func(t *testing.T, desktop *native.Machine, vm testkit.VM) {
		typed := desktop.Witness().OpenTypescript()
		desktop.Shell("head -c 3000000 /dev/urandom >picture; printf selected >selected")
		copies(desktop, "clipboard", "image/png", "picture")
		copies(desktop, "primary", "UTF8_STRING", "selected")
		vm.Feed("hunter2", "type", "--secret", "--paste").OK(t)
		desktop.Witness().AwaitFile(typed, "hunter2")
		assert.Equal(t, "TARGETS\nimage/png\n", desktop.Shell(read+" -t TARGETS"))
		desktop.Shell(read + " -t image/png | cmp - picture")
		assert.Equal(t, "selected", desktop.Shell("xclip -o -selection primary"))
	})

	run("a primary selection that cannot be saved stops no paste", func(t *testing.T, desktop *native.Machine, vm testkit.VM) {
		typed := desktop.Witness().OpenTypescript()
		desktop.Shell("truncate -s 129M huge")
		copies(desktop, "primary", "image/png", "huge")
		vm.Run("type", "--paste", "pasted").OK(t)
		desktop.Witness().AwaitFile(typed, "pasted")
	})

	run("a slow app gets the text, though another program reads it first", func(t *testing.T, desktop *native.Machine, vm testkit.VM) {
		typed := desktop.Witness().OpenTypescript()
		vm.Run("clipboard", "set", "mine").OK(t)
		desktop.Shell("kill -STOP $(xdotool getactivewindow getwindowpid)")
		paste := vm.Start("type", "--paste", "pasted")
		desktop.Shell(`until [ "$(` + read + `)" = pasted ]; do sleep 0.05; done; for _ in $(seq 20); do ` + read + `; done`)
		require.True(t, paste.Running())
		desktop.Shell("kill -CONT $(xdotool getactivewindow getwindowpid)")
		paste.Wait().OK(t)
		desktop.Witness().AwaitFile(typed, "pasted")
		assert.Equal(t, "mine", desktop.Shell(read))
	})

	for name, interrupt := range map[string]func(*native.Machine, *testkit.Process){
		"caller": func(_ *native.Machine, paste *testkit.Process) { paste.Kill() },
		"helper": func(desktop *native.Machine, paste *testkit.Process) {
			desktop.Witness().SignalHelper("KILL")
			paste.Wait()
		},
	} {
		run("it comes back when the "+name+" is killed amid a paste", func(t *testing.T, desktop *native.Machine, vm testkit.VM) {
			desktop.Witness().OpenWindow("xev", "Event Tester") // which pastes nothing
			vm.Run("clipboard", "set", "mine").OK(t)
			cmd := vm.Command("type", "--secret", "--paste")
			cmd.Stdin = strings.NewReader("hunter2")
			paste := testkit.Start(t, cmd)
			testkit.Eventually(t, "the secret is offered", func() bool { return desktop.Run(read).Stdout == "hunter2" })
			interrupt(desktop, paste)
			testkit.Eventually(t, "the clipboard is back", func() bool { return desktop.Run(read).Stdout == "mine" })
		})
	}

	run("what was set outlasts the helper and the supervisor", func(t *testing.T, desktop *native.Machine, vm testkit.VM) {
		vm.Run("clipboard", "set", testkit.Greeting).OK(t)
		desktop.Witness().SignalHelper("KILL")
		assert.Equal(t, testkit.Greeting, vm.Run("clipboard", "get").OK(t).Stdout)
		vm.Run("vm-down").OK(t)
		assert.Equal(t, testkit.Greeting, desktop.Shell(read))

		desktop.Shell("xclip -selection clipboard <<<other &>/dev/null; xclip -selection primary <<<other &>/dev/null")
		desktop.AwaitDetached()
	})
}

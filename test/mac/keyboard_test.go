package mac_test

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/screen"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
)

// typedBy returns what an action has added to the focused text field.
func (v vm) typedBy(action func()) string {
	v.t.Helper()
	before := v.guest().Text()
	action()
	assert.Empty(v.t, v.guest().Held())
	return strings.TrimPrefix(v.guest().Text(), before)
}

// chords returns the keys that went down, modifiers aside, such as "shift+cmd+a".
func chords(guest *standin.Guest) []string {
	var pressed []string
	for _, event := range guest.Events(spec.KeyDown) {
		if !screen.IsModifier(event.Key) {
			pressed = append(pressed, strings.TrimPrefix(event.Mods+"+"+event.Key, "+"))
		}
	}
	return pressed
}

func TestTypeDeliversExactly(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true, GrantCheck: 60 * time.Millisecond})
	for _, test := range []struct {
		args []string
		want string
	}{
		{[]string{"Hello_World-42 (a>b) & {x|y} #~$"}, "Hello_World-42 (a>b) & {x|y} #~$"},
		{[]string{"--", "--help"}, "--help"},
		{[]string{"help"}, "help"},
		{[]string{"-rf"}, "-rf"},
		{[]string{`"it's" \n $(id) ` + "`x`"}, `"it's" \n $(id) ` + "`x`"},
		{[]string{"# a \n\tb\n\n c: "}, "# a \n\tb\n\n c: "},
		{[]string{"several", "words", "here"}, "several words here"},
	} {
		assert.Equal(t, test.want, v.typedBy(func() { v.run(append([]string{"type"}, test.args...)...).OK(t) }))
	}
	assert.Equal(t, "from\nstdin", v.typedBy(func() { v.feed("from\r\nstdin", "type").OK(t) }))
	assert.Empty(t, v.guest().Events(spec.Paste), "ASCII goes as keys")
}

func TestTypeDeliversTwoThousandCharacters(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true, CharacterTime: time.Millisecond}) // at the real pace this takes 100 s
	text := make([]byte, 2000)
	for i := range text {
		text[i] = byte(' ' + i*7%95) // every printable character, at every place in a burst
	}
	assert.Equal(t, string(text), v.typedBy(func() { v.run("type", "--", string(text)).OK(t) }))
}

func TestOtherTextIsPastedAndTheClipboardPutBack(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true, PasteDelay: 400 * time.Millisecond})
	const mine = "{\\rtf1 naïve\nclipboard ✓"
	v.feed(mine, "clipboard", "set").OK(t)
	require.Equal(t, mine, v.guest().Desktop().Clipboard)

	assert.Equal(t, "café 日本 😀\nß", v.typedBy(func() { v.run("type", "café 日本 😀\nß").OK(t) }))
	v.guest().ClearEvents()
	assert.Equal(t, "all\tof it\n", v.typedBy(func() { v.run("type", "--paste", "all\tof it\n").OK(t) }))
	assert.Equal(t, []string{"cmd+v"}, chords(v.guest()))
	assert.Equal(t, mine, v.run("clipboard", "get").OK(t).Stdout)

	for _, call := range v.guest().Calls() {
		assert.NotContains(t, strings.Join(append(call.Args, call.Env...), " "), "日本", "typed text is on %s's command line", call.Tool)
	}
}

func TestKeyTakesBothNotations(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true, GrantCheck: 60 * time.Millisecond})
	guest := v.guest()
	for keys, want := range map[string][]string{
		"cmd+shift+a":                   {"shift+cmd+a"},
		"cmd+,":                         {"cmd+,"},
		"cmd+`":                         {"cmd+`"},
		"cmd+space":                     {"cmd+space"},
		"Return":                        {"return"},
		"kp:return":                     {"return"},
		"kd:cmd,shift t:a ku:cmd,shift": {"shift+cmd+a"},
		"Left ctrl+e":                   {"arrow-left", "ctrl+e"},
	} {
		guest.ClearEvents()
		v.run("key", keys).OK(t)
		assert.Equal(t, want, chords(guest), keys)
		assert.Empty(t, guest.Held(), keys)
	}

	guest.ClearEvents()
	for _, keys := range []string{"cmd+nokey", "kd:cmd kp:nokey ku:cmd", "Return c:1,1"} {
		v.run("key", keys).Exits(t, 2)
	}
	assert.Empty(t, guest.Events(), "a bad key sends nothing")
}

func TestTwoCallersInputNeverInterleaves(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true, CharacterTime: 10 * time.Millisecond})
	// Each text takes several runs of cliclick, and one a paste too.
	texts := []string{strings.Repeat("a", 90) + "\n", strings.Repeat("B", 90) + "\n", "c\té\tc\n"}
	var callers []*testkit.Process
	for _, text := range texts {
		callers = append(callers, v.start("type", text))
	}
	for _, caller := range callers {
		caller.Wait().OK(t)
	}
	assert.ElementsMatch(t, texts, slices.Collect(strings.Lines(v.guest().Text())))
}

func TestWhenACallerDiesItsInputStopsAndNoKeyStaysDown(t *testing.T) {
	t.Parallel()
	deaths := map[string]func(v vm, caller *testkit.Process, command string){
		"its ssh is killed": func(_ vm, caller *testkit.Process, _ string) { caller.Kill() },
		"it is killed": func(v vm, _ *testkit.Process, command string) {
			v.mac.Signal("bin/tart-remote "+command, syscall.SIGKILL)
		},
		"the supervisor is killed": func(v vm, caller *testkit.Process, _ string) {
			v.mac.Signal("supervise", syscall.SIGKILL)
			assert.NotZero(v.t, caller.Wait().Code, "input that was cut short is no success")
		},
	}
	for name, kill := range deaths {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := bootedVM(t, standin.Options{Cliclick: true})
			guest := v.guest()

			const length = 1500 // over a minute of typing
			caller := v.start("type", strings.Repeat("A", length))
			testkit.Eventually(t, "the typing has begun", func() bool { return guest.Text() != "" })
			kill(v, caller, "type")
			v.run("type", "end").OK(t)
			assert.Regexp(t, "^A+end$", guest.Text())
			assert.Less(t, len(guest.Text()), length)

			caller = v.start("key", fmt.Sprintf("kd:cmd w:%d t:q ku:cmd", time.Minute.Milliseconds()))
			testkit.Eventually(t, "cmd is down", func() bool { return slices.Contains(guest.Held(), "cmd") })
			kill(v, caller, "key")
			testkit.Eventually(t, "cmd is up, without a further command", func() bool { return len(guest.Held()) == 0 })
			assert.NotContains(t, chords(guest), "cmd+q")
		})
	}
}

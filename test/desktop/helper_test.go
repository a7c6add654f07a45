package desktop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

func TestTextArrivesExactlyOnABusyMachineWithAGermanLayoutAndCapsLock(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, witness := desktop.Attach(t), desktop.Witness()
	typescript := witness.OpenTypescript()
	desktop.Shell("setxkbmap de")
	vm.Run("key", "caps-lock").OK(t)
	witness.Background("while :; do :; done")

	text := testkit.PrintableASCII(2000) + testkit.Greeting + testkit.Ideographs(100)
	vm.Feed(text, "type").OK(t)
	vm.Run("key", "ctrl+z").OK(t)

	witness.AwaitFile(typescript, text+"\x1a")
	assert.Regexp(t, `(?s)auto repeat:  on.*Caps Lock: +on`, desktop.Shell("xset q"))
}

func TestElementsListsTheEditorAndThenOnlyItsSaveDialog(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, witness := desktop.Attach(t), desktop.Witness()
	witness.OpenWindow("mousepad --disable-server", "Mousepad")
	vm.Run("wait", "--text", "Document", "--timeout", "2m").OK(t)
	vm.Run("type", testkit.Greeting).OK(t)
	editor := vm.Run("elements").OK(t).Stdout
	assert.Regexp(t, `@e\d+ menu "File" `, editor)
	assert.Regexp(t, `@e\d+ textarea .*"`+testkit.Greeting+`".*focused`, editor)

	vm.Run("key", "ctrl+s").OK(t)
	vm.Run("wait", "--text", "Create Folder", "--timeout", "2m").OK(t)
	dialog := vm.Run("elements").OK(t).Stdout
	assert.Regexp(t, `(?s)^@e\d+ dialog "Save As".*textfield "Name:".*button "Cancel".*button "Save"`, dialog)
	assert.NotContains(t, dialog, `menu "File"`)
	vm.Run("type", "--paste", "/tmp/saved.txt").OK(t)
	vm.Run("click", "--text", "Save").OK(t)
	witness.AwaitFile("/tmp/saved.txt", testkit.Greeting)
}

func TestAClickAndADragReachTheExactPixel(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, witness := desktop.Attach(t), desktop.Witness()
	witness.OpenWindow("stdbuf -oL xev -geometry 900x600+0+0 -event button | grep --line-buffered -o 'root:(.*)' >clicks", "Event Tester")
	vm.Run("click", "301", "203").OK(t)
	vm.Run("drag", "17", "99", "777", "555").OK(t)
	witness.AwaitFile("clicks", "root:(301,203)\nroot:(301,203)\nroot:(17,99)\nroot:(777,555)\n")
}

func TestALargeClipboardIsCopiedBothWays(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, text := desktop.Attach(t), strings.Repeat(testkit.Greeting+"\n", 20_000)
	vm.Feed(text, "clipboard", "set").OK(t)
	desktop.Shell("xclip -o -selection clipboard >clip")
	require.True(t, text == desktop.ReadFile("clip"), "the desktop has other text")
	desktop.Witness().Background("echo more | cat clip - | xclip -quiet -selection clipboard")
	testkit.Eventually(t, "the desktop's text has come", func() bool { return vm.Run("clipboard", "get").OK(t).Stdout == text+"more\n" })
}

package mac_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
)

func TestAScriptDrivesAGuestThatHasOnlyTheStockTools(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true}, "TART_DISPLAY=1024x768", "TART_DRIVER=stock", "PIN=hunter2")
	g := v.guest()
	g.WriteFile("~/note.txt", "Marmalade\n")

	v.feed("click 5 700\n# far away\nclick 1024 5\n", "do").Exits(t, 2, "line 3 (click 1024 5): the point 1024,5 is off the screen")
	require.Empty(t, g.Events(spec.Down))

	v.run("trace", "start").OK(t)
	result := v.feed("\ufeffopen note.txt\r\nclick --text marmalade --timeout 2m\r\n\r\n"+
		"type --secret-env PIN # for the login\r\nwait --stable --timeout 2m --screenshot -\r\n", "do").OK(t)
	assert.Contains(t, result.Stderr, "found by OCR")
	assert.Equal(t, 1024, testkit.PNG(t, result.Stdout).Bounds().Dx())
	assert.Contains(t, g.Text(), "hunter2")
	assert.Equal(t, "TextEdit", g.Events(spec.Down)[0].App)

	listed := v.run("elements", "marmalade").Exits(t, 0, "read by OCR")
	assert.Regexp(t, `^@e\d+ text "Marmalade" \d+,\d+\n$`, listed.Stdout)
	v.feed("wait --gone Marmalade --timeout 1ms\ntype never\n", "do").Exits(t, 5, "line 1", "still there")
	assert.NotContains(t, g.Text(), "never")

	v.run("trace", "stop", "~/trace").OK(t)
	script := v.mac.ReadFile("~/trace/replay.txt")
	assert.Contains(t, script, "\nopen note.txt\nclick --text marmalade --timeout 2m0s\ntype --secret-env PIN\n")
	assert.NotContains(t, script+v.mac.ReadFile("~/trace/trace.html"), "hunter2")
	v.run("trace", "stop", "~/trace").Exits(t, 1, "replay.txt exists")
}

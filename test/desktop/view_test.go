package desktop_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

// viewInTmux is `view` in a pane of 128x41 cells, each of which shows 10x20
// points. Input goes through a real tmux client, as a person's does.
type viewInTmux struct {
	t        *testing.T
	folder   string
	keyboard *os.File
}

func startViewInTmux(t *testing.T, vm testkit.VM, flags ...string) *viewInTmux {
	t.Helper()
	folder, err := os.MkdirTemp("", "tmux") // short enough for a socket
	require.NoError(t, err)
	v := &viewInTmux{t: t, folder: folder}
	const pane = `stty -g >before; sh -c 'echo $$ >pid; exec "$@"' sh "$@"; code=$?; stty -g >after; echo "exit $code"; cat`
	client := exec.Command("tmux", append([]string{"-u", "-S", "socket", "-f", "/dev/null", "set", "-g", "status", "off", ";",
		"new-session", "sh", "-c", pane, "sh", testkit.Binary(t), "view"}, flags...)...)
	client.Dir, client.Env = folder, append(vm.Env(), "TERM=xterm-256color", "TMUX=")
	v.keyboard, err = pty.StartWithSize(client, &pty.Winsize{Cols: 128, Rows: 41})
	require.NoError(t, err)
	go func() { _, _ = io.Copy(io.Discard, v.keyboard) }()
	t.Cleanup(func() {
		v.tmux("kill-server")
		_ = client.Wait() // it reports that its server has gone
		v.keyboard.Close()
		os.RemoveAll(folder)
	})
	testkit.Eventually(t, "the pane starts", func() bool { return v.file("pid") != "" })
	v.await("agents have control")
	return v
}

func (v *viewInTmux) tmux(args ...string) string {
	v.t.Helper()
	return testkit.Run(v.t, exec.Command("tmux", append([]string{"-u", "-S", filepath.Join(v.folder, "socket")}, args...)...)).OK(v.t).Stdout
}

func (v *viewInTmux) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(v.folder, name))
	return strings.TrimSpace(string(data))
}

func (v *viewInTmux) await(text string) {
	v.t.Helper()
	testkit.Eventually(v.t, "the pane shows "+text, func() bool {
		shown := v.tmux("capture-pane", "-p", "-e")
		require.True(v.t, strings.Contains(shown, text) || !strings.Contains(shown, "exit "), shown)
		return strings.Contains(shown, text)
	})
}

func (v *viewInTmux) send(input string) {
	v.t.Helper()
	_, err := v.keyboard.WriteString(input)
	require.NoError(v.t, err)
}

func (v *viewInTmux) signal(signal syscall.Signal) {
	v.t.Helper()
	pid, err := strconv.Atoi(v.file("pid"))
	require.NoError(v.t, err)
	require.NoError(v.t, syscall.Kill(pid, signal))
}

func (v *viewInTmux) requireRestored(code int) {
	v.t.Helper()
	v.await(fmt.Sprint("exit ", code))
	require.Equal(v.t, v.file("before"), v.file("after"))
	require.Equal(v.t, "0 0 0 1 1\n", v.tmux("display", "-p", "#{alternate_on} #{mouse_any_flag} #{mouse_sgr_flag} #{cursor_flag} #{wrap_flag}"))
	require.Equal(v.t, fmt.Sprint("exit ", code), strings.TrimSpace(v.tmux("capture-pane", "-p")), "nothing is left on the screen or in the input")
}

// mouse is a report for a cell, counted from zero. It ends in M for a press.
func mouse(button, column, row int, end string) string {
	return fmt.Sprintf("\x1b[<%d;%d;%d%s", button, column+1, row+1, end)
}

func TestAPersonInTmuxClicksTypesAndLocksAgentsOut(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm := desktop.Attach(t)
	desktop.Witness().OpenWindow("xterm -T typing -bg '#123456' -geometry 80x24+0+0 -e 'cat >/tmp/view-typed'", "typing")
	desktop.Witness().OpenWindow("xev -name pointing -geometry 500x500+700+200 -event button >/tmp/view-buttons", "pointing")
	view := startViewInTmux(t, vm)
	view.await("48;2;18;52;86m") // the xterm's background
	vm.Run("move", "1", "1").OK(t)

	view.send(mouse(0, 90, 20, "M") + mouse(0, 90, 20, "m") + mouse(65, 100, 25, "M") +
		mouse(0, 80, 15, "M") + mouse(32, 85, 20, "M") + mouse(0, 110, 30, "m"))
	view.await("you have control")
	vm.Run("click", "1000", "600").Exits(t, 4, "a person has control")
	testkit.PNG(t, vm.Run("screenshot").OK(t).Stdout)

	view.send(mouse(0, 20, 10, "M") + mouse(0, 20, 10, "m") + "Hi!x\x7f\r\x1b[200~ctrl+c é\r\x1b[201~")
	desktop.Witness().AwaitFile("/tmp/view-typed", "Hi!\nctrl+c é\n")
	var buttons []string
	for _, event := range regexp.MustCompile(`(?s)Button(Press|Release).*?root:\((\d+,\d+)\).*?button (\d)`).FindAllStringSubmatch(desktop.ReadFile("/tmp/view-buttons"), -1) {
		buttons = append(buttons, strings.Join(event[1:], " "))
	}
	assert.Equal(t, []string{"Press 905,410 1", "Release 905,410 1", "Press 1005,510 5", "Release 1005,510 5", "Press 805,310 1", "Release 1105,610 1"}, buttons)

	view.send("\x1c")
	view.await("agents have control")
	vm.Run("move", "1", "1").OK(t)
	view.send("a")
	view.await("you have control")
	view.send("\x1d")
	view.requireRestored(0)
	awaitAgentsControl(vm)
}

// awaitAgentsControl gives up before control would lapse by itself.
func awaitAgentsControl(vm testkit.VM) {
	vm.T.Helper()
	require.Eventually(vm.T, func() bool { return vm.Command("move", "1", "1").Run() == nil }, time.Minute, 50*time.Millisecond)
}

func TestASignalRestoresTheTerminalAndAKillFreesTheControls(t *testing.T) {
	t.Parallel()
	vm := native.New(t, native.Options{}).Attach(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		view := startViewInTmux(t, vm, "--read-only")
		view.signal(signal)
		view.requireRestored(128 + int(signal))
	}

	view := startViewInTmux(t, vm)
	view.send("\x1b[A")
	view.await("you have control")
	view.signal(syscall.SIGKILL)
	awaitAgentsControl(vm)
}

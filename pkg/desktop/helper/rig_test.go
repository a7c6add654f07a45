package helper_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/helper"
	"tart-remote/pkg/guest"
)

// rig is a real X desktop, and the real helper on it.
type rig struct {
	*helper.Driver
	conn    *guest.Conn
	home    string
	session []string
	manager app
	// x watches the server from outside the helper.
	x    *xgb.Conn
	root xproto.Window
}

func newRig(t testing.TB) *rig {
	testkit.SkipIfShort(t, "an X desktop")
	home, err := os.MkdirTemp("", "desk") // short enough for sockets
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	authority, bus := filepath.Join(home, "cookie"), "unix:path="+filepath.Join(home, "bus")
	r := &rig{home: home, session: []string{
		"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "HOME=" + home, "XDG_RUNTIME_DIR=" + home, "XAUTHORITY=" + authority,
		"DBUS_SESSION_BUS_ADDRESS=" + bus, "GSETTINGS_BACKEND=memory", "GIO_USE_VFS=local", "GTK_USE_PORTAL=0",
	}}
	const cookie = "00112233445566778899aabbccddeeff"
	display := ":" + strconv.Itoa(1000+os.Getpid()%50_000)
	r.run(t, "xauth", "add", display, ".", cookie)
	server := r.start(t, "Xvfb", display, "-displayfd", "1", "-auth", authority, "-nolisten", "tcp", "-noreset", "-screen", "0", "1280x800x24")
	testkit.Eventually(t, "X is up", func() bool { return strings.HasSuffix(server.Stdout(), "\n") })
	r.session = append(r.session, "DISPLAY="+display)
	t.Setenv("XAUTHORITY", authority)
	r.x, err = xgb.NewConnDisplay(display)
	require.NoError(t, err)
	xgb.Logger.SetOutput(io.Discard)
	t.Cleanup(r.x.Close)
	r.root = xproto.Setup(r.x).DefaultScreen(r.x).Root

	daemon := r.start(t, "dbus-daemon", "--session", "--print-address", "--address", bus)
	r.manager = r.start(t, "openbox", "--startup", "echo ready")
	testkit.Eventually(t, "the session is up", func() bool { return daemon.Stdout() != "" && strings.Contains(r.manager.Stdout(), "ready") })

	// Like a real SSH session, this one has neither the cookie nor the bus.
	r.conn = connect(t, "HOME="+home, "DISPLAY="+display)
	r.Driver = newDriver(t, r.conn, testkit.Binary(t))
	return r
}

func newDriver(t testing.TB, conn *guest.Conn, program string) *helper.Driver {
	driver := helper.New(conn, func(context.Context, api.Platform) (string, error) { return program, nil })
	t.Cleanup(func() { driver.Close() })
	return driver
}

func (r *rig) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.SysProcAttr = r.session, &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (r *rig) run(t testing.TB, argv ...string) string {
	t.Helper()
	return testkit.Run(t, r.command(argv...)).OK(t).Stdout
}

// app is a program of the desktop session.
type app struct {
	*testkit.Process
	pid int
}

// start runs a program until the end of the test, when its children go with it.
func (r *rig) start(t testing.TB, argv ...string) app { return startGroup(t, r.command(argv...)) }

func startGroup(t testing.TB, cmd *exec.Cmd) app {
	a := app{Process: testkit.Start(t, cmd), pid: cmd.Process.Pid}
	t.Cleanup(func() {
		_ = syscall.Kill(-a.pid, syscall.SIGTERM)
		_ = syscall.Kill(-a.pid, syscall.SIGCONT)
		a.Wait()
	})
	return a
}

// open starts an app, and waits until its window has the focus.
func (r *rig) open(t testing.TB, title string, argv ...string) app {
	a := r.start(t, argv...)
	testkit.Eventually(t, title+" is in front", func() bool {
		require.True(t, a.Running(), "%s", a.Stderr())
		windows, err := r.Windows(t.Context())
		require.NoError(t, err)
		focus, err := xproto.GetInputFocus(r.x).Reply()
		require.NoError(t, err)
		if len(windows.Nodes) == 0 || !strings.Contains(windows.Nodes[0].Label, title) {
			return false
		}
		id, _ := strconv.Atoi(strings.TrimPrefix(windows.Nodes[0].Identity, "window:"))
		client := ^xproto.Setup(r.x).ResourceIdMask
		return uint32(focus.Focus)&client == uint32(id)&client
	})
	return a
}

// openForm shows testdata/form.ui, a GTK window with the focus in its text area.
func (r *rig) openForm(t testing.TB) app {
	form := r.open(t, "Order", "gtk-builder-tool", "preview", "--id=form", "testdata/form.ui")
	r.find(t, "textarea", "Notes")
	return form
}

// find waits for a control of the front app.
func (r *rig) find(t testing.TB, role, label string) (node desktop.Node) {
	t.Helper()
	testkit.Eventually(t, role+" "+label+" shows", func() bool {
		nodes := r.nodes(t)
		i := slices.IndexFunc(nodes, func(n desktop.Node) bool { return n.Role == role && n.Label == label })
		if i >= 0 {
			node = nodes[i]
		}
		return i >= 0
	})
	return node
}

func (r *rig) nodes(t testing.TB) []desktop.Node {
	walk, err := r.Walk(t.Context())
	require.NoError(t, err)
	return walk.Nodes
}

// click waits until a control is enabled: GTK enables Save only a moment after the last key.
func (r *rig) click(t testing.TB, role, label string) {
	t.Helper()
	var control desktop.Node
	testkit.Eventually(t, role+" "+label+" is enabled", func() bool {
		control = r.find(t, role, label)
		return !slices.Contains(control.States, api.Disabled)
	})
	require.NoError(t, r.Click(t.Context(), api.Click{At: control.Frame.Centre(), Button: api.Left, Count: 1}))
}

// press taps the last key with the others held.
func (r *rig) press(t testing.TB, keys ...api.Key) {
	t.Helper()
	strokes := []api.Stroke{{Kind: api.KeyTap, Key: keys[len(keys)-1]}}
	for _, key := range keys[:len(keys)-1] {
		strokes = slices.Concat([]api.Stroke{{Kind: api.KeyDown, Key: key}}, strokes, []api.Stroke{{Kind: api.KeyUp, Key: key}})
	}
	require.NoError(t, r.Press(t.Context(), strokes))
}

// down reports whether the X server has any key or button down.
func (r *rig) down(t testing.TB) bool {
	keys, err := xproto.QueryKeymap(r.x).Reply()
	require.NoError(t, err)
	return slices.Max(keys.Keys) != 0 || r.pointer(t).Mask>>8 != 0
}

func (r *rig) pointer(t testing.TB) *xproto.QueryPointerReply {
	pointer, err := xproto.QueryPointer(r.x, r.root).Reply()
	require.NoError(t, err)
	return pointer
}

// helperPID finds the one helper that runs from this rig's home.
func (r *rig) helperPID(t testing.TB) int {
	pid, err := strconv.Atoi(strings.TrimSpace(r.run(t, "pgrep", "-f", "^"+r.home+"/.cache/tart-remote/helper-")))
	require.NoError(t, err)
	return pid
}

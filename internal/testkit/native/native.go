// Package native starts a Linux desktop for a test, without a hypervisor: real OpenSSH, Xvfb, Openbox,
// a session bus and AT-SPI, in namespaces of its own. It has this machine's programs and fonts, no
// network, and no way to change this machine's files. It needs root on Linux.
//
//	desktop := native.New(t, native.Options{})
//	vm := desktop.Attach(t)
//	vm.Run("move", "10", "20").OK(t)
//	assert.Contains(t, desktop.Shell("xdotool getmouselocation"), "x:10 y:20 ")
package native

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/jezek/xgb"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/namespace"
)

const (
	// Alias is the machine's name in Machine.SSHConfig.
	Alias = "native"
	// User owns the desktop and logs in over SSH. It cannot use sudo.
	User = "tester"
	Home = "/home/" + User
	// Width and Height are the screen's size, unless Options give another.
	Width, Height = 1280, 800
	// Authority is the file of X's cookie. As under GDM, it is not the default one.
	Authority = runtimeDir + "/Xauthority"
	// SSHLog is the file in which sshd notes each attempt to log in.
	SSHLog = "/run/sshd.log"

	runtimeDir = "/run/user/1000"
	rootPath   = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"
)

var (
	//go:embed init.sh
	initScript string
	//go:embed desktop.sh
	desktopScript string
)

// Options say how a machine differs from the usual one.
type Options struct {
	Width, Height int
	// NoDesktop starts only sshd. StartDesktop can follow.
	NoDesktop bool
	// Password lets User log in with it, as well as with the key.
	Password string
	// NoKey makes sshd refuse every key.
	NoKey bool
}

// Machine is a running machine. It ends with the test, or with the test's process. Its SSH sessions
// get no DISPLAY, cookie or bus. Its methods do not use SSH, and their paths start at Home.
type Machine struct {
	*testkit.SSHD
	// SSHConfig is an ssh_config file in which Alias is this machine, with its key and host key.
	SSHConfig string

	t       testing.TB
	pid     string
	options Options
	// session is the desktop's environment, once there is one.
	session []string
}

// New starts a machine, and waits for its desktop.
func New(t testing.TB, options Options) *Machine {
	t.Helper()
	testkit.SkipIfShort(t, "a native desktop")
	image := filepath.Join(testkit.Root(t), "scripts", "image", "root")
	m := &Machine{t: t, options: options}
	m.pid = namespace.Start(t, namespace.Init{Argv: []string{"sh", "-c", initScript, "init.sh", image, User}, Env: []string{rootPath}})
	m.startSSHD()
	if !options.NoDesktop {
		m.StartDesktop()
	}
	return m
}

func (m *Machine) startSSHD() {
	m.t.Helper()
	var settings []string
	if m.options.Password != "" {
		m.RunAsRoot("echo " + shellescape.Quote(User+":"+m.options.Password) + " | chpasswd --crypt-method SHA256").OK(m.t)
		settings = append(settings, "PasswordAuthentication yes")
	}
	if m.options.NoKey {
		settings = append(settings, "PubkeyAuthentication no")
	}
	m.SSHD = testkit.ServeSSH(m.t, testkit.SSHDOptions{
		Root: m.Path("/"), Dir: "/run", Enter: m.enter().Args, Settings: settings, User: User, Home: Home,
	})
	m.SSHConfig = filepath.Join(m.t.TempDir(), "ssh_config")
	require.NoError(m.t, os.WriteFile(m.SSHConfig, []byte(m.Config(m.t, Alias, m.Port)+"  IdentitiesOnly yes\n"), 0o600))
}

// StartDesktop starts X and the user's session, and waits for them.
func (m *Machine) StartDesktop() {
	m.t.Helper()
	m.session = []string{"DISPLAY=:0", "XAUTHORITY=" + Authority, "XDG_RUNTIME_DIR=" + runtimeDir, "DBUS_SESSION_BUS_ADDRESS=unix:path=" + runtimeDir + "/bus"}
	size := fmt.Sprintf("%dx%d", cmp.Or(m.options.Width, Width), cmp.Or(m.options.Height, Height))
	testkit.Run(m.t, m.Command("sh", "-c", desktopScript, "desktop.sh", size)).OK(m.t)
}

// EndDesktop ends X, and waits until the user's session has gone with it.
func (m *Machine) EndDesktop() {
	m.t.Helper()
	m.Shell(`kill "$(pgrep -x Xvfb)"; while pgrep -r D,R,S -x 'Xvfb|openbox|dbus-daemon'; do sleep 0.1; done`)
}

// Attach runs `vm-up --ssh` with any further flags, in a new state folder. It detaches when the test ends.
func (m *Machine) Attach(t testing.TB, flags ...string) testkit.VM {
	t.Helper()
	vm := testkit.NewVM(t, "native")
	vm.Run(append([]string{"vm-up", "--ssh", Alias, "--ssh-config", m.SSHConfig}, flags...)...).OK(t)
	return vm
}

// AwaitDetached waits until no process of tart-remote runs on the machine.
func (m *Machine) AwaitDetached() {
	m.t.Helper()
	testkit.Eventually(m.t, "nothing of tart-remote runs", func() bool { return m.Run("pgrep -u "+User+" -f '[t]art-remote'").Code == 1 })
}

// In returns the same machine, for a subtest.
func (m *Machine) In(t testing.TB) *Machine {
	other := *m
	other.t = t
	return &other
}

func (m *Machine) enter(argv ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{"--target", m.pid, "--mount", "--net", "--pid", "--uts", "--ipc"}, argv...)...)
	cmd.Env = []string{rootPath}
	return cmd
}

// Command prepares a program that runs as User in the desktop's session. A signal does not reach it.
func (m *Machine) Command(argv ...string) *exec.Cmd {
	return m.enter(slices.Concat([]string{"setpriv", "--reuid", User, "--regid", User, "--init-groups", "--reset-env", "env", "--chdir", Home, "LANG=C.UTF-8"}, m.session, argv)...)
}

// CommandOnLoopback prepares a program that has the test's own files, and the machine's network.
func (m *Machine) CommandOnLoopback(argv ...string) *exec.Cmd {
	return exec.Command("nsenter", append([]string{"--target", m.pid, "--net"}, argv...)...)
}

// Run runs a bash script as a Command.
func (m *Machine) Run(script string) testkit.Result {
	m.t.Helper()
	return testkit.Run(m.t, m.Command("bash", "-c", script))
}

// Shell requires Run to succeed, and returns stdout as it is.
func (m *Machine) Shell(script string) string {
	m.t.Helper()
	return m.Run(script).OK(m.t).Stdout
}

// Witness starts apps and reads what they received, without tart-remote.
func (m *Machine) Witness() testkit.Witness { return testkit.Witness{T: m.t, Shell: m.Shell} }

// RunAsRoot runs a bash script as root.
func (m *Machine) RunAsRoot(script string) testkit.Result {
	m.t.Helper()
	return testkit.Run(m.t, m.enter("bash", "-c", script))
}

// Path returns where the test can read one of the machine's files. Write with WriteFile: a symbolic
// link to an absolute path would lead out of the machine.
func (m *Machine) Path(name string) string {
	if !path.IsAbs(name) {
		name = path.Join(Home, name)
	}
	return filepath.Join("/proc", m.pid, "root", name)
}

// ReadFile returns a file's content.
func (m *Machine) ReadFile(name string) string {
	m.t.Helper()
	data, err := os.ReadFile(m.Path(name))
	require.NoError(m.t, err)
	return string(data)
}

// WriteFile writes a file as User, with its missing parents.
func (m *Machine) WriteFile(name, content string) {
	m.t.Helper()
	cmd := m.Command("sh", "-c", `mkdir -p "$(dirname "$1")" && cat >"$1"`, "sh", name)
	cmd.Stdin = strings.NewReader(content)
	testkit.Run(m.t, cmd).OK(m.t)
}

// Serve answers HTTP on the machine's own loopback until the test ends, and returns the URL.
func (m *Machine) Serve(handler http.Handler) string {
	m.t.Helper()
	return namespace.Serve(m.t, m.pid, handler)
}

// PID returns the id, as the test sees it, of the one process whose command line matches a pattern.
func (m *Machine) PID(pattern string) int {
	m.t.Helper()
	pid, err := strconv.Atoi(testkit.Run(m.t, exec.Command("pgrep", "--ns", m.pid, "--nslist", "pid", "-f", pattern)).OK(m.t).Line())
	require.NoError(m.t, err)
	return pid
}

// ConnectX connects to the X server until the test ends.
func (m *Machine) ConnectX() *xgb.Conn {
	m.t.Helper()
	m.Shell("xhost +si:localuser:root") // User's SSH sessions still need the cookie
	socket, err := net.Dial("unix", m.Path("/tmp/.X11-unix/X0"))
	require.NoError(m.t, err)
	xgb.Logger.SetOutput(io.Discard) // it reports that there is no .Xauthority
	x, err := xgb.NewConnNet(socket)
	require.NoError(m.t, err)
	m.t.Cleanup(x.Close)
	return x
}

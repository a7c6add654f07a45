// Package caller is the agent's machine in a test of --host: a home folder, a working folder, an
// ssh configuration, and a PATH with or without ssh.
package caller

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

// Transport is what carries the outer hop.
type Transport string

// The transports.
const (
	SystemSSH Transport = "system-ssh"
	BuiltIn   Transport = "built-in"
)

// Transports lists both.
func Transports() []Transport { return []Transport{SystemSSH, BuiltIn} }

// WithEachTransport makes a test parallel, and runs it as a parallel subtest for each transport.
func WithEachTransport(t *testing.T, test func(*testing.T, Transport)) {
	t.Parallel()
	for _, transport := range Transports() {
		t.Run(string(transport), func(t *testing.T) {
			t.Parallel()
			test(t, transport)
		})
	}
}

// Host is the alias that a caller drives.
const Host = standin.Alias

// Caller runs tart-remote with TART_HOST set.
type Caller struct {
	t testing.TB
	// Program is the tart-remote to run. Home is also the working folder.
	Program, Home string
	Env           []string
}

// New makes a caller with this ssh configuration. Its links end with the test.
func New(t testing.TB, transport Transport, config string) Caller {
	t.Helper()
	c := Caller{t: t, Program: Package(t, testkit.Binary(t)), Home: testkit.ShortDir(t)}
	path := os.Getenv("PATH")
	if transport == BuiltIn {
		path = c.Path("empty")
	}
	c.Env = []string{"PATH=" + path, "HOME=" + c.Home, "TART_HOST=" + Host, "TART_SSH_CONFIG=ssh_config", "TART_VM=x"}
	c.WriteFile("ssh_config", config)
	t.Cleanup(c.EndLinks)
	return c
}

// OfMac makes a caller that reaches a stand-in Mac through a relay.
func OfMac(t testing.TB, transport Transport, mac *standin.Mac, network relay.Network) (Caller, *relay.Relay) {
	t.Helper()
	between := relay.New(t, fmt.Sprintf("127.0.0.1:%d", mac.Port), network)
	config, err := os.ReadFile(mac.SSHConfig)
	require.NoError(t, err)
	c := New(t, transport, fmt.Sprintf("Port %d\nHostKeyAlias [127.0.0.1]:%d\n%s", between.Port, mac.Port, config))
	if mac.DarwinBuild != "" {
		testkit.Run(t, exec.Command("cp", mac.DarwinBuild, filepath.Join(filepath.Dir(c.Program), "tart-remote-builds/darwin-arm64"))).OK(t)
	}
	return c, between
}

// OfVM makes a caller whose host is this machine, with the VM's state folder. It gets there through a real sshd and a relay.
func OfVM(t testing.TB, transport Transport, vm testkit.VM) (Caller, *relay.Relay) {
	t.Helper()
	sshd := testkit.StartSSHD(t)
	login := "export TART_STATE_DIR=" + shellescape.Quote(vm.State) + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(sshd.Home, ".bashrc"), []byte(login), 0o644))
	between := relay.New(t, fmt.Sprintf("127.0.0.1:%d", sshd.Port), relay.Network{})
	return New(t, transport, sshd.Config(t, Host, between.Port)).With("TART_VM=" + vm.Name), between
}

// Package lays a program out as an installed package, and returns the executable. The other builds
// hold only their names and the stamp, which saves compiling what no test runs.
func Package(t testing.TB, program string) string {
	t.Helper()
	dir := t.TempDir()
	executable, builds := filepath.Join(dir, "tart-remote"), filepath.Join(dir, "tart-remote-builds")
	testkit.Run(t, exec.Command("cp", program, executable)).OK(t)
	require.NoError(t, os.Mkdir(builds, 0o755))
	for _, name := range []string{"darwin-arm64", "darwin-amd64", "linux-arm64", "linux-amd64"} {
		require.NoError(t, os.WriteFile(filepath.Join(builds, name), []byte(name+" "+testkit.Stamp), 0o755))
	}
	return executable
}

// In returns the same caller, for a subtest.
func (c Caller) In(t testing.TB) Caller {
	c.t = t
	return c
}

// With returns the same caller with more variables, as NAME=VALUE.
func (c Caller) With(env ...string) Caller {
	c.Env = append(c.Env[:len(c.Env):len(c.Env)], env...)
	return c
}

// Command prepares tart-remote, away from the test's own terminal.
func (c Caller) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(c.Program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = c.Home, c.Env, &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// Run runs tart-remote to its end.
func (c Caller) Run(args ...string) testkit.Result {
	c.t.Helper()
	return testkit.Run(c.t, c.Command(args...))
}

// Start starts tart-remote.
func (c Caller) Start(args ...string) *testkit.Process {
	c.t.Helper()
	return testkit.Start(c.t, c.Command(args...))
}

// Path is the absolute form of a name in the home folder.
func (c Caller) Path(name string) string { return filepath.Join(c.Home, name) }

// WriteFile writes a file in the home folder, with its missing parents.
func (c Caller) WriteFile(name, content string) {
	c.t.Helper()
	require.NoError(c.t, os.MkdirAll(filepath.Dir(c.Path(name)), 0o755))
	require.NoError(c.t, os.WriteFile(c.Path(name), []byte(content), 0o600))
}

// ReadFile returns the content of a file in the home folder.
func (c Caller) ReadFile(name string) string {
	c.t.Helper()
	data, err := os.ReadFile(c.Path(name))
	require.NoError(c.t, err)
	return string(data)
}

// Processes lists those that run this caller's program, or whose arguments name its home folder.
func (c Caller) Processes() []standin.Process {
	var processes []standin.Process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		data, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
		if args := string(data); strings.Contains(args, c.Home+"/") || strings.HasPrefix(args, c.Program+"\x00") {
			pid, _ := strconv.Atoi(entry.Name())
			processes = append(processes, standin.Process{PID: pid, Args: strings.Split(strings.TrimSuffix(args, "\x00"), "\x00")})
		}
	}
	return processes
}

// Links lists the ids of the link processes whose sockets are in this caller's home folder.
func (c Caller) Links() []int {
	var pids []int
	for _, process := range c.Processes() {
		if strings.Contains(process.String(), " link -- "+c.Home+"/") {
			pids = append(pids, process.PID)
		}
	}
	return pids
}

// EndLinks ends this caller's links, and waits for them.
func (c Caller) EndLinks() { c.SignalLinks(syscall.SIGTERM) }

// SignalLinks sends this caller's links a signal that ends them, and waits for that.
func (c Caller) SignalLinks(signal syscall.Signal) {
	c.t.Helper()
	for _, pid := range c.Links() {
		_ = syscall.Kill(pid, signal) // it may have just ended
	}
	testkit.Eventually(c.t, "the links have ended", func() bool { return len(c.Links()) == 0 })
}

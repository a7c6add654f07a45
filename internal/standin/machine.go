package standin

import (
	"bytes"
	"encoding/json"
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
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/namespace"
)

// Machine is what a test can do to the host and to a guest alike. Its paths may start with "~/".
type Machine struct {
	t testing.TB
	// pid is a process in the machine's namespaces; root and home are paths as that sees them.
	pid, root, home string
	control         string
}

func (m *Machine) file(name string) string { return filepath.Join(m.control, name) }

func (m *Machine) expand(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return path.Join(m.home, rest)
	}
	return name
}

// Path returns where the test can read one of the machine's files. Write with WriteFile: a symbolic
// link to an absolute path would lead out of the machine.
func (m *Machine) Path(name string) string {
	return filepath.Join("/proc", m.pid, "root", m.root, m.expand(name))
}

func (m *Machine) enter(argv ...string) *exec.Cmd {
	cmd := exec.Command("nsenter", append([]string{
		"--target", m.pid, "--mount", "--net", "--pid", "--uts", "--root=" + m.Path("/"), "--wd=" + m.Path(m.home),
	}, argv...)...)
	cmd.Env = []string{"PATH=" + spec.SystemPath, "HOME=" + m.home, "USER=" + path.Base(m.home), "TMPDIR=" + spec.TempDir}
	return cmd
}

// Command prepares a zsh script that runs as the machine's user, as if typed at the machine itself:
// it needs no sshd, and Local Network Privacy leaves it alone. A signal does not reach the script.
func (m *Machine) Command(script string) *exec.Cmd {
	return m.enter(spec.LinuxBin+"/setpriv", "--reuid", strconv.Itoa(spec.UID), "--regid", strconv.Itoa(spec.GID), "--init-groups", "/bin/zsh", "-fc", script)
}

// Run runs a Command.
func (m *Machine) Run(script string) testkit.Result {
	m.t.Helper()
	return testkit.Run(m.t, m.Command(script))
}

// RunAsRoot runs a script as root, with all of Linux's programs at the end of PATH.
func (m *Machine) RunAsRoot(script string) testkit.Result {
	m.t.Helper()
	return testkit.Run(m.t, m.enter("/bin/zsh", "-fc", "PATH+=:"+spec.LinuxBin+":"+spec.LinuxSbin+"; "+script))
}

// Exists reports whether the machine has a file, folder or link.
func (m *Machine) Exists(name string) bool {
	_, err := os.Lstat(m.Path(name))
	return err == nil
}

// ReadFile returns a file's content.
func (m *Machine) ReadFile(name string) string {
	m.t.Helper()
	data, err := os.ReadFile(m.Path(name))
	require.NoError(m.t, err)
	return string(data)
}

// WriteFile writes a file as the user, with its missing parents.
func (m *Machine) WriteFile(name, content string) {
	m.t.Helper()
	m.write(name, strings.NewReader(content), "644")
}

// Install copies one of the test's programs in.
func (m *Machine) Install(program, name string) {
	m.t.Helper()
	file, err := os.Open(program)
	require.NoError(m.t, err)
	defer file.Close()
	m.write(name, file, "755")
}

func (m *Machine) write(name string, content io.Reader, mode string) {
	m.t.Helper()
	cmd := m.Command("f=" + shellescape.Quote(m.expand(name)) + `; mkdir -p "${f:h}" && rm -f "$f" && cat >"$f" && chmod ` + mode + ` "$f"`)
	cmd.Stdin = content
	testkit.Run(m.t, cmd).OK(m.t)
}

// Calls returns the runs of the named modelled tools, or of all of them, oldest first.
func (m *Machine) Calls(tools ...string) []Call {
	m.t.Helper()
	return slices.DeleteFunc(readLog[Call](m.t, m.file(spec.CallLog)), func(call Call) bool {
		return len(tools) > 0 && !slices.Contains(tools, call.Tool)
	})
}

func readLog[Record Call | Event](t testing.TB, log string) []Record {
	t.Helper()
	data, err := os.ReadFile(log)
	require.NoError(t, err)
	var records []Record
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var record Record
		require.NoError(t, json.Unmarshal(line, &record))
		records = append(records, record)
	}
	return records
}

// Serve answers HTTP on the machine's own loopback until the test ends, and returns the URL.
func (m *Machine) Serve(handler http.Handler) string {
	m.t.Helper()
	return namespace.Serve(m.t, m.pid, handler)
}

// Dial connects to IP:PORT from inside the machine. For a guest's sshd, dial "127.0.0.1:22" in it.
func (m *Machine) Dial(address string) (net.Conn, error) {
	return namespace.Dial(m.pid, "tcp4", address)
}

package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// VM is a VM's name on this machine, whether or not it exists.
type VM struct {
	T testing.TB
	// State is TART_STATE_DIR.
	State string
	Name  string
}

// DesktopImage returns the disk of scripts/build-image.
func DesktopImage(t testing.TB) string {
	t.Helper()
	SkipIfShort(t, "the desktop image")
	build := exec.Command(filepath.Join(Root(t), "scripts", "build-image"))
	build.Stderr = os.Stderr
	path, err := build.Output() // with no limit: a first build is slow
	require.NoError(t, err)
	return strings.TrimSpace(string(path))
}

// NewVM names a VM in a state folder of the test's own, and deletes both when the test ends.
func NewVM(t testing.TB, name string) VM {
	t.Helper()
	// t.TempDir's paths are too long for sockets. The comma and the space are for QEMU.
	state, err := os.MkdirTemp("", "state, ")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(state) })
	return VM{T: t, State: state}.Neighbour(name)
}

// Neighbour names another VM in the same state folder, and deletes it when the test ends.
func (v VM) Neighbour(name string) VM {
	v.Name = name
	v.T.Cleanup(func() { v.Run("vm-gc", "--force").OK(v.T) })
	return v
}

// In returns the same VM, for a subtest.
func (v VM) In(t testing.TB) VM {
	v.T = t
	return v
}

// Env is this process's environment, with no setting but those that name the VM.
func (v VM) Env() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TART_") })
	return append(env, "TART_STATE_DIR="+v.State, "TART_VM="+v.Name)
}

// Command prepares tart-remote with exactly these arguments.
func (v VM) Command(args ...string) *exec.Cmd {
	v.T.Helper()
	cmd := exec.Command(Binary(v.T), args...)
	cmd.Env = v.Env()
	return cmd
}

// Run runs tart-remote to its end.
func (v VM) Run(args ...string) Result {
	v.T.Helper()
	return Run(v.T, v.Command(args...))
}

// Feed runs tart-remote with a stdin.
func (v VM) Feed(stdin string, args ...string) Result {
	v.T.Helper()
	cmd := v.Command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return Run(v.T, cmd)
}

// Start runs tart-remote in the background.
func (v VM) Start(args ...string) *Process {
	v.T.Helper()
	return Start(v.T, v.Command(args...))
}

// Shell requires a script to succeed in the guest, and returns its stdout as it is.
func (v VM) Shell(script string) string {
	v.T.Helper()
	return v.Run("guest", script).OK(v.T).Stdout
}

// Status returns one value of vm-status.
func (v VM) Status(key string) string {
	v.T.Helper()
	for line := range strings.Lines(v.Run("vm-status").OK(v.T).Stdout) {
		if value, ok := strings.CutPrefix(line, key+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Processes lists the ids of a program's processes whose arguments or working folder name the
// VM's folder in the QEMU back end.
func (v VM) Processes(program string) (pids []string) {
	folder := filepath.Join(v.State, "qemu", "vms", v.Name) + "/"
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		arguments, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		cwd, _ := os.Readlink(filepath.Join("/proc", entry.Name(), "cwd"))
		path, _, _ := strings.Cut(string(arguments), "\x00")
		if strings.HasPrefix(filepath.Base(path), program) && strings.Contains(string(arguments)+cwd, folder) {
			pids = append(pids, entry.Name())
		}
	}
	return pids
}

// Supervisors lists the ids of the VM's supervisor processes.
func (v VM) Supervisors() (pids []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		args, _ := os.ReadFile(file)
		if strings.HasSuffix(string(args), "\x00supervise\x00--state-dir\x00"+v.State+"\x00--vm\x00"+v.Name+"\x00") {
			pids = append(pids, filepath.Base(filepath.Dir(file)))
		}
	}
	return pids
}

// KillOnly requires that a list holds one process, kills it, and waits for its last thread.
// Until then its socket may accept a connection, though its command line has gone.
func KillOnly(t testing.TB, pids []string) {
	t.Helper()
	require.Len(t, pids, 1)
	pid, err := strconv.Atoi(pids[0])
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	Eventually(t, "the killed process has ended", func() bool {
		status, err := os.ReadFile("/proc/" + pids[0] + "/status")
		return err != nil || strings.Contains(string(status), "State:\tZ") && strings.Contains(string(status), "Threads:\t1\n")
	})
}

// Witness starts apps in a Linux guest and reads what they received.
func (v VM) Witness() Witness { return Witness{T: v.T, Shell: v.Shell} }

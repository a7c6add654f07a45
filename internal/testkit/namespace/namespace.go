// Package namespace runs a test's machine in private mount, PID, network, UTS and IPC namespaces.
// It needs root on Linux.
package namespace

import (
	"bufio"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Init is the program that sets a machine up. It must print a line when the machine is ready, and
// end when its stdin does. Every other process of the machine ends with it, so none outlives the
// test's process.
type Init struct {
	Argv, Env []string
	// Input is written to its stdin, which then stays open until the test ends.
	Input []byte
	// Files become its descriptors from 3 on.
	Files []*os.File
}

// Start returns the id of the machine's first process, once the machine is ready.
func Start(t testing.TB, init Init) (pid string) {
	t.Helper()
	cmd := exec.Command("/bin/sh", append([]string{"-c", `"$@"; exit`, "init"}, init.Argv...)...) // the shell reaps orphans
	cmd.Env, cmd.ExtraFiles, cmd.Stderr, cmd.SysProcAttr = init.Env, init.Files, t.Output(), newNamespaces()
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start(), "this test needs root on Linux: run scripts/test, or go test -short")
	t.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait() // it has logged any failure
	})
	_, err = stdin.Write(init.Input)
	require.NoError(t, err)
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err, "the test's machine did not start")
	return strconv.Itoa(cmd.Process.Pid)
}

// Serve answers HTTP on the loopback of a process's machine until the test ends, and returns the URL.
func Serve(t testing.TB, pid string, handler http.Handler) string {
	t.Helper()
	listener, err := inNetworkOf(pid, func() (net.Listener, error) { return net.Listen("tcp4", "127.0.0.1:0") })
	require.NoError(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Dial connects to an address from inside a process's machine.
func Dial(pid, network, address string) (net.Conn, error) {
	return inNetworkOf(pid, func() (net.Conn, error) { return net.Dial(network, address) })
}

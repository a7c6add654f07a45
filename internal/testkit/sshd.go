package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// SSHD is a real OpenSSH server on loopback. It logs the test's own user in, with a home folder of
// its own.
type SSHD struct {
	Port int
	// Home is $HOME in its sessions. Identity is a key that may log in.
	Home, Identity string
	// HostKey is its public key, as known_hosts holds it after the name.
	HostKey string
}

// NewKey makes a key pair at path and path.pub, and returns the public key.
func NewKey(t testing.TB, path, passphrase string) string {
	t.Helper()
	Run(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-C", "", "-f", path)).OK(t)
	public, err := os.ReadFile(path + ".pub")
	require.NoError(t, err)
	return strings.TrimSpace(string(public))
}

// ShortDir is a temporary folder whose path leaves room for a socket's name.
func ShortDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "tr")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// StartSSHD starts a server that ends with the test.
func StartSSHD(t testing.TB) *SSHD {
	t.Helper()
	dir := t.TempDir()
	s := &SSHD{Home: ShortDir(t), Identity: filepath.Join(dir, "identity"), HostKey: NewKey(t, filepath.Join(dir, "host"), "")}
	NewKey(t, s.Identity, "")
	// A second kind of host key, which Go's client prefers and known_hosts lacks.
	Run(t, exec.Command("ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", filepath.Join(dir, "ecdsa"))).OK(t)
	config := filepath.Join(dir, "sshd_config")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `HostKey "%[1]s/host"
HostKey "%[1]s/ecdsa"
AuthorizedKeysFile "%[1]s/identity.pub"
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
KexAlgorithms curve25519-sha256
SetEnv HOME=%[2]s
Subsystem sftp internal-sftp
`, dir, s.Home), 0o600))
	require.NoError(t, os.MkdirAll("/run/sshd", 0o755))

	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	s.Port = listener.Addr().(*net.TCPAddr).Port
	go func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			go serveSSH(conn, config)
		}
	}()
	return s
}

// serveSSH leaves it to the client to report a failure.
func serveSSH(conn *net.TCPConn, config string) {
	socket, err := conn.File()
	conn.Close()
	if err != nil {
		return
	}
	sshd := exec.Command("/usr/sbin/sshd", "-i", "-f", config)
	sshd.Stdin, sshd.Stdout = socket, socket
	err = sshd.Start()
	socket.Close()
	if err == nil {
		_ = sshd.Wait()
	}
}

// Config is an ssh_config block in which alias is this server, reached at a port that may be a relay's.
func (s *SSHD) Config(t testing.TB, alias string, port int) string {
	t.Helper()
	known := filepath.Join(t.TempDir(), "known_hosts")
	require.NoError(t, os.WriteFile(known, fmt.Appendf(nil, "[127.0.0.1]:%d %s\n", port, s.HostKey), 0o600))
	return fmt.Sprintf("Host %s\n  HostName 127.0.0.1\n  Port %d\n  IdentityFile %q\n  UserKnownHostsFile %q\n", alias, port, s.Identity, known)
}

package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// SSHD is a real OpenSSH server on loopback.
type SSHD struct {
	Port int
	// User is who logs in, unless that is the test's own user.
	User string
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

// StartSSHD starts a server that logs the test's own user in, with a home folder of its own.
func StartSSHD(t testing.TB) *SSHD {
	t.Helper()
	SkipIfShort(t, "sshd")
	require.NoError(t, os.MkdirAll("/run/sshd", 0o755))
	return ServeSSH(t, SSHDOptions{Dir: t.TempDir(), Home: ShortDir(t)})
}

// SSHDOptions say where and how a server runs.
type SSHDOptions struct {
	User, Home string
	// Dir takes its configuration, its keys and sshd.log. It is a path as sshd sees it.
	Dir string
	// Enter goes before sshd's command line, to run it in another machine, whose files are under Root.
	Enter []string
	Root  string
	// Settings are lines of sshd_config that override the usual ones.
	Settings []string
}

// ServeSSH starts an sshd for each connection to a new port, until the test ends.
func ServeSSH(t testing.TB, options SSHDOptions) *SSHD {
	t.Helper()
	dir := filepath.Join(options.Root, options.Dir)
	s := &SSHD{User: options.User, Home: options.Home, Identity: filepath.Join(t.TempDir(), "identity"), HostKey: NewKey(t, filepath.Join(dir, "host"), "")}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "authorized_keys"), []byte(NewKey(t, s.Identity, "")+"\n"), 0o644))
	// A second kind of host key, which Go's client prefers and known_hosts lacks.
	Run(t, exec.Command("ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", filepath.Join(dir, "ecdsa"))).OK(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "sshd_config"), fmt.Appendf(nil, `%[3]s
HostKey "%[1]s/host"
HostKey "%[1]s/ecdsa"
AuthorizedKeysFile "%[1]s/authorized_keys"
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
KexAlgorithms curve25519-sha256
SetEnv HOME=%[2]s
Subsystem sftp internal-sftp
`, options.Dir, s.Home, strings.Join(options.Settings, "\n")), 0o600))
	argv := slices.Concat(options.Enter, []string{"/usr/sbin/sshd", "-i", "-f", options.Dir + "/sshd_config", "-E", options.Dir + "/sshd.log"})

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
			go runSSHD(conn, argv)
		}
	}()
	return s
}

// runSSHD leaves it to the client to report a failure.
func runSSHD(conn *net.TCPConn, argv []string) {
	socket, err := conn.File()
	conn.Close()
	if err != nil {
		return
	}
	sshd := exec.Command(argv[0], argv[1:]...)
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
	config := fmt.Sprintf("Host %s\n  HostName 127.0.0.1\n  Port %d\n  IdentityFile %q\n  UserKnownHostsFile %q\n", alias, port, s.Identity, known)
	if s.User != "" {
		config += "  User " + s.User + "\n"
	}
	return config
}

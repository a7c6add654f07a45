package sshclient

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/wait"
)

// Dial and LogIn together give a whole SSH client, where Shell gives one session.
// They are two calls so that the caller can watch the connection. An unknown or
// changed host key is refused, whatever StrictHostKeyChecking says.

// Dial makes the connection for LogIn. It outlives ctx.
func (r Request) Dial(ctx context.Context) (net.Conn, error) {
	if r.SSH != "" {
		return r.dialMaster(ctx)
	}
	c := &chain{req: r}
	defer context.AfterFunc(ctx, c.close)()
	conn, _, err := c.connect(ctx, []string{r.Host}, 0)
	if err != nil {
		c.close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return ownedConn{conn, c.close}, nil
}

// LogIn makes a client of a connection from Dial.
func (r Request) LogIn(ctx context.Context, conn net.Conn) (*ssh.Client, error) {
	if r.SSH == "" {
		host, err := readConfig(r, r.Host)
		if err != nil {
			return nil, err
		}
		return handshake(ctx, conn, host)
	}
	proxy, channels, requests, err := ssh.NewControlClientConn(conn)
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(masterConn{proxy}, channels, requests), nil
}

// TempDir is used in place of TMPDIR, which may be too long for a socket, and which a
// CI job removes while the supervisor that it started lives on.
const TempDir = "/tmp"

// masterScript runs ssh until stdin ends, as it does when this process is killed.
// $0 is the folder of the control socket and the askpass program.
const masterScript = `exec 3<&0
{ read -r _ <&3; rm -rf "$0"; kill 0; } >/dev/null 2>&1 &
LOGIN_PID=$$ exec "$@" </dev/null 3<&-`

// dialMaster has the system's ssh log in as a control master, whose socket then
// carries the SSH protocol's channels. On a Mac this also keeps the connection
// in one of Apple's programs, which Local Network Privacy leaves alone.
func (r Request) dialMaster(ctx context.Context) (net.Conn, error) {
	dir, err := os.MkdirTemp(TempDir, "tart-remote-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) // nobody else needs to find the socket
	if r.Password != "" {
		var remove func()
		if r.Askpass, remove, err = NewAskpass(dir, r.Password); err != nil {
			return nil, err
		}
		defer remove()
	}
	socket := filepath.Join(dir, "s")
	login := r.command([]string{
		"-N", "-S", strings.ReplaceAll(socket, "%", "%%"), "-o", "ControlMaster=yes", "-o", "ControlPersist=no",
		"-o", "StrictHostKeyChecking=yes", "-o", "NoHostAuthenticationForLocalhost=no", "-o", "NumberOfPasswordPrompts=1",
		// A fork would leave our process group. OpenSSH knows that option since 8.7.
		"-o", "IgnoreUnknown=*", "-o", "ForkAfterAuthentication=no", "-o", "LogLevel=ERROR",
	})
	cmd := exec.Command("/bin/sh", append([]string{"-c", masterScript, dir}, login.Args...)...)
	cmd.Env, cmd.Dir = login.Env, login.Dir
	master, err := StartChild(cmd, r.explain)
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		<-master.exited
		fail(master.Why())
	}()
	var conn net.Conn
	err = wait.Poll(ctx, 5*time.Millisecond, func() (bool, error) {
		conn, _ = net.Dial("unix", socket) // it listens once it has logged in
		return conn != nil, nil
	})
	if err != nil {
		master.Close()
		return nil, err
	}
	return ownedConn{conn, master.Close}, nil
}

// ownedConn also ends whatever carries the connection.
type ownedConn struct {
	net.Conn
	closeCarrier func()
}

func (c ownedConn) Close() error {
	defer c.closeCarrier()
	return c.Conn.Close()
}

// masterConn is an SSH connection through a control master.
type masterConn struct{ ssh.Conn }

// SendRequest turns a keepalive into opening and closing an empty session. A master
// hangs up at a global request, and never frees a channel that the server refuses.
func (c masterConn) SendRequest(string, bool, []byte) (bool, []byte, error) {
	session, requests, err := c.OpenChannel("session", nil)
	if err != nil {
		return false, nil, err
	}
	go ssh.DiscardRequests(requests)
	return false, nil, session.Close()
}

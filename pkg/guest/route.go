package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"tart-remote/pkg/api"
)

// route is a way to get a byte stream to a guest's SSH port.
//
// Since macOS 15, Local Network Privacy cuts a program off from the local
// network, open connections included, once the SSH session that started it has
// ended. Apple's own binaries are exempt, so one of them carries the bytes.
type route struct {
	name api.Dial
	dial func(context.Context) (net.Conn, error)
}

const connectSeconds = "5"

func routes(config Config, address string) []route {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = address, "22"
	}
	direct := route{api.DialDirect, func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	}}
	// -G is the connect timeout; -w would also end an idle connection.
	nc := route{api.DialNC, func(context.Context) (net.Conn, error) {
		return startCarrier(exec.Command("/usr/bin/nc", "-n", "-v", "-G", connectSeconds, host, port), func() {})
	}}
	ssh := route{api.DialSSH, func(context.Context) (net.Conn, error) { return startSSH(config, host, port) }}
	switch {
	case config.Dial == api.DialDirect || net.ParseIP(host).IsLoopback():
		return []route{direct}
	case config.Dial == api.DialNC:
		return []route{nc}
	case config.Dial == api.DialSSH:
		return []route{ssh}
	default:
		return []route{nc, ssh}
	}
}

const awaitFix = "run `tart-remote vm-up`, which waits for a booting guest; if it has hung, `tart-remote vm-down --force` first"

func unreachable(address, reasons string) error {
	err := api.Errorf(api.Failed, "cannot reach the guest's SSH server at %s (%s)", address, reasons)
	if !strings.Contains(strings.ToLower(reasons), "no route to host") {
		return err.WithFix(awaitFix)
	}
	subnet := net.ParseIP(address).Mask(net.CIDRMask(24, 32))
	return err.WithFix("if the guest is up, Local Network Privacy is in the way. On the Mac, run this and restart it:\n"+
		"  sudo defaults write com.apple.network.local-network AllowedEthernetLocalNetworkAddresses -array %[1]s/24\n"+
		"  sudo defaults write com.apple.network.local-network AllowedWiFiLocalNetworkAddresses -array %[1]s/24", subnet)
}

// askpassScript is a writer for a moment, or it could wait for one that has gone.
const askpassScript = `#!/bin/sh
fifo=${0%/*}/password
exec head -n 1 3<>"$fifo" <"$fifo" 3<&-
`

// startSSH logs in with the system's ssh and tunnels to the guest's own port 22.
// ssh closes inherited files, so its askpass program reads the password from a
// FIFO, which keeps it off the disk, the command line and the environment.
func startSSH(config Config, host, port string) (_ net.Conn, err error) {
	dir, err := os.MkdirTemp("", "tart-remote-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			os.RemoveAll(dir)
		}
	}()
	askpass, fifo := filepath.Join(dir, "askpass"), filepath.Join(dir, "password")
	if err := errors.Join(os.WriteFile(askpass, []byte(askpassScript), 0o700), unix.Mkfifo(fifo, 0o600)); err != nil {
		return nil, err
	}
	password, err := os.OpenFile(fifo, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintln(password, string(config.Password)); err != nil {
		return nil, errors.Join(err, password.Close())
	}
	cmd := exec.Command("/usr/bin/ssh", "-F", "/dev/null", "-W", "127.0.0.1:22", "-l", config.User, "-p", port,
		"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "LogLevel=ERROR",
		"-o", "PreferredAuthentications=password,keyboard-interactive", "-o", "NumberOfPasswordPrompts=1",
		"-o", "ConnectTimeout="+connectSeconds, "--", host)
	cmd.Env = append(os.Environ(), "SSH_ASKPASS="+askpass, "SSH_ASKPASS_REQUIRE=force")
	return startCarrier(cmd, func() { password.Close(); os.RemoveAll(dir) })
}

// carrier is a child process whose stdin and stdout are the connection.
type carrier struct {
	io.WriteCloser
	stdout  io.Reader
	stderr  boundedBuffer
	process *os.Process
	wait    func() error
	// settled runs once the child has connected or given up.
	settled func()
}

func startCarrier(cmd *exec.Cmd, settled func()) (net.Conn, error) {
	c := &carrier{stderr: boundedBuffer{limit: 4 << 10}, wait: sync.OnceValue(cmd.Wait), settled: sync.OnceFunc(settled)}
	cmd.Stderr, cmd.WaitDelay = &c.stderr, time.Second
	var inErr, outErr error
	c.WriteCloser, inErr = cmd.StdinPipe()
	c.stdout, outErr = cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		c.settled()
		return nil, err
	}
	c.process = cmd.Process
	return c, nil
}

func (c *carrier) Read(p []byte) (int, error) {
	n, err := c.stdout.Read(p)
	c.settled()
	return n, c.explain(err)
}

func (c *carrier) Write(p []byte) (int, error) {
	n, err := c.WriteCloser.Write(p)
	return n, c.explain(err)
}

// explain replaces a bare end of file with what the child said as it failed.
func (c *carrier) explain(err error) error {
	if err != nil && c.wait() != nil && c.stderr.Len() > 0 {
		return errors.New(strings.TrimSpace(c.stderr.String()))
	}
	return err
}

func (c *carrier) Close() error {
	_ = c.process.Kill() // it may have ended already
	_ = c.wait()
	c.settled()
	return nil
}

func (*carrier) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (*carrier) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (*carrier) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (*carrier) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (*carrier) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }

package sshclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// maxJumps ends a ProxyJump that leads back to itself.
const maxJumps = 10

// chain is the connections that lead to a host, the first hop first.
type chain struct {
	req   Request
	mu    sync.Mutex
	conns []net.Conn
}

func (c *chain) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		conn.Close()
	}
}

func builtinShell(ctx context.Context, req Request) (*Pipe, error) {
	c := &chain{req: req}
	// The library's handshake takes no context and has no limit.
	defer context.AfterFunc(ctx, c.close)()
	pipe, err := c.shell(ctx)
	if err != nil {
		c.close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return pipe, nil
}

func (c *chain) shell(ctx context.Context) (*Pipe, error) {
	client, err := c.logIn(ctx, []string{c.req.Host}, 0)
	if err != nil {
		return nil, err
	}
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	var stderr tail
	session.Stderr = &stderr
	stdin, inErr := session.StdinPipe()
	stdout, outErr := session.StdoutPipe()
	if err := errors.Join(inErr, outErr, session.Start(remoteShell)); err != nil {
		return nil, err
	}
	wait := sync.OnceValue(session.Wait)
	return &Pipe{Reader: stdout, Writer: stdin, Stderr: &stderr, Close: c.close, Why: func() error {
		defer c.close()
		defer time.AfterFunc(exitGrace, c.close).Stop()
		_ = wait() // what it said tells more than its exit code
		return errors.New(cmp.Or(stderr.String(), "the connection ended"))
	}}, nil
}

// logIn logs in to the last of hops, through those before it.
func (c *chain) logIn(ctx context.Context, hops []string, depth int) (*ssh.Client, error) {
	conn, host, err := c.connect(ctx, hops, depth)
	if err != nil {
		return nil, err
	}
	client, err := handshake(ctx, conn, host)
	if err != nil && depth > 0 {
		return nil, fmt.Errorf("the jump host %s: %w", host.alias, err)
	}
	return client, err
}

// connect reaches the SSH port of the last of hops. As in ssh, only the first
// hop's own ProxyJump or ProxyCommand counts.
func (c *chain) connect(ctx context.Context, hops []string, depth int) (net.Conn, *hostConfig, error) {
	if depth > maxJumps {
		return nil, nil, api.Errorf(api.Usage, "ProxyJump leads through more than %d hosts", maxJumps).
			WithFix("give the jump host `ProxyJump none`")
	}
	host, err := readConfig(c.req, hops[len(hops)-1])
	if err != nil {
		return nil, nil, err
	}
	if depth > 0 {
		host.req.Password = ""
	}
	jumps := hops[:len(hops)-1]
	if len(jumps) == 0 && host.proxy("proxyjump") != "" {
		jumps = strings.Split(host.proxy("proxyjump"), ",")
	}
	conn, err := c.dial(ctx, host, jumps, depth)
	if err != nil {
		return nil, nil, err
	}
	c.mu.Lock()
	c.conns = append(c.conns, conn)
	c.mu.Unlock()
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	return conn, host, nil
}

func (c *chain) dial(ctx context.Context, host *hostConfig, jumps []string, depth int) (net.Conn, error) {
	address := net.JoinHostPort(host.name(), host.port())
	var dialer interface {
		DialContext(ctx context.Context, network, address string) (net.Conn, error)
	} = new(net.Dialer)
	if len(jumps) > 0 {
		jump, err := c.logIn(ctx, jumps, depth+1)
		if err != nil {
			return nil, err
		}
		dialer = jump
	} else if command := host.proxy("proxycommand"); command != "" {
		cmd := exec.Command("/bin/sh", "-c", "exec "+host.expand(command))
		cmd.Env, cmd.Dir = slices.Clone(c.req.Env), c.req.Dir
		pipe, err := StartChild(cmd, func(said string) error { return fmt.Errorf("ProxyCommand: %s", said) })
		if err != nil {
			return nil, err
		}
		return pipe.Conn(), nil
	}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, api.Errorf(api.Failed, "%w", err).WithFix("check that %s is up and runs an SSH server (on a Mac: Remote Login)", address)
	}
	return conn, nil
}

func handshake(ctx context.Context, conn net.Conn, host *hostConfig) (*ssh.Client, error) {
	keys, err := readKnownHosts(host)
	if err != nil {
		return nil, err
	}
	login := &credentials{ctx: ctx, host: host}
	defer login.close()
	sshConn, channels, requests, err := ssh.NewClientConn(conn, keys.address, &ssh.ClientConfig{
		User: host.user(), Auth: login.methods(),
		HostKeyCallback: keys.check, HostKeyAlgorithms: keys.db.HostKeyAlgorithms(keys.address),
	})
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return nil, refusal
	} else if err != nil && login.tried {
		return nil, api.Errorf(api.Failed, "%w for %s: %w", ErrRefused, host.user(), errors.Join(append([]error{err}, login.problems...)...)).WithFix(loginFix)
	} else if err != nil {
		return nil, err
	}
	return ssh.NewClient(sshConn, channels, requests), nil
}

package helper_test

import (
	"context"
	"crypto/ed25519"
	"io"
	"net"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

// connect makes this machine a guest whose commands have only that environment.
// Unlike sshd it needs no root, so its tests run under -short.
func connect(t testing.TB, environment ...string) *guest.Conn {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() {
		for raw, err := listener.Accept(); err == nil; raw, err = listener.Accept() {
			go serveSSH(raw, config, append([]string{"PATH=/usr/bin:/bin"}, environment...))
		}
	}()
	t.Cleanup(func() { listener.Close() })
	return logIn(t, listener.Addr().String(), "", "")
}

func logIn(t testing.TB, address, user string, password api.Secret) *guest.Conn {
	endpoint := guest.Direct(address, user, password)
	conn := guest.New(guest.Config{Connect: func(context.Context) (guest.Endpoint, error) { return endpoint, nil }})
	t.Cleanup(func() { conn.Close() })
	return conn
}

func serveSSH(raw net.Conn, config *ssh.ServerConfig, environment []string) {
	_, channels, requests, err := ssh.NewServerConn(raw, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		if channel, requests, err := opening.Accept(); err == nil {
			go runCommand(channel, requests, environment)
		}
	}
}

func runCommand(channel ssh.Channel, requests <-chan *ssh.Request, environment []string) {
	defer channel.Close()
	var payload struct{ Line string }
	request := <-requests
	if request == nil || ssh.Unmarshal(request.Payload, &payload) != nil || request.Reply(true, nil) != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	cmd := exec.Command("/bin/sh", "-c", payload.Line)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = environment, channel, channel.Stderr(), &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	go func() { _, _ = io.Copy(stdin, channel); stdin.Close() }()
	_ = cmd.Wait()
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	code := status.ExitStatus()
	if status.Signaled() {
		code = 128 + int(status.Signal())
	}
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Code uint32 }{uint32(code)}))
}

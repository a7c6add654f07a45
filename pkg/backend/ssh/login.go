package ssh

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"

	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/sshclient"
)

// useCallersLogin notes what ssh would use in this command, for later logins by
// a supervisor or a command that has another environment.
func (r *record) useCallersLogin(spec backend.Spec) {
	r.Destination, r.SSHConfig, r.Agent = spec.SSH, spec.SSHConfig, os.Getenv("SSH_AUTH_SOCK")
	r.Dir, _ = os.Getwd() // only a configuration's relative paths need it
}

func (r record) endpoint(password api.Secret) guest.Endpoint {
	req := sshclient.Request{Host: r.Destination, SSHConfig: r.SSHConfig, Env: os.Environ(), Password: password}
	req.SSH, _ = exec.LookPath("ssh") // with none, the built-in client is used
	// An agent's socket goes when its login ends; this process may have a newer one.
	if _, err := os.Stat(r.Agent); err == nil {
		req.Env = append(req.Env, "SSH_AUTH_SOCK="+r.Agent)
	}
	if _, err := os.Stat(r.Dir + "/."); err == nil {
		req.Dir = r.Dir
	}
	dial := func(ctx context.Context) (net.Conn, error) {
		conn, err := req.Dial(ctx)
		return conn, explain(err, password)
	}
	logIn := func(ctx context.Context, conn net.Conn) (*ssh.Client, error) {
		client, err := req.LogIn(ctx, conn)
		return client, explain(err, password)
	}
	return guest.Endpoint{Address: r.Destination, Dialers: []guest.Dialer{{Name: string(Name), Dial: dial}}, LogIn: logIn}
}

// explain adapts sshclient's advice, which is written for a caller who logs in to a host.
func explain(err error, password api.Secret) error {
	if err == nil {
		return nil
	}
	failure := api.AsError(err)
	if errors.Is(err, sshclient.ErrRefused) {
		failure.Fix = "add your public key to ~/.ssh/authorized_keys on the machine, load the key with ssh-add, or put the user's password in TART_PASS"
		if password != "" {
			failure.Fix = "check TART_PASS, which the machine did not accept, or unset it and use a key"
		}
	}
	if host, _ := os.Hostname(); failure.Fix != "" && os.Getenv("SSH_CONNECTION") != "" {
		failure.Fix += "; it is the host, " + host + ", that logs in"
	}
	return failure
}

// open returns a connection that does not check the claim.
func (r record) open(password api.Secret) *guest.Conn {
	return guest.New(guest.Config{Attached: true, Connect: func(context.Context) (guest.Endpoint, error) { return r.endpoint(password), nil }})
}

// identify logs in, and changes nothing.
func identify(ctx context.Context, spec backend.Spec) (guest.System, error) {
	var rec record
	rec.useCallersLogin(spec)
	conn := rec.open(spec.Password)
	defer conn.End()
	return conn.System(ctx)
}

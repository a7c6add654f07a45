package guest

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"

	"tart-remote/pkg/api"
)

var _ api.Shell = (*Conn)(nil)

// Exec runs a user's command.
func (c *Conn) Exec(ctx context.Context, cmd api.Command, stdio api.Stdio) (int, error) {
	return c.ExecWith(ctx, nil, cmd, stdio)
}

// ExecWith is Exec with more variables, as NAME=VALUE.
func (c *Conn) ExecWith(ctx context.Context, env []string, cmd api.Command, stdio api.Stdio) (int, error) {
	// With a terminal, sshd itself ends the session when the command exits.
	line, relayed := cmd.Line, cmd.LeaveJobs && cmd.Terminal == nil
	switch {
	case len(cmd.Argv) > 0 && relayed:
		line = withArgs("exec", cmd.Argv) // the relay runs it in sh
	case len(cmd.Argv) > 0:
		// sh's exec never picks a builtin, such as zsh's echo with its escapes.
		line = shellCommand(`exec "$@"`, cmd.Argv...)
	case line == "" && cmd.Terminal == nil:
		line = `exec "$SHELL" -l`
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	run := command{line: line, env: env, priority: userPriority, terminal: cmd.Terminal, killOnDisconnect: true}
	if relayed {
		run.relay = newRelay(len(cmd.Argv) == 0, stdio.Out, stdio.Err)
		stdio.Out, stdio.Err = run.relay.stdout, run.relay.stderr
	}
	process, err := c.start(ctx, run, stdio.Out, stdio.Err)
	if err != nil {
		return 0, err
	}
	go process.feed(stdio.In, abort)
	if run.relay != nil {
		return run.relay.wait(ctx, process)
	}
	for {
		select {
		case size := <-stdio.Resize:
			_ = process.session.WindowChange(size.Height, size.Width) // Wait reports a broken session
		case <-process.done:
			return process.code, process.err
		case <-ctx.Done():
			if line == "" {
				process.session.Close()
				return 0, context.Cause(ctx)
			}
			return process.Wait(ctx)
		}
	}
}

// Forward carries one TCP connection to a port on the guest's loopback.
func (c *Conn) Forward(ctx context.Context, port uint16, in io.Reader, out io.Writer) error {
	l, err := c.reserve(ctx, ownPriority)
	if err != nil {
		return err
	}
	// A forwarded connection is no session, so it needs no place.
	defer c.keepOpen(l)()
	c.release(l)
	// sshd tries each address of the name, so a server on ::1 alone is found too.
	conn, err := l.client.DialContext(ctx, "tcp", net.JoinHostPort("localhost", strconv.Itoa(int(port))))
	if err != nil {
		return api.Errorf(api.Failed, "cannot connect to port %d in the guest: %w", port, err).
			WithFix("start the server in the guest first")
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	go func() {
		if _, err := io.Copy(conn, in); err == nil {
			_ = conn.(interface{ CloseWrite() error }).CloseWrite() // the copy below reports a broken connection
		}
	}()
	if _, err := io.Copy(out, conn); err != nil {
		return fmt.Errorf("forwarding port %d: %w", port, err)
	}
	if l.closed() {
		return l.lost(fmt.Errorf("the reply from port %d may be cut off", port))
	}
	return context.Cause(ctx)
}

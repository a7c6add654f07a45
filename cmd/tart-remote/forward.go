package main

import (
	"cmp"
	"context"
	"io"
	"net"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/lease"
	"tart-remote/pkg/api"
)

func forwardCommands() []command {
	return []command{{
		name: "forward", args: "[LOCAL:]PORT", minArgs: 1, maxArgs: 1,
		summary:      "forward a local port to a port on the guest's loopback address, until Ctrl-C",
		notInScripts: true,
		details:      "It prints the local address once it listens. LOCAL is PORT by default, and 0 picks\na free port.",
		parse: func(c *cli.Context) (job, error) {
			localText, guestText, both := strings.Cut(c.Args().First(), ":")
			if !both {
				guestText = localText
			}
			guest, guestErr := between(1, 65535)(guestText)
			local, localErr := between(0, 65535)(localText)
			return forwardJob{local: local, guest: uint16(guest)}, cmp.Or(guestErr, localErr)
		},
	}}
}

type forwardJob struct {
	local int
	guest uint16
}

func (j forwardJob) run(ctx context.Context, s *session) error {
	if err := s.machine().Touch(ctx); err != nil {
		return err
	}
	status, err := s.host().Status(ctx, s.target.VM)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: j.local})
	if err != nil {
		return api.Errorf(api.Failed, "%w", err).WithFix("name another local port, as in `tart-remote forward 0:%d`", j.guest)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	context.AfterFunc(ctx, func() { listener.Close() })
	if status.TTL > 0 { // the VM must not expire while this waits for a connection
		go lease.Renew(ctx, s.machine(), status.TTL.Duration())
	}

	listening := struct {
		Address string `json:"address"`
	}{listener.Addr().String()}
	if err := report(s, listening, func(w io.Writer) error { return printLine(w, listening.Address) }); err != nil {
		return err
	}
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		go func() {
			if err := j.relay(ctx, s.machine(), conn); api.NotRunning.Is(err) || api.Refused.Is(err) {
				stop(err)
			} else if err != nil && ctx.Err() == nil {
				api.Warnf(ctx, "%v", err)
			}
		}()
	}
}

// relay resets a connection that fails, so that a cut-off reply does not look whole.
func (j forwardJob) relay(ctx context.Context, machine api.Machine, conn *net.TCPConn) error {
	defer conn.Close()
	err := machine.Forward(ctx, j.guest, conn, conn)
	if err != nil {
		_ = conn.SetLinger(0) // the client may have gone already
	}
	return err
}

package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/backend/tart"
	"tart-remote/pkg/host"
)

func superviseCommands() []command {
	return []command{{
		name: host.SuperviseCommand, hidden: true,
		summary: "supervise a running VM",
		flags:   []cli.Flag{textFlag("cluster", "the VM's `HOST`, if that is a cluster")},
		parse: func(c *cli.Context) (job, error) {
			cluster := setting(c, "cluster")
			return jobFunc(func(ctx context.Context, s *session) error {
				s.hostName = cluster // TART_HOST may be anything
				return s.inProcessHost().Supervise(ctx, s.target.VM)
			}), nil
		},
	}, {
		name: host.ReapCommand, hidden: true,
		summary: "delete a leased VM when its lease runs out",
		parse: always(func(ctx context.Context, s *session) error {
			return s.localHost().RunReaper(ctx, s.target.VM)
		}),
	}, {
		name: tart.PullCommand, args: "SOCKET TART_HOME IMAGE", minArgs: 3, maxArgs: 3, hidden: true,
		summary: "pull an image for every command that waits for it",
		parse: func(c *cli.Context) (job, error) {
			args := c.Args().Slice()
			return jobFunc(func(ctx context.Context, _ *session) error { return tart.RunPuller(ctx, args[0], args[1], args[2]) }), nil
		},
	}}
}

package main

import (
	"context"

	"tart-remote/pkg/host"
)

func superviseCommands() []command {
	return []command{{
		name: host.SuperviseCommand, hidden: true,
		summary: "supervise a running VM",
		parse: always(func(ctx context.Context, s *session) error {
			return s.localHost().Supervise(ctx, s.target.VM)
		}),
	}, {
		name: host.ReapCommand, hidden: true,
		summary: "delete a leased VM when its lease runs out",
		parse: always(func(ctx context.Context, s *session) error {
			return s.localHost().RunReaper(ctx, s.target.VM)
		}),
	}}
}

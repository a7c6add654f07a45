package main

import (
	"context"

	"tart-remote/internal/helper"
)

func helperCommands() []command {
	return []command{{
		name:    "helper",
		summary: "serve this machine's desktop on stdin and stdout; a host runs this in its guest",
		hidden:  true,
		parse: always(func(ctx context.Context, s *session) error {
			return helper.Run(ctx, s.in, s.out)
		}),
	}}
}

package main

import (
	"context"
	"io"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/script"
	"tart-remote/pkg/files"
)

const copyRules = "As with scp -r, the copy goes inside a destination that is a folder or ends in a\n" +
	"slash, and otherwise takes its name. Modes, modification times and symbolic\n" +
	"links are kept, missing parents are made, and nothing appears until all of it has\n" +
	"arrived. GUEST may be absolute, or relative to the home folder."

func filesCommands() []command {
	return []command{{
		name: "push", args: "LOCAL GUEST", minArgs: 2, maxArgs: 2,
		summary: "copy a file or folder into the guest", details: copyRules,
		parse: func(c *cli.Context) (job, error) {
			local, guest := c.Args().Get(0), c.Args().Get(1)
			return fileJob{reads: local, jobFunc: func(ctx context.Context, s *session) error {
				return files.Push(ctx, s.machine(), script.FromDir(s.dir, local), guest)
			}}, nil
		},
	}, {
		name: "pull", args: "GUEST LOCAL", minArgs: 2, maxArgs: 2,
		summary: "copy a file or folder out of the guest", details: copyRules + " A LOCAL of - is\nstdout.",
		parse: func(c *cli.Context) (job, error) {
			guest, local := c.Args().Get(0), c.Args().Get(1)
			return fileJob{writes: local, jobFunc: func(ctx context.Context, s *session) error {
				path := script.FromDir(s.dir, local)
				switch {
				case namesStdout(local):
					return files.PullTo(ctx, s.machine(), guest, stdoutPipe{s.out})
				case isDeviceOrPipe(path):
					return writeWhole(path, func(w io.Writer) error { return files.PullTo(ctx, s.machine(), guest, w) })
				}
				_, err := files.Pull(ctx, s.machine(), guest, path)
				return err
			}}, nil
		},
	}}
}

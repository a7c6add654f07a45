package main

import (
	"context"
	"os"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/viewer"
)

func viewCommands() []command {
	return []command{{
		name:         "view",
		summary:      "watch the guest live in this terminal, and take over its keyboard and pointer",
		notInScripts: true,
		details: "Your first click or key takes control, and agents' input is refused until you hand\n" +
			"it back with Ctrl+\\, leave with Ctrl+], or are idle for two minutes. Ctrl+^ holds\n" +
			"Cmd for the next key or click. The VM keeps running when you leave.",
		flags: []cli.Flag{
			switchFlag("read-only", "only watch, and send no input"),
			withDefault(textFlag("graphics", "draw with this `PROTOCOL`: kitty, iterm2, sixel or blocks", "TART_GRAPHICS"), string(viewer.Auto)),
		},
		parse: func(c *cli.Context) (job, error) {
			options := viewer.Options{ReadOnly: c.Bool("read-only"), Getenv: os.Getenv}
			err := parseFlag(c, "graphics", &options.Graphics, oneOf(viewer.Auto, viewer.Kitty, viewer.ITerm2, viewer.Sixel, viewer.Blocks))
			return jobFunc(func(ctx context.Context, s *session) error {
				options.VM = s.target.VM
				options.In, _ = s.in.(*os.File) // the viewer refuses what is no terminal
				options.Out, _ = s.out.(*os.File)
				if s.hostName != "" && s.remoteConfig().Ask != nil { // ask for a password before the viewer takes the keyboard
					if err := s.machine().Touch(ctx); err != nil {
						return err
					}
				}
				return viewer.Run(ctx, s.unpromptedHost().Machine(s.target), options)
			}), err
		},
	}}
}

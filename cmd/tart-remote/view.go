package main

import (
	"context"
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/viewer"
)

func viewCommands() []command {
	return []command{{
		name:         "view",
		summary:      "watch the guest live in this terminal or a browser, and take over its keyboard and pointer",
		notInScripts: true,
		details: "Your first click or key takes control, and agents' input is refused until you hand\n" +
			"it back with Ctrl+\\, leave with Ctrl+], or are idle for two minutes. Ctrl+^ holds\n" +
			"Cmd for the next key or click. The VM keeps running when you leave.\n\n" +
			"With --web it prints the address of a page, and serves that until Ctrl-C. The page also\n" +
			"shows what agents do, inspects controls, and records your input as a test.",
		flags: []cli.Flag{
			switchFlag("web", "serve a page for a browser on this machine"),
			portFlag(),
			switchFlag("read-only", "only watch, and send no input"),
			withDefault(textFlag("graphics", "draw with this `PROTOCOL`: kitty, iterm2, sixel or blocks", "TART_GRAPHICS"), string(viewer.Auto)),
		},
		checkWords: func(line sortedWords) error {
			if line.has("web") && line.has("graphics") {
				return errors.New("--graphics is for a terminal, and does not go with --web")
			}
			return checkPortHasWeb(line)
		},
		parse: func(c *cli.Context) (job, error) {
			if c.Bool("web") {
				j := webViewJob{readOnly: c.Bool("read-only"), isNamed: setting(c, "vm") != ""}
				err := parsePort(c, &j.port)
				return j, err
			}
			options := viewer.Options{ReadOnly: c.Bool("read-only"), Getenv: os.Getenv}
			err := parseFlag(c, "graphics", &options.Graphics, oneOf(viewer.Auto, viewer.Kitty, viewer.ITerm2, viewer.Sixel, viewer.Blocks))
			return jobFunc(func(ctx context.Context, s *session) error {
				options.VM = s.target.VM
				options.In, _ = s.in.(*os.File) // the viewer refuses what is no terminal
				options.Out, _ = s.out.(*os.File)
				if s.hostIsOverSSH() && s.remoteConfig().Ask != nil { // ask for a password before the viewer takes the keyboard
					if err := s.machine().Touch(ctx); err != nil {
						return err
					}
				}
				return viewer.Run(ctx, s.unpromptedHost().Machine(s.target), options)
			}), err
		},
	}}
}

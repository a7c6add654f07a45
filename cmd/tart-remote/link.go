package main

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"tart-remote/pkg/api"
	"tart-remote/pkg/remote"
)

// linkCommands are the processes behind --host.
func linkCommands() []command {
	return []command{{
		name: "link", args: "SOCKET HOST", minArgs: 2, maxArgs: 2, hidden: true,
		summary: "keep a connection to a host",
		flags:   []cli.Flag{textFlag("idle", "end after this `TIME` without a call", "TART_LINK_IDLE")},
		parse: func(c *cli.Context) (job, error) {
			idle := remote.DefaultIdle
			err := parseFlag(c, "idle", &idle, api.ParseDuration)
			return jobFunc(func(ctx context.Context, _ *session) error {
				return remote.RunLink(ctx, c.Args().Get(0), c.Args().Get(1), idle)
			}), err
		},
	}, {
		name: "serve", args: "MARK", minArgs: 1, maxArgs: 1, hidden: true,
		summary: "answer a link's calls on stdin and stdout",
		parse: func(c *cli.Context) (job, error) {
			return jobFunc(func(ctx context.Context, s *session) error {
				return remote.Serve(ctx, s.localHost(), c.Args().First(), s.in, s.out)
			}), nil
		},
	}, {
		name: "askpass", args: "SOCKET QUESTION", minArgs: 2, maxArgs: 2, hidden: true,
		summary: "hand a question of ssh's to the command that waits for a link",
		parse: func(c *cli.Context) (job, error) {
			return jobFunc(func(ctx context.Context, s *session) error {
				answer, err := remote.Askpass(ctx, c.Args().Get(0), c.Args().Get(1))
				if err != nil {
					return err
				}
				return printLine(s.out, string(answer))
			}), nil
		},
	}}
}

func (s *session) remoteConfig() remote.Config {
	config := remote.Config{Host: s.hostName, SSHConfig: s.sshConfig, StateDir: s.stateDir}
	if _, watched := terminalOf(s.err); watched {
		config.Ask = askOnTerminal
	}
	return config
}

// unpromptedHost never asks for a password. It is for when the viewer or an agent
// is reading the terminal, and would get some of the answer's keys.
func (s *session) unpromptedHost() api.Host {
	if !s.hostIsOverSSH() {
		return s.host()
	}
	config := s.remoteConfig()
	config.Ask = nil
	return remote.Connect(config)
}

// askOnTerminal leaves stdin alone, as ssh does: it may be a command's input.
func askOnTerminal(ctx context.Context, question string) (api.Secret, error) {
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", api.Errorf(api.Failed, "ssh asks %q, and there is no terminal to answer on", question).
			WithFix("log in with a key that needs no passphrase, or load it with ssh-add")
	}
	defer terminal.Close()
	fd := int(terminal.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }()

	type reply struct {
		text string
		err  error
	}
	replied := make(chan reply, 1)
	go func() {
		text, err := term.NewTerminal(terminal, "").ReadPassword(printable(question))
		replied <- reply{text, err}
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case r := <-replied:
		if r.err != nil { // Ctrl-C or Ctrl-D
			fmt.Fprint(terminal, "\r\n")
			return "", api.Errorf(api.Failed, "the login was cancelled")
		}
		return api.Secret(r.text), nil
	}
}

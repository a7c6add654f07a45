package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"tart-remote/pkg/api"
)

func shellCommands() []command {
	flags := []cli.Flag{
		&cli.BoolFlag{Name: "tty", Aliases: []string{"t"}, Usage: "give the command a terminal", DisableDefaultText: true},
		switchFlag("leave-jobs", "return when the command exits; ssh would wait for the output of its background jobs"),
	}
	return []command{{
		name: "guest", args: "[WORDS...]", maxArgs: anyNumber, words: flagsFirst, passesExitCode: true, flags: flags,
		summary:     "run a line in the guest's shell, as ssh does",
		checkInTest: checkGuestInTest,
		details: "One word is a whole line. Several are joined, and one that holds a space stays one\n" +
			"argument. Homebrew is on PATH. With no words it opens a terminal. If the login\n" +
			"shell is fish or tcsh, the line is read by sh.",
		parse: func(c *cli.Context) (job, error) {
			line, err := joinShellWords(c.Args().Slice())
			if c.NArg() > 0 && strings.TrimSpace(line) == "" {
				err = cmp.Or(err, errors.New("the command is empty"))
			}
			return guestJob{api.Command{Line: line, LeaveJobs: c.Bool("leave-jobs")}, c.Bool("tty")}, err
		},
	}, {
		name: "exec", args: "-- ARGV...", minArgs: 1, maxArgs: anyNumber, words: flagsFirst, passesExitCode: true, flags: flags,
		summary: "run a program in the guest; its arguments are passed unchanged",
		parse: func(c *cli.Context) (job, error) {
			return guestJob{api.Command{Argv: c.Args().Slice(), LeaveJobs: c.Bool("leave-jobs")}, c.Bool("tty")}, nil
		},
	}}
}

func checkGuestInTest(args []string) error {
	if len(args) == 0 {
		return errNotInTests("guest with no command").WithFix("put the command on the line: nothing in a test reads stdin")
	}
	return nil
}

// guestJob runs a command in the guest.
type guestJob struct {
	command      api.Command
	wantTerminal bool
}

func (j guestJob) run(ctx context.Context, s *session) error {
	stdio := api.Stdio{In: guestInput{s.in}, Out: stdoutPipe{s.out}, Err: s.err}
	fd, onTerminal := terminalOf(s.in)
	isShell := j.command.Line == "" && len(j.command.Argv) == 0
	if j.wantTerminal || isShell && onTerminal {
		j.command.Terminal = &api.Terminal{Type: cmp.Or(os.Getenv("TERM"), "xterm"), Size: terminalSize(fd)}
	}
	if j.command.Terminal != nil && onTerminal {
		// Any prompt of ssh's must come while the terminal still echoes.
		if err := s.machine().Touch(ctx); err != nil {
			return err
		}
		before, err := term.MakeRaw(fd)
		if err != nil {
			return err
		}
		defer func() { _ = term.Restore(fd, before) }()
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		stdio.Resize = terminalResizes(ctx, fd)
	}
	return passOn(s.machine().Exec(ctx, j.command, stdio))
}

// guestInput treats a stdin that is not open for reading, as GNU nohup leaves it,
// as empty. Any other failure to read ends the command.
type guestInput struct{ io.Reader }

func (in guestInput) Read(p []byte) (int, error) {
	n, err := in.Reader.Read(p)
	if errors.Is(err, syscall.EBADF) {
		err = io.EOF
	}
	return n, err
}

func terminalSize(fd int) api.Size {
	width, height, _ := term.GetSize(fd)
	return api.Size{Width: max(0, cmp.Or(width, 80)), Height: max(0, cmp.Or(height, 24))}
}

// terminalResizes gives the terminal's size whenever it changes.
func terminalResizes(ctx context.Context, fd int) <-chan api.Size {
	changed, sizes := make(chan os.Signal, 1), make(chan api.Size)
	signal.Notify(changed, syscall.SIGWINCH)
	context.AfterFunc(ctx, func() { signal.Stop(changed); close(changed) })
	go func() {
		for range changed {
			select {
			case sizes <- terminalSize(fd):
			case <-ctx.Done():
			}
		}
	}()
	return sizes
}

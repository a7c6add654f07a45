package guest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

// Script is a command of tart-remote's own. It runs in sh, in the user's home
// folder, with Homebrew on PATH.
type Script struct {
	// Text is fixed code. Whatever varies goes in Args, as "$1" and so on.
	Text string
	Args []string
	// Env holds more variables, as NAME=VALUE.
	Env []string
	// Root runs the script through sudo, with the guest's password if sudo asks
	// for it. Such a script has no stdin.
	Root bool
	// Terminal gives the script a terminal, which also takes its stderr.
	Terminal bool
	// KillOnDisconnect kills the script if the connection ends. Other scripts run on, to
	// finish or to clean up.
	KillOnDisconnect bool

	// The rest is for Run alone.

	Stdin io.Reader
	// Timeout defaults to a minute.
	Timeout time.Duration
	// MaxOutput bounds stdout, in bytes. It defaults to 4 MiB.
	MaxOutput int
}

// Output is what a script printed. Stderr is cut at 64 KiB.
type Output struct {
	Stdout []byte
	Stderr string
}

// Text is stdout without its outer white space.
func (o Output) Text() string { return strings.TrimSpace(string(o.Stdout)) }

// ExitError is a script's failure.
type ExitError struct {
	Code   int
	Stderr string
}

func (e *ExitError) Error() string {
	if said := strings.TrimSpace(e.Stderr); said != "" {
		return fmt.Sprintf("%s (exit %d)", said, e.Code)
	}
	return fmt.Sprintf("exit %d", e.Code)
}

// Run runs a script to its end, and kills it if ctx ends first. An exit code
// other than 0 is an *ExitError, which comes with the output.
func (c *Conn) Run(ctx context.Context, script Script) (Output, error) {
	limit := cmp.Or(script.Timeout, time.Minute)
	ctx, stop := context.WithTimeoutCause(ctx, limit, api.Errorf(api.TimedOut, "the guest's command did not end in %s", limit))
	defer stop()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)

	stdout, stderr := &boundedBuffer{limit: cmp.Or(script.MaxOutput, 4<<20)}, &boundedBuffer{limit: 64 << 10}
	stdout.overflow = func() { abort(fmt.Errorf("the guest's reply is longer than the limit of %d bytes", stdout.limit)) }
	process, err := c.Start(ctx, script, stdout, stderr)
	if err != nil {
		return Output{}, err
	}
	go process.feed(script.Stdin, abort)
	code, err := process.Wait(ctx)
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return Output{}, err
	}
	output := Output{Stdout: stdout.Bytes(), Stderr: stderr.String()}
	if code != 0 {
		return output, &ExitError{Code: code, Stderr: output.Stderr}
	}
	return output, nil
}

// Start starts a script that outlives ctx. The writers may be nil.
func (c *Conn) Start(ctx context.Context, script Script, stdout, stderr io.Writer) (*Process, error) {
	line := shellCommand(script.Text, script.Args...)
	if script.Root {
		// The script never sees the password, even when sudo leaves it unread.
		args := append([]string{"exec </dev/null\n" + script.Text, "sh"}, script.Args...)
		options := "-S -p ''"
		if c.config.Password == "" {
			options = "-n" // an empty password would count as a failed attempt
		}
		line = shellCommand("exec sudo "+options+` /bin/sh -c "$@"`, args...)
	}
	var terminal *api.Terminal
	if script.Terminal {
		terminal = &api.Terminal{Type: "dumb", Size: api.Size{Width: 80, Height: 24}}
	}
	process, err := c.start(ctx, command{line: line, env: script.Env, terminal: terminal, killOnDisconnect: script.KillOnDisconnect}, stdout, stderr)
	if err == nil && script.Root {
		// The script may have ended already; Wait tells how.
		_, _ = io.WriteString(process.Stdin, string(c.config.Password)+"\n")
		process.Stdin.Close()
	}
	return process, err
}

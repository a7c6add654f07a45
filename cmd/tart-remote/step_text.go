package main

import (
	"context"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// secretVariables holds the variables that were taken out of the environment,
// so that no child has them.
type secretVariables map[string]string

func (taken secretVariables) take(name string) (string, error) {
	if value, set := os.LookupEnv(name); set {
		taken[name] = value
		os.Unsetenv(name)
	}
	if taken[name] == "" {
		// The name is not shown: it may be the secret, given by mistake.
		return "", api.Errorf(api.Usage, "the variable that --secret-env names is empty or not set").
			WithFix("export it, and give its name without $")
	}
	return taken[name], nil
}

// readText fills in the text that is not on the command line, and checks it.
func (j *stepJob) readText(ctx context.Context, s *session, variables secretVariables) (err error) {
	variable, isSecret := steps.SecretOf(j.step)
	var text string
	switch {
	case variable != "":
		text, err = variables.take(variable)
	case !j.readsStdin:
		return nil
	case isNullDevice(s.in):
		// The text may be an unset variable, or have been taken for a flag.
		return api.Errorf(api.Usage, "there is no text: the command has none, and stdin is %s", os.DevNull).
			WithFix("put a text that starts with a dash after --, and write an empty one as ''")
	case isSecret:
		text, err = s.readSecret(ctx)
	default:
		text, err = s.readStdin(ctx, steps.MaxClipboard)
	}
	if err != nil {
		return err
	}
	if isSecret {
		if text = strings.TrimRight(text, "\r\n"); text == "" {
			return api.Errorf(api.Usage, "the secret is empty")
		}
	}
	j.step = steps.WithText(j.step, text)
	_, err = steps.Check(j.step)
	return err
}

func isNullDevice(in io.Reader) bool {
	file, isFile := in.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	null, nullErr := os.Stat(os.DevNull)
	return err == nil && nullErr == nil && os.SameFile(info, null)
}

func (s *session) readStdin(ctx context.Context, limit int) (string, error) {
	if _, terminal := terminalOf(s.in); terminal {
		api.Logf(ctx, "reading stdin; end it with Ctrl+D")
	}
	text, err := interruptibly(ctx, func() (string, error) { return script.ReadText(s.in, limit) })
	if err != nil {
		return "", api.Errorf(api.AsError(err).Kind, "cannot read stdin: %w", err)
	}
	return text, nil
}

// readSecret reads stdin, with no echo if that is a terminal.
func (s *session) readSecret(ctx context.Context) (string, error) {
	fd, terminal := terminalOf(s.in)
	if !terminal {
		return s.readStdin(ctx, steps.MaxClipboard)
	}
	before, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, before) }()
	api.Logf(ctx, "type the secret, and press Return")
	return interruptibly(ctx, func() (string, error) {
		secret, err := term.ReadPassword(fd)
		return string(secret), err
	})
}

// interruptibly gives up on a read, which nothing can cancel, when ctx ends.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var result, none T
	var err error
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		result, err = read()
	}()
	select {
	case <-finished:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

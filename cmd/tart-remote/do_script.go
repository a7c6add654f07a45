package main

import (
	"context"
	"os"
	"slices"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// scriptCommand is a line of a script that has been checked.
type scriptCommand struct {
	script.Line
	job         job
	json, force bool
}

func (c scriptCommand) String() string {
	const longest = 100
	text := []rune(script.Join(c.Words...))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}

func (c scriptCommand) wrapError(err error) error {
	return api.Errorf(api.AsError(err).Kind, "line %d (%s): %w", c.Number, c, err).WithStep(c.Number)
}

// load reads the script, and checks every line.
func (j doJob) load(ctx context.Context, s *session) ([]scriptCommand, error) {
	text, err := j.read(ctx, s)
	if err != nil {
		return nil, err
	}
	lines, err := script.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(lines) == 0 {
		return nil, api.Errorf(api.Usage, "the script has no commands")
	}
	commands := make([]scriptCommand, len(lines))
	texts := textSources{stdinUsed: j.file == "", variables: secretVariables{}}
	for i, line := range lines {
		if commands[i], err = parseScriptLine(line, j.driver); err == nil {
			commands[i].job, err = texts.fill(ctx, s, commands[i].job)
		}
		if err != nil { // its words are not shown: it may be refused for holding a secret
			return nil, line.WrapError(err)
		}
	}
	return commands, nil
}

func (j doJob) read(ctx context.Context, s *session) (string, error) {
	if j.file == "" {
		return s.readStdin(ctx, script.MaxBytes)
	}
	path, err := api.LocalPath(j.file)
	if err != nil {
		return "", err
	}
	text, err := interruptibly(ctx, func() (string, error) {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		return script.ReadText(file, script.MaxBytes)
	})
	if err != nil {
		return "", api.Errorf(api.Usage, "cannot read the script: %w", err)
	}
	return text, nil
}

func parseScriptLine(line script.Line, driver api.DriverName) (scriptCommand, error) {
	words := line.Words
	if len(words) > 1 && words[0] == programName {
		words = words[1:]
	}
	parsed, err := parseCommandLine(words)
	name := parsed.command.name
	if line.Operator != "" && name != "guest" {
		return scriptCommand{}, api.Errorf(api.Usage, "a script is not run by a shell, so %s means nothing here", line.Operator).
			WithFix("write one command a line, or put %s in quotes", line.Operator)
	}
	if err != nil {
		return scriptCommand{}, err
	}
	if name == "" || parsed.command.hidden || slices.Contains([]string{"do", "with", "mcp", "view", "forward"}, name) {
		return scriptCommand{}, api.Errorf(api.Usage, "%q cannot be run from a script", words[0])
	}
	for _, flag := range parsed.flags {
		if slices.Contains([]string{"vm", "host", "ssh-config", "owner", "user", "state-dir", "keychain-stdin"}, flag) {
			return scriptCommand{}, api.Errorf(api.Usage, "--%s cannot be given on a line of a script", flag).
				WithFix("a script drives one VM: give it to `do`, or set its variable")
		}
	}
	if step, ok := parsed.job.(stepJob); ok && driver != "" && !slices.Contains(parsed.flags, "driver") {
		step.driver = driver
		parsed.job = step
	}
	return scriptCommand{Line: line, job: parsed.job, json: parsed.globals.json, force: parsed.globals.target.Force}, nil
}

// textSources are where a script's lines get the text that they do not hold.
type textSources struct {
	stdinUsed bool
	variables secretVariables
}

func (t *textSources) fill(ctx context.Context, s *session, j job) (job, error) {
	step, isStep := j.(stepJob)
	if !isStep {
		return j, nil
	}
	if step.readsStdin && t.stdinUsed {
		return nil, api.Errorf(api.Usage, "it has no text, and stdin is already used by the script or an earlier line").
			WithFix("put the text on the line, in quotes if it starts with #; for a secret use --secret-env VARIABLE")
	}
	t.stdinUsed = t.stdinUsed || step.readsStdin
	err := step.readText(ctx, s, t.variables)
	return step, err
}

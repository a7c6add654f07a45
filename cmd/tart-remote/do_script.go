package main

import (
	"context"
	"os"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// maxScriptStrokes bounds memory: a stroke takes far more than the two bytes that write it.
const maxScriptStrokes = 500_000

// scriptCommand is a line of a script that has been checked.
type scriptCommand struct {
	place script.Place
	// summary is the start of the line.
	summary     string
	job         job
	json, force bool
}

func (c scriptCommand) wrapError(err error) error {
	return api.Errorf(api.AsError(err).Kind, "line %d (%s): %w", c.place.Line, c.summary, err).WithStep(c.place.Line)
}

// load reads the script, and checks every line.
func (j doJob) load(ctx context.Context, s *session) (commands []scriptCommand, err error) {
	text, err := j.read(ctx, s)
	if err != nil {
		return nil, err
	}
	texts := textSources{stdinUsed: j.file == "", variables: secretVariables{}}
	strokes := 0
	for line, err := range script.Lines(text) {
		if err != nil {
			return nil, err
		}
		command, err := parseScriptLine(line, j.driver)
		if err == nil {
			command.job, err = texts.fill(ctx, s, command.job)
		}
		if err != nil { // its words are not shown: it may be refused for holding a secret
			return nil, line.WrapError(err)
		}
		if step, isStep := command.job.(stepJob); isStep {
			strokes += len(step.step.Keys)
		}
		if strokes > maxScriptStrokes {
			return nil, line.WrapError(api.Errorf(api.Usage, "the script is over the limit of %d key strokes", maxScriptStrokes))
		}
		commands = append(commands, command)
	}
	if len(commands) == 0 {
		return nil, api.Errorf(api.Usage, "the script has no commands")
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

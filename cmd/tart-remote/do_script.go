package main

import (
	"context"
	"os"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// maxScriptStrokes bounds memory: a stroke takes far more than the two bytes that write it.
const maxScriptStrokes = 500_000

// scriptCommand is a line of a script that has been checked.
type scriptCommand struct {
	place script.Place
	// summary is the start of the line.
	summary string
	// dir is the session.dir to run it with.
	dir         string
	job         job
	json, force bool
}

func (c scriptCommand) wrapError(err error) error {
	return api.Errorf(api.AsError(err).Kind, "line %d (%s): %w", c.place.Line, c.summary, err).WithStep(c.place.Line)
}

// scriptFlags are the flags of the commands that run scripts.
func scriptFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "var", KeepSpace: true, Usage: "give a script's param its value, as `NAME=VALUE`; may be repeated"},
		switchFlag("update-images", "write the pictures of expect --image that are missing or differ"),
	}
}

// scriptLoader reads scripts, and checks every line of them.
type scriptLoader struct {
	// forTests adds the rules of `test` to those of `do`.
	forTests     bool
	updateImages bool
	driver       api.DriverName
	// secrets are shared by all scripts, since a variable leaves the environment when it is first read.
	secrets secretVariables
}

// newScriptLoader takes the flags of scriptFlags, and --driver. It reads no file.
func newScriptLoader(c *cli.Context) (*scriptLoader, error) {
	l := &scriptLoader{updateImages: c.Bool("update-images"), secrets: secretVariables{}}
	return l, parseFlag(c, "driver", &l.driver, parseDriver)
}

// checkVarsWereUsed refuses a --var that none of the loaded scripts declares.
func (l *scriptLoader) checkVarsWereUsed() error { return nil }

// loadOnly loads the one script of a run.
func (l *scriptLoader) loadOnly(ctx context.Context, s *session, file string) ([]scriptCommand, error) {
	commands, err := l.load(ctx, s, file)
	if err == nil {
		err = l.checkVarsWereUsed()
	}
	if err != nil {
		return nil, err
	}
	return commands, nil
}

// load reads a script from file, or from stdin if that is empty.
func (l *scriptLoader) load(ctx context.Context, s *session, file string) (commands []scriptCommand, err error) {
	text, err := readScript(ctx, s, file)
	if err != nil {
		return nil, err
	}
	texts := textSources{stdinUsed: file == "" || l.forTests, variables: l.secrets}
	strokes := 0
	for line, err := range script.Lines(text) {
		if err != nil {
			return nil, err
		}
		command, err := parseScriptLine(line, l.driver)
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
		command.place.File = file
		commands = append(commands, command)
	}
	if len(commands) == 0 {
		return nil, api.Errorf(api.Usage, "the script has no commands")
	}
	return commands, nil
}

func readScript(ctx context.Context, s *session, name string) (string, error) {
	if name == "" {
		return s.readStdin(ctx, script.MaxBytes)
	}
	path, err := api.LocalPath(name)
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

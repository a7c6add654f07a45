package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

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
	return errorAt(c.place, " ("+c.summary+")", err)
}

// errorAt starts an error with its place. Its step is a line of the script itself, not of an include.
func errorAt(place script.Place, suffix string, err error) error {
	return api.Errorf(api.AsError(err).Kind, "%s%s: %w", place.WithIncludes(), suffix, err).WithStep(place.Outermost().Line)
}

const paramsHelp = "`param NAME [DEFAULT]` declares a value that --var can set, and `${NAME}` stands for\n" +
	"it, in any quotes. A value is always text: it is never split, and never a flag or\n" +
	"shell code. Nothing else is expanded; write `\\${NAME}` for the text itself.\n" +
	"`include FILE [NAME=VALUE...]` runs another script, relative to this one."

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
	forTests bool
	images   imageFiles
	driver   api.DriverName
	// secrets are shared by all scripts, since a variable leaves the environment when it is first read.
	secrets secretVariables
	reader  *script.Reader
	// writtenBySetup are there for every test.
	writtenBySetup writtenFiles
}

// newScriptLoader takes the flags of scriptFlags, and --driver. It reads no file.
func newScriptLoader(c *cli.Context) (*scriptLoader, error) {
	vars := map[string]string{}
	for _, text := range c.StringSlice("var") {
		name, value, err := script.ParseAssignment(text)
		if err != nil {
			return nil, fmt.Errorf("--var: %w", err)
		}
		vars[name] = strings.TrimSuffix(value, "\r") // which a file of variables may leave
	}
	l := &scriptLoader{images: imageFiles{update: c.Bool("update-images")}, secrets: secretVariables{}, reader: script.NewReader(vars)}
	return l, parseFlag(c, "driver", &l.driver, parseDriver)
}

// checkVarsWereUsed refuses a --var that none of the loaded scripts declares.
func (l *scriptLoader) checkVarsWereUsed() error { return l.reader.CheckVarsWereUsed() }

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

// loadSetup loads the script that runs before those that are loaded after it.
func (l *scriptLoader) loadSetup(ctx context.Context, s *session, file string) ([]scriptCommand, error) {
	commands, err := l.load(ctx, s, file)
	for _, command := range commands {
		l.writtenBySetup.add(command)
	}
	return commands, err
}

// load reads a script from the named file, or from stdin if that is empty.
func (l *scriptLoader) load(ctx context.Context, s *session, name string) ([]scriptCommand, error) {
	file, err := readScript(ctx, s, name)
	if err != nil {
		return nil, err
	}
	// Under `do`, ${...} is plain text in a script that declares nothing.
	expands := l.forTests || file.UsesParams()
	loading := scriptLoading{scriptLoader: l, stdinUsed: name == "", written: slices.Clone(l.writtenBySetup)}
	place, err := l.reader.Walk(file, name, expands, func(line script.Command) error {
		return cmp.Or(context.Cause(ctx), loading.add(ctx, s, line))
	})
	switch {
	case err != nil: // its words are not shown: it may be refused for holding a secret
		return nil, errorAt(place, "", err)
	case len(loading.commands) == 0 && l.forTests:
		return nil, api.Errorf(api.Usage, "%s has no commands", name).WithFix("start the name of a file that is only for including with _")
	case len(loading.commands) == 0:
		return nil, api.Errorf(api.Usage, "the script has no commands")
	}
	return loading.commands, nil
}

func readScript(ctx context.Context, s *session, name string) (*script.File, error) {
	if name == "" {
		text, err := s.readStdin(ctx, script.MaxBytes)
		return script.Parse(text), err
	}
	path, err := api.LocalPath(name)
	if err != nil {
		return nil, err
	}
	file, err := interruptibly(ctx, func() (*script.File, error) { return script.ReadFile(path) })
	if _, namesFile := errors.AsType[*fs.PathError](err); err != nil && !namesFile {
		err = fmt.Errorf("%s: %w", name, err)
	}
	if err != nil {
		return nil, api.Errorf(api.Usage, "cannot read the script: %w", err)
	}
	return file, nil
}

// scriptLoading is one script, as far as it has been loaded.
type scriptLoading struct {
	*scriptLoader
	commands  []scriptCommand
	stdinUsed bool
	strokes   int
	written   writtenFiles
}

func (l *scriptLoading) add(ctx context.Context, s *session, line script.Command) error {
	command, err := l.parseLine(line)
	if err != nil {
		return err
	}
	if l.forTests || line.Place.IncludedAt != nil {
		command.dir = line.Dir
	}
	if step, isStep := command.job.(stepJob); isStep {
		inFolder := *s
		inFolder.dir = line.Dir
		if command.job, err = l.completeStep(ctx, &inFolder, step); err != nil {
			return err
		}
	}
	if l.forTests {
		if err := l.written.checkInput(command); err != nil {
			return err
		}
	}
	l.written.add(command)
	l.commands = append(l.commands, command)
	return nil
}

// completeStep reads what the step's line does not hold. s.dir is the folder of the line's file.
func (l *scriptLoading) completeStep(ctx context.Context, s *session, step stepJob) (stepJob, error) {
	const fix = "put the text on the line, in quotes if it starts with #; for a secret use --secret-env VARIABLE"
	switch l.strokes += len(step.step.Keys); {
	case l.strokes > maxScriptStrokes:
		return step, api.Errorf(api.Usage, "the script is over the limit of %d key strokes", maxScriptStrokes)
	case step.readsStdin && l.forTests:
		return step, api.Errorf(api.Usage, "it has no text, and nothing in a test reads stdin").WithFix(fix)
	case step.readsStdin && l.stdinUsed:
		return step, api.Errorf(api.Usage, "it has no text, and stdin is already used by the script or an earlier line").WithFix(fix)
	case l.forTests && step.expectsImage() && step.step.Expect.Image.Update:
		return step, api.Errorf(api.Usage, "with --update-images this line could never fail").WithFix("give that flag to `tart-remote test` instead")
	}
	if err := l.images.prepare(s, &step, l.written); err != nil {
		return step, err
	}
	l.stdinUsed = l.stdinUsed || step.readsStdin
	err := step.readText(ctx, s, l.secrets)
	return step, err
}

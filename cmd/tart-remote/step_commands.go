package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// stepCommands makes a command of each kind of step that has one of these effects.
func stepCommands(effects ...steps.Effect) (commands []command) {
	for _, kind := range steps.Kinds() {
		if slices.Contains(effects, kind.Effect) {
			commands = append(commands, stepCommand(kind))
		}
	}
	return commands
}

func stepCommand(kind *steps.Kind) command {
	c := command{
		name: kind.Command, args: kind.Usage, maxArgs: anyNumber, // the kind counts them
		summary: kind.Summary, details: strings.TrimSpace(kind.Details + "\n\n" + examplesOf(kind)),
		flags: stepFlags(kind),
		parse: func(c *cli.Context) (job, error) { return parseStep(c, kind, c.Args().Slice()) },
	}
	for _, flag := range kind.Flags() {
		c.ownEmptyFlags = append(c.ownEmptyFlags, flag.Name)
	}
	switch takesText, besideLocator := kind.TakesText(); {
	case takesText && besideLocator:
		c.words = endsInValue
	case takesText:
		c.words = restIsText
	}
	// Two commands take more than their step: a file, and a verb that is no step.
	switch kind.Command {
	case "screenshot":
		c.maxArgs, c.parse = 1, func(c *cli.Context) (job, error) { return parseScreenshot(c, kind) }
	case "clipboard":
		c.minArgs, c.verbs, c.parse = 1, 1, func(c *cli.Context) (job, error) { return parseClipboard(c, kind) }
	}
	return c
}

func examplesOf(kind *steps.Kind) string {
	lines := []string{"Examples:\n"}
	for _, example := range kind.Examples {
		lines = append(lines, "    "+programName+" "+script.Join(steps.CommandLine(example)...))
	}
	return strings.Join(lines, "\n")
}

func driverFlag() cli.Flag {
	return textFlag("driver", "use only this desktop `DRIVER`: helper, stock or console", "TART_DRIVER")
}

func stepFlags(kind *steps.Kind) (flags []cli.Flag) {
	for _, flag := range kind.Flags() {
		switch {
		case flag.IsSwitch:
			flags = append(flags, switchFlag(flag.Name, flag.Help))
		case flag.Repeats:
			flags = append(flags, &cli.StringSliceFlag{Name: flag.Name, KeepSpace: true, Usage: flag.Help})
		default:
			flags = append(flags, withDefault(textFlag(flag.Name, flag.Help), flag.Default))
		}
	}
	if kind.Effect != steps.Reads {
		flags = append(flags, textFlag("screenshot", "then let the screen settle, and save a picture as `OUT` (- for stdout); after a failure, with the list of controls beside it"))
	}
	return append(flags, driverFlag())
}

// parseStep reads a step from args and the flags of stepFlags.
func parseStep(c *cli.Context, kind *steps.Kind, args []string) (j stepJob, err error) {
	flags := map[string][]string{}
	for _, flag := range kind.Flags() {
		switch {
		case !c.IsSet(flag.Name):
		case flag.IsSwitch:
			flags[flag.Name] = []string{strconv.FormatBool(c.Bool(flag.Name))}
		case flag.Repeats:
			flags[flag.Name] = c.StringSlice(flag.Name)
		default:
			flags[flag.Name] = []string{c.String(flag.Name)}
		}
	}
	j.out = c.String("screenshot")
	j.step, j.readsStdin, err = kind.Parse(args, flags)
	return j, cmp.Or(err, checkPictureName(j.out), parseFlag(c, "driver", &j.driver, parseDriver))
}

func parseScreenshot(c *cli.Context, kind *steps.Kind) (job, error) {
	j, err := parseStep(c, kind, nil)
	if err != nil {
		return nil, err
	}
	j.out = cmp.Or(c.Args().First(), "-")
	j.step.Screenshot.Format = cmp.Or(j.step.Screenshot.Format, formatOf(j.out))
	return j, checkPictureName(j.out)
}

func parseClipboard(c *cli.Context, set *steps.Kind) (job, error) {
	verb, err := api.ParseChoice("the first argument", c.Args().First(), "get", set.Verb)
	switch {
	case err != nil:
		return nil, err
	case verb == set.Verb:
		return parseStep(c, set, c.Args().Tail())
	case c.NArg() > 1 || c.IsSet("screenshot"):
		return nil, errors.New("clipboard get takes no text and no --screenshot")
	}
	return jobFunc(printClipboard), nil
}

func printClipboard(ctx context.Context, s *session) error {
	text, err := s.machine().Clipboard(ctx)
	if err != nil {
		return err
	}
	return report(s, struct {
		Text string `json:"text"`
	}{text}, func(w io.Writer) error {
		if _, terminal := terminalOf(w); terminal {
			return printLine(w, printable(strings.TrimSuffix(text, "\n")))
		}
		_, err := io.WriteString(stdoutPipe{w}, text)
		return err
	})
}

package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/keys"
)

func inputCommands() []command {
	return []command{{
		name: "click", args: "X Y | @REF | --text LABEL", maxArgs: 2, parse: parseClick,
		summary: "click at a point, or on a control by its label or ref",
		details: "A point is a pixel of a screenshot. A label is awaited, an exact match wins, and\n" +
			"several matches are listed rather than guessed among. `elements` gives refs.",
		flags: stepFlags(
			textFlag("text", "click the control with this `LABEL`"),
			textFlag("role", "the control has this `ROLE`, such as button; alone, it is the only one that has"),
			withDefault(textFlag("timeout", "wait this `TIME` for the control"), desktop.DefaultClickTimeout.String()),
			withDefault(textFlag("button", "the `BUTTON`: left, right or middle"), string(api.Left)),
			withDefault(textFlag("count", "the `NUMBER` of clicks; 2 is a double click"), "1"),
			textFlag("mod", "hold these `MODIFIERS` down, as in cmd,shift"),
		),
	}, {
		name: "move", args: "X Y", minArgs: 1, maxArgs: 2, flags: stepFlags(),
		summary: "move the pointer",
		parse: func(c *cli.Context) (job, error) {
			points, err := parsePoints(c, 1)
			if err != nil {
				return nil, err
			}
			return newStepJob(c, api.Step{Move: &points[0]})
		},
	}, {
		name: "drag", args: "X1 Y1 X2 Y2", minArgs: 2, maxArgs: 4, flags: stepFlags(),
		summary: "drag with the left button",
		parse: func(c *cli.Context) (job, error) {
			points, err := parsePoints(c, 2)
			if err != nil {
				return nil, err
			}
			return newStepJob(c, api.Step{Drag: &api.Drag{From: points[0], To: points[1]}})
		},
	}, {
		name: "scroll", args: "up|down|left|right [N]", minArgs: 1, maxArgs: 2, parse: parseScroll,
		summary: "turn the wheel N notches, 3 by default",
		flags:   stepFlags(withDefault(textFlag("at", "scroll at the point `X,Y`"), "where the pointer is")),
	}, {
		name: "type", args: "[TEXT...]", maxArgs: anyNumber, words: restIsText, parse: parseType,
		summary: "type text into the focused control",
		details: "Words are joined by spaces. With no TEXT it types stdin. A newline presses Return.",
		flags: stepFlags(
			switchFlag("paste", "send all of the text through the guest's clipboard"),
			switchFlag("secret", "type stdin without its last newline, and keep it out of traces"),
			textFlag("secret-env", "as --secret, but type the value of this `VARIABLE`"),
		),
	}, {
		name: "key", args: "KEYS...", minArgs: 1, maxArgs: anyNumber, flags: stepFlags(),
		summary: "press keys, as in cmd+shift+a, Return, or kd:cmd t:a ku:cmd",
		details: "Chords are pressed one after another. Every key is released at the end.",
		parse: func(c *cli.Context) (job, error) {
			strokes, err := keys.Parse(strings.Join(c.Args().Slice(), " "))
			if err != nil {
				return nil, err
			}
			return newStepJob(c, api.Step{Keys: strokes})
		},
	}, {
		name: "clipboard", args: "get, or set [TEXT...]", minArgs: 1, maxArgs: anyNumber, words: restIsText, parse: parseClipboard,
		summary: "read or set the text of the guest's clipboard",
		details: "With no TEXT, set takes stdin.",
		flags:   stepFlags(),
	}}
}

// parsePoints reads the arguments as points, each written as "X Y" or "X,Y".
func parsePoints(c *cli.Context, count int) ([]api.Point, error) {
	numbers := strings.Fields(strings.ReplaceAll(strings.Join(c.Args().Slice(), " "), ",", " "))
	if len(numbers) != 2*count {
		return nil, api.Errorf(api.Usage, "%s needs %s", c.Command.Name, c.Command.ArgsUsage)
	}
	points := make([]api.Point, count)
	for i := range points {
		var err error
		if points[i], err = api.ParsePoint(numbers[2*i] + "," + numbers[2*i+1]); err != nil {
			return nil, err
		}
	}
	return points, nil
}

func parseClick(c *cli.Context) (job, error) {
	click := api.Click{Label: c.String("text"), Role: strings.ToLower(setting(c, "role"))}
	byLabel := c.IsSet("text") || c.IsSet("role")
	switch first := strings.TrimSpace(c.Args().First()); {
	case c.IsSet("text") && click.Label == "", c.IsSet("role") && click.Role == "":
		return nil, errors.New("--text and --role cannot be empty")
	case byLabel && c.NArg() > 0:
		return nil, api.Errorf(api.Usage, "click did not expect %q beside a label", first).WithFix(`quote a label of several words: --text "Save As"`)
	case byLabel:
	case c.IsSet("timeout"):
		return nil, errors.New("--timeout goes with --text or --role")
	case c.NArg() == 1 && strings.HasPrefix(first, "@"):
		click.Ref = api.Ref(strings.ToLower(first))
	default:
		points, err := parsePoints(c, 1)
		if err != nil {
			return nil, err
		}
		click.At = points[0]
	}
	if err := cmp.Or(
		parseFlag(c, "timeout", &click.Timeout, parseDuration),
		parseFlag(c, "button", &click.Button, oneOf(api.Left, api.Right, api.Middle)),
		parseFlag(c, "count", &click.Count, between(1, desktop.MaxClicks)),
		parseFlag(c, "mod", &click.Modifiers, keys.ParseModifiers),
	); err != nil {
		return nil, err
	}
	return newStepJob(c, api.Step{Click: &click})
}

func parseScroll(c *cli.Context) (job, error) {
	direction, err := api.ParseChoice("the direction", c.Args().First(), api.ScrollUp, api.ScrollDown, api.ScrollLeft, api.ScrollRight)
	scroll := api.Scroll{Direction: direction}
	if err == nil && c.NArg() > 1 {
		scroll.Notches, err = between(1, desktop.MaxNotches)(c.Args().Get(1))
	}
	if err := cmp.Or(err, parseFlag(c, "at", &scroll.At, pointerTo(api.ParsePoint))); err != nil {
		return nil, err
	}
	return newStepJob(c, api.Step{Scroll: &scroll})
}

// pointerTo parses a value whose absence is nil.
func pointerTo[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}

func parseType(c *cli.Context) (job, error) {
	typing := api.Typing{Text: strings.Join(c.Args().Slice(), " "), Paste: c.Bool("paste"), Variable: setting(c, "secret-env")}
	typing.Secret = c.Bool("secret") || c.IsSet("secret-env")
	switch {
	case typing.Secret && c.NArg() > 0:
		return nil, api.Errorf(api.Usage, "a secret is not taken from the command line, where others can read it").
			WithFix("pipe it to `tart-remote type --secret`, or name its variable with --secret-env")
	case c.IsSet("secret-env") && typing.Variable == "":
		return nil, errors.New("--secret-env is empty")
	}
	j, err := newStepJob(c, api.Step{Type: &typing})
	j.readsStdin = c.NArg() == 0 && typing.Variable == ""
	return j, err
}

func parseClipboard(c *cli.Context) (job, error) {
	verb, err := api.ParseChoice("the first argument", c.Args().First(), "get", "set")
	switch {
	case err != nil:
		return nil, err
	case verb == "get" && (c.NArg() > 1 || c.IsSet("screenshot")):
		return nil, errors.New("clipboard get takes no text and no --screenshot")
	case verb == "get":
		return jobFunc(printClipboard), nil
	}
	j, err := newStepJob(c, api.Step{SetClipboard: &api.Clip{Text: strings.Join(c.Args().Tail(), " ")}})
	j.readsStdin = c.NArg() == 1
	return j, err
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

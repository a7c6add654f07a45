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
)

func eyesCommands() []command {
	return []command{{
		name: "screenshot", args: "[OUT]", maxArgs: 1, parse: parseScreenshot,
		summary: "take a picture of the screen",
		details: "A pixel of the picture is the point that `click` takes. With - or no OUT, the\n" +
			"picture goes to stdout; otherwise the saved path does.",
		flags: []cli.Flag{
			switchFlag("native", "keep the display's own pixels, which may be finer than points"),
			textFlag("region", "take only the part `X,Y,W,H`, in points"),
			textFlag("fit", "shrink the picture to fit `WxH`"),
			withDefault(textFlag("format", "the `FORMAT`, png or jpeg"), "jpeg if OUT ends in .jpg or .jpeg, else png"),
			switchFlag("settle", "first give the screen up to two seconds to stop changing"),
			driverFlag(),
		},
	}, {
		name: "elements", args: "[QUERY...]", maxArgs: anyNumber,
		summary: "list the front app's controls: ref, role, label, value, state and centre",
		details: "QUERY keeps those whose role, label or value holds it. Where the app has no\n" +
			"accessibility tree, the list is the text that OCR finds on the screen.",
		flags: []cli.Flag{switchFlag("windows", "list the windows of every app, the front one first")},
		parse: func(c *cli.Context) (job, error) {
			query := api.ElementQuery{Match: strings.TrimSpace(strings.Join(c.Args().Slice(), " ")), Windows: c.Bool("windows")}
			return jobFunc(func(ctx context.Context, s *session) error { return printElements(ctx, s, query) }), nil
		},
	}, {
		name: "text", parse: always(printText),
		summary: "print the text of the front window",
		details: "Where the app has no accessibility tree, it is read by OCR.",
	}, {
		name: "wait", args: "--text TEXT | --gone TEXT | --stable", parse: parseWait,
		summary: "wait for a text to appear or go, or for the screen to rest",
		details: "It returns at once if that is so already, and exits 5 if it never is. Letter case\n" +
			"does not count, and a blinking caret is no change.",
		flags: stepFlags(
			textFlag("text", "until this `TEXT` is on the screen"),
			textFlag("gone", "until this `TEXT` is not on the screen"),
			switchFlag("stable", "until the screen has not changed for half a second"),
			withDefault(textFlag("timeout", "give up after this `TIME`"), desktop.DefaultWaitTimeout.String()),
		),
	}}
}

func parseScreenshot(c *cli.Context) (job, error) {
	out := cmp.Or(c.Args().First(), "-")
	shot := api.Screenshot{Native: c.Bool("native"), Settle: c.Bool("settle"), Format: formatOf(out)}
	if err := cmp.Or(
		parseFlag(c, "region", &shot.Region, pointerTo(api.ParseRect)),
		parseFlag(c, "fit", &shot.Fit, api.ParseSize),
		parseFlag(c, "format", &shot.Format, parseFormat),
	); err != nil {
		return nil, err
	}
	j, err := newStepJob(c, api.Step{Screenshot: &shot})
	j.out = out
	return j, err
}

func parseFormat(text string) (api.Format, error) {
	if strings.EqualFold(text, "jpg") {
		return api.JPEG, nil
	}
	return oneOf(api.PNG, api.JPEG)(text)
}

func parseWait(c *cli.Context) (job, error) {
	wait := api.Wait{Text: c.String("text"), Gone: c.String("gone"), Stable: c.Bool("stable")}
	if wait == (api.Wait{}) {
		return nil, errors.New("wait needs --text TEXT, --gone TEXT or --stable")
	}
	if err := parseFlag(c, "timeout", &wait.Timeout, parseDuration); err != nil {
		return nil, err
	}
	return newStepJob(c, api.Step{Wait: &wait})
}

func printElements(ctx context.Context, s *session, query api.ElementQuery) error {
	listing, err := s.machine().Elements(ctx, query)
	if err != nil {
		return err
	}
	listing.Elements = elementsForJSON(listing.Elements)
	return report(s, listing, func(w io.Writer) error {
		explainReading(ctx, listing.Source, listing.Cut)
		for _, element := range listing.Elements {
			if err := printLine(stdoutPipe{w}, printable(element.String())); err != nil {
				return err
			}
		}
		return nil
	})
}

// elementsForJSON makes empty lists print as [] and not as null.
func elementsForJSON(elements []api.Element) []api.Element {
	for i := range elements {
		elements[i].States = neverNil(elements[i].States)
	}
	return neverNil(elements)
}

func printText(ctx context.Context, s *session) error {
	text, err := s.machine().Text(ctx)
	if err != nil {
		return err
	}
	return report(s, text, func(w io.Writer) error {
		explainReading(ctx, text.Source, text.Cut)
		if text.Text == "" {
			return nil
		}
		return printLine(stdoutPipe{w}, printable(strings.TrimSuffix(text.Text, "\n")))
	})
}

func explainReading(ctx context.Context, source api.Source, cut bool) {
	if source == api.FromOCR {
		api.Logf(ctx, "read by OCR, which makes slips: the front app has no accessibility tree, or does not answer")
	}
	if cut {
		api.Warnf(ctx, "this is cut short: the app has more than can be read at once")
	}
}

package main

import (
	"context"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
)

func eyesCommands() []command {
	return []command{{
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
	}}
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
		api.Logf(ctx, "read by OCR, which can make mistakes: the front app has no accessibility tree, or does not answer")
	}
	if cut {
		api.Warnf(ctx, "the output is incomplete: the app has more controls than can be read at once")
	}
}

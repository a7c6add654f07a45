package trace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/keys"
)

// commandOf is the command line that does what an entry did.
func commandOf(entry api.TraceEntry) []string {
	switch {
	case entry.Step != nil:
		return stepCommand(*entry.Step, entry.Outcome)
	case entry.Command != nil && entry.Command.Line != "":
		return withText(slices.Concat([]string{"guest"}, when(entry.Command.Terminal != nil, "--tty")), entry.Command.Line)
	case entry.Command != nil:
		return slices.Concat([]string{"exec"}, when(entry.Command.Terminal != nil, "--tty"), []string{"--"}, entry.Command.Argv)
	case entry.Opened != "":
		return withText([]string{"open"}, entry.Opened)
	}
	return nil
}

func stepCommand(step api.Step, outcome api.Outcome) []string {
	switch {
	case step.Click != nil:
		return clickCommand(*step.Click, outcome)
	case step.Move != nil:
		return slices.Concat([]string{"move"}, coordinates(*step.Move))
	case step.Drag != nil:
		return slices.Concat([]string{"drag"}, coordinates(step.Drag.From), coordinates(step.Drag.To))
	case step.Scroll != nil:
		words := []string{"scroll", string(step.Scroll.Direction), strconv.Itoa(cmp.Or(step.Scroll.Notches, desktop.DefaultNotches))}
		if step.Scroll.At != nil {
			words = append(words, "--at", step.Scroll.At.String())
		}
		return words
	case step.Type != nil && step.Type.Secret:
		return slices.Concat([]string{"type", "--secret-env", step.Type.Variable}, when(step.Type.Paste, "--paste"))
	case step.Type != nil:
		return withText(slices.Concat([]string{"type"}, when(step.Type.Paste, "--paste")), step.Type.Text)
	case step.SetClipboard != nil:
		return withText([]string{"clipboard", "set"}, step.SetClipboard.Text)
	case step.Wait != nil:
		wait := step.Wait
		return slices.Concat([]string{"wait"}, option("--text", wait.Text), option("--gone", wait.Gone), when(wait.Stable, "--stable"), timeout(wait.Timeout))
	case step.Screenshot != nil:
		return []string{"screenshot"}
	}
	return withText([]string{"key"}, keys.Format(step.Keys))
}

// clickCommand goes by name wherever the click did. A ref means nothing to a
// later run, so its control's name takes its place, or failing that its point.
func clickCommand(click api.Click, outcome api.Outcome) []string {
	if click.Ref != "" {
		click.Label, click.Role = outcome.Label, outcome.Role
	}
	target := slices.Concat(option("--text", click.Label), option("--role", click.Role), timeout(click.Timeout))
	switch {
	case click.Label != "" || click.Role != "":
	case outcome.At != nil:
		target = coordinates(*outcome.At)
	case click.Ref != "":
		target = []string{string(click.Ref)}
	default:
		target = coordinates(click.At)
	}
	var modifiers []string
	for _, modifier := range click.Modifiers {
		modifiers = append(modifiers, string(modifier))
	}
	return slices.Concat([]string{"click"}, target,
		when(click.Button != "" && click.Button != api.Left, "--button", string(click.Button)),
		when(click.Count > 1, "--count", strconv.Itoa(click.Count)),
		option("--mod", strings.Join(modifiers, ",")))
}

func coordinates(point api.Point) []string {
	return []string{strconv.Itoa(point.X), strconv.Itoa(point.Y)}
}

func when(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}

func option(flag, value string) []string { return when(value != "", flag, value) }

func timeout(limit time.Duration) []string { return when(limit != 0, "--timeout", limit.String()) }

// withText adds an argument that must not be taken for a flag.
func withText(words []string, text string) []string {
	return slices.Concat(words, when(strings.HasPrefix(text, "-"), "--"), []string{text})
}

package trace

import (
	"slices"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// CommandLine is the words of the command that does what an entry did.
func CommandLine(entry api.TraceEntry) []string {
	switch {
	case entry.Step != nil:
		return steps.CommandLine(*entry.Step)
	case entry.Command != nil && entry.Command.Line != "":
		return withText(withFlags("guest", *entry.Command), entry.Command.Line)
	case entry.Command != nil:
		return slices.Concat(withFlags("exec", *entry.Command), []string{"--"}, entry.Command.Argv)
	case len(entry.OpenedWith) > 0 && strings.HasPrefix(entry.Opened, "-"):
		return slices.Concat([]string{"open", "--", entry.Opened}, entry.OpenedWith)
	case len(entry.OpenedWith) > 0:
		return slices.Concat([]string{"open", entry.Opened, "--"}, entry.OpenedWith)
	case entry.Opened != "":
		return withText([]string{"open"}, entry.Opened)
	}
	return nil
}

func withFlags(name string, cmd api.Command) []string {
	return slices.Concat([]string{name}, when(cmd.Terminal != nil, "--tty"), when(cmd.LeaveJobs, "--leave-jobs"))
}

func when(condition bool, words ...string) []string {
	if condition {
		return words
	}
	return nil
}

// withText adds an argument that must not be taken for a flag.
func withText(words []string, text string) []string {
	return slices.Concat(words, when(strings.HasPrefix(text, "-"), "--"), []string{text})
}

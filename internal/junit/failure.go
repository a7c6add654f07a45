package junit

import (
	"strings"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

func problemOf(err *api.Error) *Problem {
	return &Problem{Message: err.Describe(), Kind: err.Kind, Details: strings.TrimSpace(err.Describe() + "\n" + err.Fix)}
}

// failureOf describes the failure of a test.
func failureOf(failure *results.Failure) Problem {
	lines := []string{failure.Place.WithIncludes() + ": " + failure.Command, failure.Err.Describe()}
	if failure.Err.Fix != "" {
		lines = append(lines, "Fix: "+failure.Err.Fix)
	}
	return Problem{
		Message: failure.Place.String() + ": " + failure.Err.Describe(), Kind: failure.Err.Kind,
		Details: strings.Join(lines, "\n") + outputAndMissing(failure),
	}
}

// outputAndMissing is the end of a failure's details.
func outputAndMissing(failure *results.Failure) (text string) {
	if output := failure.PlainOutput(); output != "" {
		text += "\n\nOutput:\n" + output
	}
	if missing := failure.Evidence.Missing; len(missing) > 0 {
		text += "\n\nMissing evidence:\n" + strings.Join(missing, "\n")
	}
	return text
}

// attachments name files as Jenkins and GitLab look for them. GitLab shows only the first.
func attachments(paths []string) string {
	lines := make([]string, len(paths))
	for i, path := range paths {
		lines[i] = "[[ATTACHMENT|" + path + "]]"
	}
	return strings.Join(lines, "\n")
}

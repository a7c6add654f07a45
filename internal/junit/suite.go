package junit

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

const suiteName = "tart-remote"

// WriteSuite writes a run with one case for each test.
func WriteSuite(w io.Writer, run results.Run) error {
	suite := newSuite(suiteName, run.Began, run.Took)
	suite.Output = strings.Join(run.Notes, "\n")
	for _, test := range run.Tests {
		suite.add(testCase(test, run.Stopped))
	}
	if run.Stopped != nil && suite.Errors == 0 {
		suite.add(Case{Name: "finish the run", Class: suiteName, Time: seconds(0), Error: problemOf(run.Stopped)})
	}
	return suite.write(w)
}

func testCase(test results.Test, stopped *api.Error) Case {
	c := Case{Name: test.Name, Class: className(test.Name), File: test.Name, Line: 1, Time: seconds(test.Took())}
	lastTryPassed := test.PassedRepetitions()
	var attached []string
	for _, attempt := range test.FailedAttempts() {
		problem, files := failureOf(attempt.Failure), relativePaths(attempt.Failure.Evidence.Files.Paths())
		switch {
		case lastTryPassed[attempt.Repetition]:
			c.Flakes, attached = append(c.Flakes, Rerun(problem)), append(attached, files...)
		case c.Failure != nil:
			c.Reruns, attached = append(c.Reruns, Rerun(problem)), append(attached, files...)
		default:
			c.Failure, c.Line, attached = &problem, attempt.Failure.Place.Outermost().Line, slices.Concat(files, attached)
		}
	}
	c.Output = attachments(attached)
	if test.Status() == results.Flaky {
		markFlaky(&c, test.Tally())
	}
	if test.Unfinished && c.Failure == nil {
		reason := cmp.Or(stopped, api.Errorf(api.Failed, "the run ended early"))
		c.Error = problemOf(api.Errorf(reason.Kind, "the test was not run to its end: %w", reason))
	}
	return c
}

// markFlaky is for readers that ignore flakyFailure. Of a case that passed, some show only the name.
func markFlaky(c *Case, tally string) {
	note := "Flaky: " + tally + "."
	c.Output = strings.TrimSpace(note + "\n" + c.Output)
	if c.Failure == nil {
		c.Name += " (flaky)"
	} else {
		c.Failure.Details = note + "\n" + c.Failure.Details
	}
}

// className makes "tests.login" of "tests/login.steps", since Jenkins groups by what precedes the last dot.
func className(path string) string {
	path = strings.TrimSuffix(path, filepath.Ext(path))
	return cmp.Or(strings.Join(strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '.' }), "."), suiteName)
}

// relativePaths shortens paths within the working folder, since GitLab looks for an attachment
// relative to the project.
func relativePaths(paths []string) []string {
	working, _ := os.Getwd()
	for i, path := range paths {
		if relative, err := filepath.Rel(working, path); err == nil && filepath.IsLocal(relative) {
			paths[i] = relative
		}
	}
	return paths
}

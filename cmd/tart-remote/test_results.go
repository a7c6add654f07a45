package main

import (
	"fmt"
	"io"
	"strings"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

// shownOutputLines is how much of a failed command's output the terminal gets.
const shownOutputLines = 20

// runJSON is the results under --json.
type runJSON struct {
	Passed  int        `json:"passed"`
	Failed  int        `json:"failed"`
	Flaky   int        `json:"flaky"`
	NotRun  int        `json:"not_run"`
	Seconds float64    `json:"seconds"`
	Report  string     `json:"report,omitzero"`
	Notes   []string   `json:"notes"`
	Tests   []testJSON `json:"tests"`
}

type testJSON struct {
	Name     string         `json:"name"`
	Status   results.Status `json:"status"`
	Attempts int            `json:"attempts"`
	Seconds  float64        `json:"seconds"`
	Failures []failureJSON  `json:"failures"`
}

type failureJSON struct {
	File       string          `json:"file"`
	Line       int             `json:"line"`
	Command    string          `json:"command"`
	Kind       api.Kind        `json:"kind"`
	Message    string          `json:"message"`
	Fix        string          `json:"fix"`
	Candidates []candidateJSON `json:"candidates,omitempty"`
	Output     string          `json:"output"`
	Evidence   []string        `json:"evidence"`
}

func resultsForJSON(run results.Run, page string) runJSON {
	all := runJSON{
		Passed: run.Count(results.Passed), Failed: run.Count(results.Failed), Flaky: run.Count(results.Flaky), NotRun: run.Count(results.NotRun),
		Seconds: run.Took.Seconds(), Report: page, Notes: neverNil(run.Notes),
	}
	for _, test := range run.Tests {
		one := testJSON{Name: test.Name, Status: test.Status(), Attempts: len(test.Attempts), Seconds: test.Took().Seconds(), Failures: []failureJSON{}}
		for _, attempt := range test.FailedAttempts() {
			f := attempt.Failure
			one.Failures = append(one.Failures, failureJSON{
				File: f.Place.File, Line: f.Place.Line, Command: f.Command, Kind: f.Err.Kind, Message: f.Err.Describe(), Fix: f.Err.Fix,
				Candidates: candidatesForJSON(f.Err.Candidates), Output: f.Output, Evidence: neverNil(f.Evidence.Files.Paths()),
			})
		}
		all.Tests = append(all.Tests, one)
	}
	return all
}

// printResults explains each test that did not plainly pass, and counts them all.
func printResults(s *session, run results.Run, page string) error {
	return report(s, resultsForJSON(run, page), func(w io.Writer) error {
		var text strings.Builder
		for _, test := range run.Tests {
			describeFailures(&text, test)
		}
		var counts []string
		for _, status := range []results.Status{results.Passed, results.Failed, results.Flaky, results.NotRun} {
			if count := run.Count(status); count > 0 {
				counts = append(counts, fmt.Sprintf("%d %s", count, status.Label()))
			}
		}
		fmt.Fprintf(&text, "\n%s in %s", strings.Join(counts, ", "), shortDuration(run.Took))
		if page != "" {
			text.WriteString("\nreport: " + page)
		}
		return printLine(stdoutPipe{w}, printable(text.String()))
	})
}

// describeFailures shows the first failure at each line of a test.
func describeFailures(w io.Writer, test results.Test) {
	failed := test.FailedAttempts()
	if len(failed) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%s %s", strings.ToUpper(string(test.Status())), test.Name)
	if tally := test.Tally(); tally != "" {
		fmt.Fprintf(w, " (%s)", tally)
	}
	fmt.Fprintln(w)
	shown := map[string]bool{}
	for _, attempt := range failed {
		if place := attempt.Failure.Place.String(); !shown[place] {
			shown[place] = true
			fmt.Fprintln(w, indented(describeFailure(*attempt.Failure)))
		}
	}
}

func describeFailure(f results.Failure) string {
	var lines []string
	for _, at := range f.Place.Includes() {
		lines = append(lines, "included at "+at.String())
	}
	lines = append(lines, f.Err.Describe())
	if f.Err.Fix != "" {
		lines = append(lines, "fix: "+f.Err.Fix)
	}
	if output := f.PlainOutput(); output != "" {
		all := strings.Split(output, "\n")
		lines = append(lines, "output:", indented(strings.Join(all[max(0, len(all)-shownOutputLines):], "\n")))
	}
	if paths := f.Evidence.Files.Paths(); len(paths) > 0 {
		lines = append(lines, "evidence:", indented(strings.Join(paths, "\n")))
	}
	lines = append(lines, f.Evidence.Missing...)
	return fmt.Sprintf("%s: %s\n%s", f.Place, f.Command, indented(strings.Join(lines, "\n")))
}

func indented(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

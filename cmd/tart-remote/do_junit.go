package main

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

type junitSuite struct {
	XMLName   xml.Name    `xml:"testsuite"`
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr"`
	Time      string      `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
	Skipped *api.None     `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string   `xml:"message,attr"`
	Kind    api.Kind `xml:"type,attr"`
	Details string   `xml:",chardata"`
}

func junitTime(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }

func junitFailureOf(err error) *junitFailure {
	flat := api.AsError(err)
	return &junitFailure{Message: flat.Describe(), Kind: flat.Kind, Details: strings.TrimSpace(flat.Describe() + "\n" + flat.Fix)}
}

// openJUnit replaces no file but an earlier report, since `do --junit FILE` reads as
// if FILE were the script.
func openJUnit(s *session, name string) (*output, error) {
	out, err := s.openOutput(name)
	if err != nil || !holdsOtherThanXML(out.path) {
		return out, err
	}
	out.discard()
	return nil, api.Errorf(api.Usage, "%s is not a JUnit report, and --junit would overwrite it", out.path).
		WithFix("name the report, and then the script: `tart-remote do --junit report.xml FILE`")
}

func holdsOtherThanXML(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	text := strings.TrimLeft(string(start), "\ufeff \t\r\n")
	return text != "" && text[0] != '<'
}

// writeJUnit reports a run as a test case for each command.
func writeJUnit(out *output, file string, commands []scriptCommand, run results.Attempt, failure error) error {
	name := filepath.Base(cmp.Or(file, "stdin"))
	suite := junitSuite{Name: name, Time: junitTime(run.Took), Timestamp: run.Began.UTC().Format("2006-01-02T15:04:05")}
	failed := failedIndex(commands, run)
	for i, command := range commands {
		test := junitCase{Name: fmt.Sprintf("line %d: %s", command.place.Line, command.summary), Class: name, Time: junitTime(0)}
		switch {
		case i == failed:
			test.Time, test.Failure = junitTime(run.Failure.Took), junitFailureOf(failure)
			test.Output = junitOutputOf(*run.Failure)
		case i < len(run.Steps):
			test.Time = junitTime(run.Steps[i].Took)
		default:
			test.Skipped = &api.None{}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, test)
	}
	if failure != nil {
		suite.Failures = 1
	}
	if len(commands) == 0 {
		suite.Cases = []junitCase{{Name: "check the script", Class: name, Time: junitTime(0), Failure: junitFailureOf(failure)}}
	}
	suite.Tests = len(suite.Cases)
	document, err := xml.MarshalIndent(suite, "", "  ")
	if err != nil {
		return err
	}
	if _, err := io.WriteString(out, xml.Header+string(document)+"\n"); err != nil {
		return err
	}
	return out.commit()
}

// junitOutputOf is what the failed command printed, and its files as Jenkins and GitLab look for them.
func junitOutputOf(failure results.Failure) string {
	lines := append([]string{strings.TrimSpace(failure.Output)}, failure.Evidence.Missing...)
	for _, path := range failure.Evidence.Files.Paths() {
		lines = append(lines, "[[ATTACHMENT|"+path+"]]")
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

package junit_test

import (
	"bytes"
	"encoding/xml"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/evidence"
	"tart-remote/internal/junit"
	"tart-remote/internal/results"
	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

func written(t *testing.T, run results.Run) (suite junit.Suite) {
	var document bytes.Buffer
	require.NoError(t, junit.WriteSuite(&document, run))
	require.NoError(t, xml.Unmarshal(document.Bytes(), &suite))
	return suite
}

// testOf has a word for each repetition, with an F for each try that failed and a P for one that passed.
func testOf(repetitions ...string) results.Test {
	test := results.Test{Name: "./tests/log.in.steps"}
	for r, tries := range repetitions {
		for try, outcome := range tries {
			attempt := results.Attempt{Repetition: r + 1, Try: try + 1, Took: 1500 * time.Millisecond}
			if outcome == 'F' {
				attempt.Failure = &results.Failure{
					Step: results.Step{Place: script.Place{File: "a", Line: len(test.Attempts) + 1}, Command: "key a"},
					Err:  api.Errorf(api.Failed, "no"),
				}
			}
			test.Attempts = append(test.Attempts, attempt)
		}
	}
	return test
}

func TestEachKindOfResultHasItsElements(t *testing.T) {
	unfinished := func(test results.Test) results.Test { test.Unfinished = true; return test }
	var document bytes.Buffer
	require.NoError(t, junit.WriteSuite(&document, results.Run{
		Began: time.Unix(0, 0), Took: time.Minute, Notes: []string{"nothing is reset"},
		Stopped: api.Errorf(api.Refused, "the host is full").WithFix("wait"),
		Tests:   []results.Test{testOf("P"), testOf("FF"), testOf("FP"), testOf("FP", "F"), unfinished(testOf()), unfinished(testOf("FP"))},
	}))
	assert.Equal(t, xml.Header+`<testsuite name="tart-remote" tests="6" failures="2" errors="2" skipped="0" time="60.000" timestamp="1970-01-01T00:00:00">
  <testcase name="./tests/log.in.steps" classname="tests.log.in" file="./tests/log.in.steps" line="1" time="1.500"></testcase>
  <testcase name="./tests/log.in.steps" classname="tests.log.in" file="./tests/log.in.steps" line="1" time="3.000">
    <failure message="a:1: no" type="failed">a:1: key a&#xA;no</failure>
    <rerunFailure message="a:2: no" type="failed">
      <stackTrace>a:2: key a&#xA;no</stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="./tests/log.in.steps (flaky)" classname="tests.log.in" file="./tests/log.in.steps" line="1" time="3.000">
    <flakyFailure message="a:1: no" type="failed">
      <stackTrace>a:1: key a&#xA;no</stackTrace>
    </flakyFailure>
    <system-out>Flaky: failed 1 of 2 attempts.</system-out>
  </testcase>
  <testcase name="./tests/log.in.steps" classname="tests.log.in" file="./tests/log.in.steps" line="3" time="4.500">
    <failure message="a:3: no" type="failed">Flaky: failed 2 of 3 attempts.&#xA;a:3: key a&#xA;no</failure>
    <flakyFailure message="a:1: no" type="failed">
      <stackTrace>a:1: key a&#xA;no</stackTrace>
    </flakyFailure>
    <system-out>Flaky: failed 2 of 3 attempts.</system-out>
  </testcase>
  <testcase name="./tests/log.in.steps" classname="tests.log.in" file="./tests/log.in.steps" line="1" time="0.000">
    <error message="the test was not run to its end: the host is full" type="refused">the test was not run to its end: the host is full&#xA;wait</error>
  </testcase>
  <testcase name="./tests/log.in.steps (flaky)" classname="tests.log.in" file="./tests/log.in.steps" line="1" time="3.000">
    <flakyFailure message="a:1: no" type="failed">
      <stackTrace>a:1: key a&#xA;no</stackTrace>
    </flakyFailure>
    <error message="the test was not run to its end: the host is full" type="refused">the test was not run to its end: the host is full&#xA;wait</error>
    <system-out>Flaky: failed 1 of 2 attempts.</system-out>
  </testcase>
  <system-out>nothing is reset</system-out>
</testsuite>
`, document.String())
}

func TestAFailureHasAllThatExplainsIt(t *testing.T) {
	working := t.TempDir()
	t.Chdir(working)
	test := testOf("FP", "F")
	test.Attempts[0].Failure.Evidence.Files.Screen = "/elsewhere/flake.png"
	test.Attempts[2].Failure = &results.Failure{
		Step: results.Step{
			Place:   script.Place{File: "_a.steps", Line: 2, IncludedAt: &script.Place{File: "login.steps", Line: 7}},
			Command: "click --text '<Save>'", Output: "\x1b[31mred\x1b[0m\x00\xff\uffff]]>\r\n[[ATTACHMENT|/private]]\n",
		},
		Err: api.Errorf(api.TimedOut, "no \x01").WithFix("look").
			WithCandidates([]api.Candidate{{Element: api.Element{Ref: "@e1", Role: "button"}, Locator: api.Locator{Label: "Saved"}}}),
		Evidence: evidence.Evidence{Missing: []string{"no video"}, Files: evidence.Files{Screen: filepath.Join(working, "out", "a b.png")}},
	}
	c := written(t, results.Run{Tests: []results.Test{test}}).Cases[0]
	assert.Equal(t, 7, c.Line)
	assert.Equal(t, &junit.Problem{Message: "_a.steps:2: no �:\n  @e1 button 0,0  --text Saved", Kind: api.TimedOut, Details: `Flaky: failed 2 of 3 attempts.
_a.steps:2, included from login.steps:7: click --text '<Save>'
no �:
  @e1 button 0,0  --text Saved
Fix: look

Output:
red���]]>
[[ATTACHMENT|/private]]

Missing evidence:
no video`}, c.Failure)
	assert.Equal(t, "Flaky: failed 2 of 3 attempts.\n[[ATTACHMENT|out/a b.png]]\n[[ATTACHMENT|/elsewhere/flake.png]]", c.Output)
}

func TestARunThatStoppedIsNeverGreen(t *testing.T) {
	suite := written(t, results.Run{Tests: []results.Test{testOf("P")}, Stopped: api.Errorf(api.Failed, "the VM was not deleted")})
	require.Equal(t, []int{2, 1}, []int{suite.Tests, suite.Errors})
	assert.Equal(t, "the VM was not deleted", suite.Cases[1].Error.Message)
	assert.Equal(t, 1, written(t, results.Run{Tests: []results.Test{{Unfinished: true}}}).Errors)
}

func TestAScriptsFailedCommandHasItsOutput(t *testing.T) {
	attempt := testOf("F").Attempts[0]
	attempt.Failure.Output = "no such file\n"
	var document bytes.Buffer
	require.NoError(t, junit.WriteScript(&document, junit.Script{Commands: []string{"a", "b"}, Attempt: attempt, Err: attempt.Failure.Err}))
	assert.Contains(t, document.String(), `tests="2" failures="1" errors="0" skipped="1"`)
	assert.Contains(t, document.String(), ">no&#xA;&#xA;Output:&#xA;no such file</failure>")
}

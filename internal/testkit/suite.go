package testkit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// SuiteResults is what `test --json` prints.
type SuiteResults struct {
	Notes []string
	Tests []struct {
		Name, Status string
		Failures     []struct {
			Line            int
			Message, Output string
			Evidence        []string
		}
	}
}

// ParseSuiteResults reads a result's stdout.
func ParseSuiteResults(t testing.TB, result Result) (parsed SuiteResults) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &parsed), result)
	return parsed
}

// Statuses has each test's status by the name of its file.
func (r SuiteResults) Statuses() map[string]string {
	statuses := map[string]string{}
	for _, test := range r.Tests {
		statuses[filepath.Base(test.Name)] = test.Status
	}
	return statuses
}

// RunSuite runs `test`.
func (v VM) RunSuite(args ...string) Result {
	v.T.Helper()
	return v.Start(append([]string{"test"}, args...)...).WaitForSuite()
}

// WaitForSuite is Wait for `test`, which is many commands in one, and so gets more time than one does.
func (p *Process) WaitForSuite() Result { return p.waitFor(3 * Patience) }

// RunPlantedSuite runs a suite for Mousepad that has one bug, one flaky test and one changed
// picture, and asserts that exactly those are reported. flags say which machine to use.
// TEST_REPORT names a folder that keeps the report.
func RunPlantedSuite(vm VM, flags ...string) SuiteResults {
	t := vm.T
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(Root(t), "internal/testkit/testdata/planted"))))
	in := func(name string) string { return filepath.Join(dir, name) }
	test := func(args ...string) Result {
		return vm.RunSuite(slices.Concat([]string{"--setup", in("_setup.steps")}, args, flags)...)
	}
	test(in("changed-picture.steps"), in("same-picture.steps"), "--var", "DIGIT=3", "--update-images").Exits(t, 0, "[2/2] passed")

	report := in("report")
	if kept := os.Getenv("TEST_REPORT"); kept != "" {
		report = kept
	}
	results := ParseSuiteResults(t, test(dir, "--var", "DIGIT=8", "--retries", "1", "--json", "--report", report, "--junit", in("junit.xml")).Exits(t, 1))
	require.Equal(t, map[string]string{
		"changed-picture.steps": "failed", "flaky.steps": "flaky", "same-picture.steps": "passed", "total.steps": "failed",
	}, results.Statuses(), results)

	picture, flaky, total := results.Tests[0].Failures[1], results.Tests[1].Failures[0], results.Tests[3].Failures[1]
	assert.Equal(t, []int{3, 5, 3}, []int{picture.Line, flaky.Line, total.Line})
	assert.Contains(t, picture.Message, "pixels")
	assert.Contains(t, flaky.Output, "<b>tries</b>: 1")
	assert.Contains(t, total.Message, `got "Total: 110"`)
	page, err := os.ReadFile(filepath.Join(report, "index.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), "&lt;b&gt;tries&lt;/b&gt;: 1")
	assert.Contains(t, string(page), "Actual, enlarged")
	for _, ending := range []string{"-expected.png", "-actual.png", "-difference.png", "-elements.txt"} {
		assert.True(t, slices.ContainsFunc(picture.Evidence, func(path string) bool {
			info, err := os.Stat(path)
			return strings.HasSuffix(path, ending) && err == nil && info.Size() > 0
		}), "%s among %v", ending, picture.Evidence)
	}
	junit, err := os.ReadFile(in("junit.xml"))
	require.NoError(t, err)
	for element, count := range map[string]int{"<testcase ": 4, "<failure ": 2, "<flakyFailure ": 1} {
		assert.Equal(t, count, strings.Count(string(junit), element), element)
	}
	return results
}

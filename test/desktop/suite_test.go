package desktop_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

func TestASuiteReportsExactlyItsPlantedFaultsOnAnAttachedMachine(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm := testkit.NewVM(t, "suite")
	results := testkit.RunPlantedSuite(vm, "--ssh", native.Alias, "--ssh-config", desktop.SSHConfig)
	assert.Equal(t, []string{"nothing is reset between tests on an attached machine; the set-up runs before each test"}, results.Notes)
	assert.JSONEq(t, "[]", vm.Run("ls", "--json").OK(t).Stdout)
}

func TestASuiteOnAMachineThatIsAttachedAlready(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm := desktop.Attach(t)
	suite := func(t *testing.T, scripts map[string]string) (dir string) {
		dir = t.TempDir()
		for name, text := range scripts {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		return dir
	}

	t.Run("the example passes, and the machine stays attached", func(t *testing.T) {
		examples := filepath.Join(testkit.Root(t), "examples", "linux")
		vm.In(t).Run("test", examples, "--setup", filepath.Join(examples, "_setup.steps"), "--var", "DRINK=<tea> & 'more'").Exits(t, 0, "[3/3] passed")
		assert.Equal(t, "yes", vm.Status("running"))
	})

	t.Run("a failure shows its place, output and evidence", func(t *testing.T) {
		dir := suite(t, map[string]string{"a.steps": "\ninclude _b.steps", "_b.steps": "guest 'echo it broke >&2; exit 3'"})
		artifacts := t.TempDir()
		result := vm.In(t).Run("test", dir, "--artifacts", artifacts, "--report", t.TempDir()).Exits(t, 1, "1 of 1 test failed")
		for _, text := range []string{"FAILED " + dir + "/a.steps", dir + "/_b.steps:1: guest", "included at " + dir + "/a.steps:2", "exit code 3", "\n      it broke\n"} {
			assert.Contains(t, result.Stdout, text)
		}
		assert.FileExists(t, filepath.Join(artifacts, "native-001-a.png"))
	})

	t.Run("a test that hangs fails, and the next runs", func(t *testing.T) {
		dir := suite(t, map[string]string{"a.steps": "guest sleep 1000", "b.steps": "guest true"})
		results := testkit.ParseSuiteResults(t, vm.In(t).Run("test", dir, "--test-timeout", "5s", "--json").Exits(t, 1))
		assert.Equal(t, map[string]string{"a.steps": "failed", "b.steps": "passed"}, results.Statuses())
		assert.Contains(t, results.Tests[0].Failures[0].Message, "within 5s")
		assert.NotEmpty(t, results.Tests[0].Failures[0].Evidence)
	})

	t.Run("a run that is stopped leaves no report of a pass", func(t *testing.T) {
		dir := suite(t, map[string]string{"a.steps": "guest true", "b.steps": "guest 'touch started; sleep 1000'"})
		junit := filepath.Join(t.TempDir(), "junit.xml")
		for signal, cases := range map[syscall.Signal]int{syscall.SIGKILL: 1, syscall.SIGTERM: 2} {
			vm.In(t).Run("test", filepath.Join(dir, "a.steps"), "--junit", junit).OK(t)
			desktop.In(t).Shell("rm -f started")
			run := vm.In(t).Start("test", dir, "--junit", junit)
			testkit.Eventually(t, "the second test runs", func() bool { return desktop.Run("test -e started").Code == 0 })
			run.Signal(signal)
			assert.NotZero(t, run.Wait().Code)
			saved, err := os.ReadFile(junit)
			require.NoError(t, err)
			assert.Equal(t, cases, strings.Count(string(saved), "<testcase "), signal)
			assert.Equal(t, 1, strings.Count(string(saved), "<error "), signal)
		}

		vm.In(t).Run("do", filepath.Join(dir, "a.steps"), "--junit", junit).OK(t)
		desktop.In(t).Shell("rm -f started")
		run := vm.In(t).Start("do", filepath.Join(dir, "b.steps"), "--junit", junit)
		testkit.Eventually(t, "the script runs", func() bool { return desktop.Run("test -e started").Code == 0 })
		run.Kill()
		saved, err := os.ReadFile(junit)
		require.NoError(t, err)
		assert.Contains(t, string(saved), `<error message="the run has not ended`)
	})
}

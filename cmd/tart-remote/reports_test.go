package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReportThatCannotBeWrittenLeavesNoOldPassInTheOther(t *testing.T) {
	for line, stale := range map[string]string{
		"do a.steps --junit junit.xml --report a.steps":      "junit.xml",
		"do a.steps --junit a.steps --report report":         "report/index.html",
		"test a.steps --junit junit.xml --report a.steps":    "junit.xml",
		"test a.steps --junit a.steps --report report":       "report/index.html",
		"test a.steps --junit junit.xml --artifacts a.steps": "junit.xml",
		"test a.steps --report report --artifacts a.steps":   "report/index.html",
	} {
		t.Chdir(t.TempDir())
		require.NoError(t, os.WriteFile("a.steps", []byte("key a"), 0o644))
		_, _, err := runOnFakeHost(t, "", "do", "a.steps", "--junit", "junit.xml", "--report", "report")
		require.NoError(t, err)

		_, _, err = runOnFakeHost(t, "", strings.Fields(line)...)

		require.Error(t, err, line)
		saved, err := os.ReadFile(stale)
		require.NoError(t, err)
		assert.NotContains(t, string(saved), "key a", line)
	}
}

func TestOverABareSSHCommandBothReportsOfTestGoToTheArtifacts(t *testing.T) {
	home, state := t.TempDir(), t.TempDir()
	t.Chdir(home)
	for name, value := range map[string]string{"HOME": home, "SSH_CONNECTION": "set", "SSH_TTY": ""} {
		t.Setenv(name, value)
	}
	if _, onTerminal := terminalOf(os.Stderr); onTerminal {
		t.Skip("a bare ssh command has no terminal")
	}
	var stderr strings.Builder

	code := run([]string{"test", "missing", "--junit", "junit.xml", "--report", "report", "--state-dir", state}, streams{out: &stderr, err: &stderr})

	assert.Equal(t, 2, code)
	for _, name := range []string{"junit.xml", "report/index.html"} {
		assert.FileExists(t, filepath.Join(state, "artifacts", name))
	}
	assert.Contains(t, stderr.String(), filepath.Join(state, "artifacts", "junit.xml"))
}

package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnIncludedCommandHasAJUnitCaseOfItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("_a.steps", []byte("key a"), 0o644))
	_, _, err := runOnFakeHost(t, "key a\ninclude _a.steps\ninclude _a.steps", "do", "--junit", "report.xml")
	require.NoError(t, err)
	saved, err := os.ReadFile("report.xml")
	require.NoError(t, err)
	for _, name := range []string{"line 1: key a", "line 2, _a.steps:1: key a", "line 3, _a.steps:1: key a"} {
		assert.Contains(t, string(saved), `name="`+name+`"`)
	}
}

package builds

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

func TestABuildThatNeedsLibcAndDoesNotStartNamesTheInstallScript(t *testing.T) {
	dir := t.TempDir()
	save(t, filepath.Join(dir, "main.go"), "package main\nfunc main() {}\n")
	for cgo, named := range map[string]bool{"0": false, "1": true} {
		build := exec.Command("go", "build", "main.go")
		build.Dir, build.Env = dir, append(os.Environ(), "GOOS=linux", "CGO_ENABLED="+cgo)
		testkit.Run(t, build).OK(t)
		program, err := os.ReadFile(filepath.Join(dir, "main"))
		require.NoError(t, err)
		failure := api.AsError(ExplainStart(bytes.NewReader(program), errors.New("not found")))
		assert.Contains(t, failure.Message, "not found")
		assert.Equal(t, named, strings.Contains(failure.Fix, "scripts/install"), cgo)
	}
}

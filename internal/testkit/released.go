package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// firstRelease is the commit whose records, snapshots and traces have format 1.
const firstRelease = "2a94f66"

// Released returns the path of the first release's tart-remote, built from this checkout's history.
func Released(t testing.TB) string {
	t.Helper()
	SkipIfShort(t, "a build of the first release")
	root := Root(t)
	program := filepath.Join(root, ".test-bin", "tart-remote-"+firstRelease)
	require.NoError(t, os.MkdirAll(filepath.Dir(program), 0o755))
	lock := flock.New(program + ".lock") // test packages run side by side
	require.NoError(t, lock.Lock())
	defer lock.Close()
	if _, err := os.Stat(program); err == nil {
		return program
	}
	if strings.TrimSpace(Run(t, exec.Command("git", "-C", root, "rev-parse", "--is-shallow-repository")).OK(t).Stdout) == "true" {
		t.Skip("the test needs the history: run `git fetch --unshallow`")
	}
	build := exec.Command("bash", "-c", `set -eo pipefail; git -C "$0" archive "$1" | tar -x; go build -ldflags='-s -w' -o "$2" ./cmd/tart-remote`, root, firstRelease, program)
	build.Dir, build.Env = t.TempDir(), append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput() // with no limit: a first build is slow
	require.NoError(t, err, "%s", output)
	return program
}

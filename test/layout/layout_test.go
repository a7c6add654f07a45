// Package layout_test holds the source to the rules of docs/internals.md.
package layout_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func goList(t *testing.T, args ...string) string {
	list := exec.Command("go", append([]string{"list"}, args...)...)
	list.Env, list.Stderr = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=0"), os.Stderr
	out, err := list.Output()
	require.NoError(t, err)
	return string(out)
}

// rows maps each folder of the table of packages to its row.
func rows(t *testing.T) map[string]int {
	page, err := os.ReadFile("../../docs/internals.md")
	require.NoError(t, err)
	_, table, _ := strings.Cut(string(page), "## Packages")
	table, _, _ = strings.Cut(table, "\n## ")
	rows := map[string]int{}
	for row, line := range strings.Split(table, "\n") {
		for _, folder := range regexp.MustCompile("`((cmd|pkg)/[a-z0-9-]+|internal)").FindAllStringSubmatch(line, -1) {
			rows[folder[1]] = row
		}
	}
	return rows
}

func TestImportsRunDownTheTable(t *testing.T) {
	rows := rows(t)
	folder := regexp.MustCompile(`^tart-remote/((cmd|pkg)/[^/]+|internal)`)
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../../cmd/...", "../../internal/...", "../../pkg/...")) {
		paths := strings.Fields(line)
		from := folder.FindStringSubmatch(paths[0])[1]
		require.Contains(t, rows, from, "docs/internals.md lacks it")
		for _, path := range paths[1:] {
			if to := folder.FindStringSubmatch(path); to != nil && to[1] != from {
				assert.Greater(t, rows[to[1]], rows[from], "%s imports %s", paths[0], path)
			}
		}
	}
}

func TestTheLinuxBuildHoldsNoTestCodeAndStaysStatic(t *testing.T) {
	dependencies := goList(t, "-deps", "../../cmd/tart-remote")
	require.Contains(t, dependencies, "tart-remote/pkg/host")
	for _, banned := range []string{"purego", "internal/standin", "internal/testkit", "testify"} {
		assert.NotContains(t, dependencies, banned)
	}
}

func TestTheHostImportsNoBackEnd(t *testing.T) {
	dependencies := goList(t, "-deps", "../../pkg/host/...", "../../pkg/machine")
	require.Contains(t, dependencies, "tart-remote/pkg/backend\n")
	assert.NotContains(t, dependencies, "tart-remote/pkg/backend/")
}

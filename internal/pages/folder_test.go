package pages_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/pages"
	"tart-remote/internal/results"
	"tart-remote/pkg/api"
)

func put(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

// contents maps each path in the working folder to what can be read from it.
func contents(t *testing.T) map[string]string {
	all := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		all[path] = string(data)
		return err
	}))
	return all
}

func TestANewRunClearsTheEarlierReportAndSaysThatItHasNotEnded(t *testing.T) {
	for name, ended := range map[string]bool{"ended": true, "killed": false} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			put(t, "login.steps", "key a")
			earlier := prepare(t, ".")
			assert.True(t, filepath.IsAbs(earlier.files))
			put(t, "files/folder/é #.png", "old")
			if ended {
				assert.Contains(t, earlier.write(results.Run{Tests: []results.Test{{Name: "green", Attempts: []results.Attempt{passed(1, 1)}}}}), "1 passed")
			}
			put(t, "files/.DS_Store", "")
			prepare(t, ".")
			assert.Contains(t, read(t, "index.html"), "This run has not ended.")
			assert.NotContains(t, read(t, "index.html"), "1 passed")
			assert.NoDirExists(t, "files/folder")
			assert.Equal(t, "key a", read(t, "login.steps"))
		})
	}
}

func TestNothingOfTheUsersIsReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*testing.T)
		says    string
	}{
		"a page":             {func(t *testing.T) { put(t, "index.html", "<title>Test report</title>") }, "index.html is not part"},
		"a folder as a page": {func(t *testing.T) { put(t, "index.html/a", "mine") }, "index.html is not part"},
		"a link as a page":   {func(t *testing.T) { require.NoError(t, os.Symlink("gone", "index.html")) }, "index.html is not part"},
		"a folder of files":  {func(t *testing.T) { put(t, "files/a.png", "mine") }, "files is not part"},
		"a file named files": {func(t *testing.T) { put(t, "files", "mine") }, "files is not part"},
		"a trace": {func(t *testing.T) {
			var page strings.Builder
			_, err := pages.NewTrace(&page, "vm")
			require.NoError(t, err)
			put(t, "index.html", page.String())
		}, "index.html is not part"},
		"a link to another report's files": {func(t *testing.T) {
			prepare(t, "other").picture("a.png")
			require.NoError(t, os.Symlink("other/files", "files"))
		}, "files is not part"},
		"a file added to a report": {func(t *testing.T) {
			prepare(t, ".").write(results.Run{})
			put(t, "files/annotated.png", "mine")
		}, "annotated.png is not part"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			c.arrange(t)
			before := contents(t)
			_, err := pages.PrepareReport(".")
			require.ErrorContains(t, err, c.says)
			assert.True(t, api.Usage.Is(err))
			assert.Contains(t, api.AsError(err).Fix, "a folder of its own")
			assert.Equal(t, before, contents(t))
		})
	}
}

func TestAFolderThatCannotBeMadeIsAUsageError(t *testing.T) {
	t.Chdir(t.TempDir())
	put(t, "file", "")
	_, err := pages.PrepareReport("file/report")
	require.ErrorContains(t, err, "cannot write a report to file/report")
	assert.True(t, api.Usage.Is(err))
}

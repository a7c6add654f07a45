package suite

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func TestAFolderStandsForItsTests(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{
		"t/b.steps", "t/A.STEPS", "t/sub/c.steps", "t/setup.steps", "other/d.steps", "notes/a.txt",
		"t/_shared.steps", "t/_lib/e.steps", "t/._b.steps", "t/b.steps~", "t/b.png",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, nil, 0o600))
	}
	require.NoError(t, os.Symlink("../other", "t/linked"))
	require.NoError(t, os.Symlink("..", "t/sub/up"))

	tests, err := Find([]string{"./t/b.steps", "t/", "notes/a.txt", "other"}, "./t/setup.steps")
	require.NoError(t, err)
	assert.Equal(t, []string{"t/b.steps", "t/A.STEPS", "t/linked/d.steps", "t/sub/c.steps", "notes/a.txt"}, tests)

	for want, paths := range map[string][]string{
		"no test found in notes": {"t", "notes"},
		"missing: no such file":  {"t", "missing"},
		"is the set-up":          {"t/setup.steps"},
	} {
		_, err := Find(paths, "t/setup.steps")
		require.ErrorContains(t, err, want)
		assert.True(t, api.Usage.Is(err))
	}
}

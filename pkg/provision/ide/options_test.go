package ide

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOptionsAreAddedWithoutTouchingTheUsers(t *testing.T) {
	wanted := []string{"-Da=1", "-Db=2"}
	for current, want := range map[string]string{
		"":                          "-Da=1\n-Db=2\n",
		"-Xmx4g":                    "\n-Da=1\n-Db=2\n",
		"-Da=mine\n":                "-Db=2\n",
		"# -Da=1\n-Dab=1\n":         "-Da=1\n-Db=2\n",
		"\uFEFF-Da=1\r\n\r\n  -Db ": "",
	} {
		more := additions(current, wanted)
		assert.Equal(t, want, more, "%q", current)
		assert.Empty(t, additions(current+more, wanted), "%q", current)
	}
}

func TestEachProductHasItsOwnOptionsFile(t *testing.T) {
	file, err := optionsFile("/Users/admin", `{"dataDirectoryName": "PyCharm2026.1", "launch": [{"vmOptionsFilePath": "../bin/pycharm.vmoptions"}]}`)
	require.NoError(t, err)
	assert.Equal(t, "/Users/admin/Library/Application Support/JetBrains/PyCharm2026.1/pycharm.vmoptions", file)

	_, err = optionsFile("/Users/admin", `{}`)
	assert.ErrorContains(t, err, "dataDirectoryName")
}

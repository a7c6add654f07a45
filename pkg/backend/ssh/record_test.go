package ssh

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

func TestARecordOfFormat1OpensWhole(t *testing.T) {
	fixtures, rewritten := New("testdata/format-1"), New(t.TempDir())

	list, err := fixtures.List(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []backend.Info{{Name: "Demo", ID: "QH3ZCW6K2N7TUJ4XB5LM2RAEYD", State: api.Running, MacOS: true, Attached: true}}, list)

	rec, err := fixtures.read("DEMO")
	require.NoError(t, err)
	require.NoError(t, rewritten.write(rec))
	want, _ := os.ReadFile(fixtures.recordFile("demo"))
	got, _ := os.ReadFile(rewritten.recordFile("demo"))
	assert.Equal(t, string(want), string(got))
}

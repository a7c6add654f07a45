package qemu

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRecordsAndManifestsOfEveryFormatOpenWhole(t *testing.T) {
	for version := 1; version <= format; version++ {
		assertOpensWhole[record](t, fmt.Sprintf("testdata/format-%d/vm.json", version))
		assertOpensWhole[manifest](t, fmt.Sprintf("testdata/format-%d/snapshot.json", version))
	}
}

func assertOpensWhole[T record | manifest](t *testing.T, path string) {
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	value, err := readJSON[T](path)
	require.NoError(t, err)
	opened, err := json.Marshal(value)
	require.NoError(t, err)
	assert.JSONEq(t, string(stored), string(opened))
}

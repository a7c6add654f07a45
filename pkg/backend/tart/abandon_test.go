package tart

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHalfDeletedSnapshotIsAbandonedUnlessItIsAnothers(t *testing.T) {
	for file, stays := range map[string]bool{"nvram.bin": false, idFile: true} {
		h, saved := &Hypervisor{home: t.TempDir()}, snapshotName("s")
		require.NoError(t, os.MkdirAll(h.path(saved), 0o755))
		require.NoError(t, os.WriteFile(h.path(saved, file), []byte("another"), 0o644))
		require.NoError(t, h.AbandonSnapshot(t.Context(), "s", "ours"))
		assert.Equal(t, stays, h.hasFiles(saved), file)
	}
}

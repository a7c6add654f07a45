package linux_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProvisionDoesWhatAppliesToLinux(t *testing.T) {
	guest := sharedVM(t)
	script := filepath.Join(t.TempDir(), "setup.sh")
	require.NoError(t, os.WriteFile(script, []byte("echo \"size $TART_DISPLAY_SIZE.\"\r\n"), 0o600))
	result := guest.Run("provision", "--provision", script).Exits(t, 0, "capture", "input", "size 1280x800.")
	assert.NotContains(t, result.Stderr, "failed")
	assert.Equal(t, "yes", guest.Status("provisioned"))
	guest.Run("permission", "grant", "camera", "com.example.App").Exits(t, 1, "only macOS")
}

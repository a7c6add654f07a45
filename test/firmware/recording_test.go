package firmware_test

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

func TestARecordingGoesOnThroughARestore(t *testing.T) {
	t.Parallel()
	guest, video := halfway(t), filepath.Join(t.TempDir(), "video.mp4")
	enter(guest, rest)
	guest.Run("record", "start").OK(t)
	guest.Run("snapshot", "restore", "halfway").OK(t)
	guest.Run("wait", "--gone", "Text accepted").OK(t)
	guest.Run("record", "stop", video).Exits(t, 0, "skips")

	textOf := func(filter ...string) string {
		frame := filepath.Join(t.TempDir(), "frame.png")
		decoded := testkit.Run(t, exec.Command("ffmpeg", slices.Concat([]string{"-v", "error", "-i", video}, filter, []string{"-update", "1", frame})...)).OK(t)
		require.Empty(t, decoded.Stderr)
		return testkit.Run(t, exec.Command("tesseract", frame, "-")).OK(t).Stdout
	}
	assert.Contains(t, textOf("-frames:v", "1"), "accepted")
	last := textOf()
	assert.Contains(t, last, "Installer")
	assert.NotContains(t, last, "accepted")
}

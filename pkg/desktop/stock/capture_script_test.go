package stock_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestACaptureThatIsCancelledAsItStartsOrEndsLeavesNoFolder(t *testing.T) {
	for _, interrupted := range []string{"mktemp", "rm"} {
		tools := t.TempDir()
		folder := filepath.Join(tools, "capture")
		scripts := map[string]string{"screencapture": `: >"$5"`, "osascript": ":", "mktemp": `mkdir "$FOLDER"; $cancel; echo "$FOLDER"`, "rm": `$cancel; exec /bin/rm "$@"`}
		scripts[interrupted] = "cancel='kill -s TERM 0'; " + scripts[interrupted]
		for name, script := range scripts {
			require.NoError(t, os.WriteFile(filepath.Join(tools, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755))
		}
		cmd := exec.Command("sh", "scripts/capture.sh", "")
		cmd.Env = []string{"PATH=" + tools + ":" + os.Getenv("PATH"), "FOLDER=" + folder}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		output, err := cmd.CombinedOutput()
		assert.NoDirExists(t, folder, "cancelled during %s: %v %s", interrupted, err, output)
	}
}

package guest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

func TestTheWatchdogSparesAProcessThatHasTheIDOfAnEndedCommand(t *testing.T) {
	for _, shell := range []string{"dash", "bash"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			var lines strings.Builder
			processes := map[int]*testkit.Process{}
			for _, number := range []int{1, 2, 12, 21, 22} {
				sleep := exec.Command("sleep", "600")
				sleep.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
				processes[number] = testkit.Start(t, sleep)
				fmt.Fprintln(&lines, number, sleep.Process.Pid)
			}
			registry := filepath.Join(t.TempDir(), "registry")
			require.NoError(t, os.WriteFile(registry, []byte(lines.String()), 0o600))

			watchdog := exec.Command(shell, "-c", watchdogScript, "sh", registry)
			watchdog.Stdin = strings.NewReader("2 1 2\n21 12\n22") // the last line is cut off
			testkit.Run(t, watchdog)

			for _, running := range []int{12, 22} {
				processes[running].Wait().Exits(t, 128+int(syscall.SIGTERM))
			}
			for _, ended := range []int{1, 2, 21} {
				assert.True(t, processes[ended].Running(), ended)
			}
			assert.NoFileExists(t, registry)
		})
	}
}

package firmware_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// familyJob starts one process of each kind, and each writes its id to a file of that name.
const familyJob = `
	stay='echo $$ >"$0.new"; mv "$0.new" "$0"; exec sleep 600'
	exec >/dev/null 2>&1
	sh -c "$stay" background &
	(sh -c "$stay" orphan &)
	env -i sh -c "$stay" no-variables &
	timeout 600 sh -c "$stay" own-group &
	sh -c "trap '' TERM HUP INT QUIT; $stay" deaf &
	setsid sh -c "$stay" daemon &
	sh -c 'for name in TERM HUP INT QUIT; do trap "echo $name >told; exit" $name; done; echo $$ >foreground; while sleep 0.1; do :; done'
	true`

func TestASignalToWithEndsTheJobsChildren(t *testing.T) {
	t.Parallel()
	iso := biosISO(t)
	for name, signal := range map[string]syscall.Signal{"TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			guest, folder := testkit.NewVM(t, "pc"), t.TempDir()
			cmd := guest.Command("with", "--iso", iso, "--boot", "bios", "--cpu", "1", "--memory", "256", "--", "sh", "-c", familyJob)
			// The tests may have been started with some of the signals ignored.
			cmd.Path, cmd.Args, cmd.Dir = "/usr/bin/env", append([]string{"env", "--default-signal"}, cmd.Args...), folder
			with := testkit.Start(t, cmd)
			pids := map[string]int{}
			for _, child := range []string{"background", "orphan", "no-variables", "own-group", "deaf", "daemon", "foreground"} {
				testkit.Eventually(t, child+" has started", func() bool {
					text, _ := os.ReadFile(filepath.Join(folder, child))
					pids[child], _ = strconv.Atoi(strings.TrimSpace(string(text)))
					return pids[child] != 0
				})
				process, err := os.FindProcess(pids[child])
				require.NoError(t, err)
				t.Cleanup(func() { _ = process.Kill() })
			}

			require.NoError(t, cmd.Process.Signal(signal))
			with.Wait().Exits(t, 128+int(signal))
			for child, pid := range pids {
				arguments, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline") // a zombie has none
				assert.Equal(t, child == "daemon", len(arguments) > 0, "whether %s runs", child)
			}
			told, _ := os.ReadFile(filepath.Join(folder, "told"))
			assert.Equal(t, name+"\n", string(told))
			assert.Empty(t, files(guest, "qemu/vms"))
		})
	}
}

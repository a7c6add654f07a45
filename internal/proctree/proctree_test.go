package proctree

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestACommandThatStartsItsOwnSessionIsEndedWithItsChildren(t *testing.T) {
	cmd := exec.Command("sh", "-c", "sh -c 'echo started; exec sleep 60' & wait")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	require.NoError(t, stdout.(*os.File).SetReadDeadline(time.Now().Add(30*time.Second)))
	printed := bufio.NewReader(stdout)
	_, err = printed.ReadString('\n')
	require.NoError(t, err)

	tree := New(cmd.Process.Pid, "UNUSED=1")
	tree.Signal(syscall.SIGTERM, func(int) bool { return false })
	tree.End(time.Second)

	_, err = io.ReadAll(printed)
	require.NoError(t, err, "a process still holds its output open")
	require.ErrorContains(t, cmd.Wait(), "terminated")
}

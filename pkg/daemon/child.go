package daemon

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Child is a process that outlives this one unless it is killed.
type Child struct {
	cmd *exec.Cmd
	// Exited closes when the process has ended.
	Exited <-chan struct{}
}

// Detach starts a command in a session of its own, and by default in the root
// folder, so that it keeps no volume busy. log is a file, or nil.
func Detach(cmd *exec.Cmd, log io.Writer) (Child, error) {
	cmd.Dir, cmd.Stdout, cmd.Stderr = cmp.Or(cmd.Dir, "/"), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return Child{}, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says why
		close(exited)
	}()
	return Child{cmd, exited}, nil
}

// Kill ends the process and waits until it has gone.
func (c Child) Kill() {
	_ = c.cmd.Process.Kill() // it may have gone already
	<-c.Exited
}

// LogTail returns the last bytes of a log, or nothing if it cannot be read.
func LogTail(path string, limit int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	// Seeking fails in a file shorter than the limit, which is then read whole.
	_, _ = file.Seek(-limit, io.SeekEnd)
	tail, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimSpace(strings.ToValidUTF8(string(tail), ""))
}

// LookPath finds a program on PATH or in Homebrew, which a command run through
// ssh does not have on its PATH.
func LookPath(program string) (string, bool) {
	for _, dir := range []string{"", "/opt/homebrew/bin", "/usr/local/bin"} {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return path, true
		}
	}
	return "", false
}

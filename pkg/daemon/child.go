package daemon

import (
	"cmp"
	"io"
	"os/exec"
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

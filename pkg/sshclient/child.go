package sshclient

import (
	"cmp"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// exitGrace is how long a command whose output has ended gets to say why.
const exitGrace = 2 * time.Second

// StartChild runs cmd as a pipe, in a process group that Close ends whole. explain
// makes an error of what the command printed on stderr as it ended.
func StartChild(cmd *exec.Cmd, explain func(said string) error) (*Pipe, error) {
	// Unlike StdoutPipe, this stays readable after the child has ended.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	var stderr tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = childStdout, &stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended
		close(ended)
	}()
	end := sync.OnceFunc(func() {
		select {
		case <-ended:
		default:
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have just ended
		}
		stdout.Close()
		<-ended
	})
	return &Pipe{Reader: stdout, Writer: stdin, Stderr: &stderr, Close: end, exited: ended, Why: func() error {
		defer time.AfterFunc(exitGrace, end).Stop()
		<-ended
		end()
		return explain(cmp.Or(stderr.String(), "the connection ended ("+cmd.ProcessState.String()+")"))
	}}, nil
}

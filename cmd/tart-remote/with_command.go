package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"tart-remote/internal/proctree"
)

// commandGrace is how long a job's processes get between a signal and being killed.
const commandGrace = 5 * time.Second

// runCommand runs the job's command. If that is stopped, so is all that it started.
func (j ciJob) runCommand(ctx context.Context, s *session) (int, error) {
	ownVariable := "TART_VM=" + string(s.target.VM)
	cmd := exec.Command(j.argv[0], j.argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.in, s.out, s.err
	cmd.Env = append(os.Environ(), ownVariable, "TART_OWNER="+string(s.target.Owner),
		"TART_HOST="+s.hostName, "TART_SSH_CONFIG="+s.sshConfig, "TART_STATE_DIR="+s.stateDir)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if err := cmd.Start(); err != nil {
		return 0, fmt.Errorf("running %s: %w", j.argv[0], err)
	}
	tree, ended := proctree.New(cmd.Process.Pid, ownVariable), make(chan syscall.WaitStatus, 1)
	go func() {
		_ = cmd.Wait() // the status says it all
		ended <- cmd.ProcessState.Sys().(syscall.WaitStatus)
	}()
	select {
	case status := <-ended:
		if status.Signaled() || ctx.Err() != nil { // a signal to our whole group may reach it first
			stopTree(ctx, s, tree)
		}
		return jobResult(ctx, status)
	case <-ctx.Done():
		stopTree(ctx, s, tree)
		return jobResult(ctx, <-ended)
	}
}

// stopTree passes on the signal that ended ctx, and waits for the processes to end.
func stopTree(ctx context.Context, s *session, tree *proctree.Tree) {
	stop, _ := errors.AsType[interrupted](context.Cause(ctx))
	_, onTerminal := terminalOf(s.in)
	fromKeyboard := onTerminal && (stop.signal == syscall.SIGINT || stop.signal == syscall.SIGQUIT)
	tree.Signal(cmp.Or(stop.signal, syscall.SIGTERM), func(id int) bool {
		// Ctrl-C has reached our group already, and a second one would cut its clean-up short.
		group, _ := syscall.Getpgid(id)
		return fromKeyboard && group == syscall.Getpgrp()
	})
	tree.End(commandGrace)
}

func jobResult(ctx context.Context, status syscall.WaitStatus) (int, error) {
	if status.Signaled() {
		return exitSignalled + int(status.Signal()), nil
	}
	// A command that exits 0 because it was told to stop has not done its work.
	if code := status.ExitStatus(); code != 0 || ctx.Err() == nil {
		return code, nil
	}
	return 0, context.Cause(ctx)
}

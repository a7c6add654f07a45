package testkit

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience is how long a test waits for a command or a condition before it calls it a hang.
const Patience = 5 * time.Minute

// Result is what a finished command left behind.
type Result struct {
	Command        string
	Stdout, Stderr string
	// Code is the exit code, or 128 plus the signal that ended the command.
	Code int
}

// String shows the result in a failure message.
func (r Result) String() string {
	return fmt.Sprintf("%.500s\nexit %d\nstdout: %.2000q\nstderr: %s", r.Command, r.Code, r.Stdout, r.Stderr)
}

// OK requires exit code 0.
func (r Result) OK(t testing.TB) Result {
	t.Helper()
	return r.Exits(t, 0)
}

// Exits requires the exit code, and that stderr holds each of the texts.
func (r Result) Exits(t testing.TB, code int, texts ...string) Result {
	t.Helper()
	require.Equal(t, code, r.Code, "%s", r)
	for _, text := range texts {
		require.Contains(t, r.Stderr, text, "%s", r)
	}
	return r
}

// Line returns stdout without the white space around it.
func (r Result) Line() string { return strings.TrimSpace(r.Stdout) }

// Run runs a command to its end. Set Stdin, Env or Dir on cmd first; a Stdout or Stderr that is
// already set is not captured.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	return Start(t, cmd).Wait()
}

// Process is a command running in the background.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// Start starts a command, which is killed at the end of the test if it still runs.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.stderr
	}
	require.NoError(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the exit code is read from ProcessState
		close(p.done)
	}()
	t.Cleanup(func() { p.Signal(os.Kill) })
	return p
}

// Wait waits until the command has ended and closed its output.
func (p *Process) Wait() Result {
	p.t.Helper()
	return p.waitFor(Patience)
}

func (p *Process) waitFor(limit time.Duration) Result {
	p.t.Helper()
	result := Result{Command: strings.Join(p.cmd.Args, " "), Code: -1}
	select {
	case <-p.done:
		result.Code = p.cmd.ProcessState.ExitCode()
		if status := p.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
			result.Code = 128 + int(status.Signal())
		}
	case <-time.After(limit):
		p.Signal(os.Kill)
		p.t.Errorf("%s hangs, or a child of it holds its output open", result.Command)
	}
	result.Stdout, result.Stderr = p.Stdout(), p.Stderr()
	return result
}

// Signal sends a signal, unless the command has ended.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the command with SIGKILL and waits for it.
func (p *Process) Kill() Result {
	p.t.Helper()
	p.Signal(os.Kill)
	return p.Wait()
}

// Running reports whether the command has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Stdout returns what the command has written to stdout so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns what the command has written to stderr so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Eventually waits until the condition holds. It calls it on the test's own goroutine, so the
// condition may use require.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for !condition() {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
		time.Sleep(50 * time.Millisecond)
	}
}

// output is a buffer that a test can read while the command writes to it.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

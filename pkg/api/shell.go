package api

import (
	"context"
	"io"
)

// Shell runs commands in a guest and reaches its ports.
type Shell interface {
	// Exec returns the command's exit code, or 128 plus the signal that ended
	// it. The command is killed when ctx ends.
	Exec(ctx context.Context, cmd Command, stdio Stdio) (int, error)
	// Forward carries one TCP connection to a port on the guest's loopback.
	Forward(ctx context.Context, port uint16, in io.Reader, out io.Writer) error
}

// Command is a Line or an Argv. With neither, it is a login shell.
type Command struct {
	// Line is read by the guest's shell.
	Line string
	// Argv is passed unchanged, with no shell expansion.
	Argv []string
	// Terminal, if not nil, gives the command a terminal.
	Terminal *Terminal
	// LeaveJobs makes the command end when it exits. Otherwise it also waits, as ssh
	// does, for background jobs that hold its stdout or stderr.
	LeaveJobs bool `json:",omitempty"`
}

// Terminal describes the caller's terminal. Size counts characters.
type Terminal struct {
	Type string
	Size Size
}

// Stdio connects a command to its caller. Any field may be nil.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
	Resize   <-chan Size
}

package api

import (
	"context"
	"time"
)

// Activity is one thing that a caller is doing to a VM, or has done. It holds no secret.
type Activity struct {
	// ID is the same when it begins and when it ends.
	ID     string
	Caller Caller
	// Words are the command that would do it, each shortened. Text for a control is left
	// out until the step has worked, since only that shows a password field.
	Words []string
	Began time.Time
	// Ended is zero while it runs.
	Ended time.Time
	// Marks are the points that it was aimed at.
	Marks   []Point
	Failure *Error
}

// Caller tells a VM's callers apart for those who watch it. It grants nothing.
type Caller struct {
	// Command is the name of the command that it runs, such as do or mcp.
	Command string
	PID     int
}

type callerKey struct{}

// WithCaller names who makes the calls that get the returned context.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf is zero if the context names none.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

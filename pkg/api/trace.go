package api

import (
	"context"
	"time"
)

// Tracing records what is done to a VM, so that it can be shown and replayed.
type Tracing interface {
	StartTrace(ctx context.Context) error
	// ReadTrace passes each entry after a position in order, and returns the
	// position after the last. The trace keeps running.
	ReadTrace(ctx context.Context, after TracePosition, each func(TraceEntry) error) (TracePosition, error)
	// EndTrace stops the trace and deletes its entries up to a position, so call it
	// once those are safe. Any later ones stay for the next ReadTrace.
	EndTrace(ctx context.Context, saved TracePosition) error
}

// TracePosition is a place between two entries. The zero value is the start of any trace.
type TracePosition struct {
	TraceID string
	Offset  int64
}

// TraceEntry is one thing that was done. One of Step, Command, Opened and
// Omitted is set.
type TraceEntry struct {
	Time    time.Time
	Took    time.Duration
	Step    *Step
	Command *Command
	Opened  string
	// OpenedWith holds the arguments of the app that Opened names.
	OpenedWith []string `json:",omitempty"`
	// Omitted describes something that was done, and that a script cannot repeat.
	Omitted string
	// Outcome has a screenshot taken before the step.
	Outcome Outcome
	Failure string
}

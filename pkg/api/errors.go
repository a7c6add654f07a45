package api

import (
	"context"
	"errors"
	"fmt"
)

// Kind says what a caller can do about an error. Each has its own exit code.
type Kind string

// The kinds of error.
const (
	Failed     Kind = "failed"
	Usage      Kind = "usage"       // the request itself is wrong
	NotRunning Kind = "not-running" // no such VM or snapshot, or the VM is stopped
	Refused    Kind = "refused"     // someone else's, or the host is full
	TimedOut   Kind = "timed-out"
)

// Error says what failed and why, and what to run next.
type Error struct {
	Kind    Kind
	Message string
	Fix     string
	cause   error
}

// Errorf makes an Error. It wraps %w like fmt.Errorf, and keeps the fix of the
// error that it wraps.
func Errorf(kind Kind, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Message: cause.Error(), Fix: AsError(cause).Fix, cause: cause}
}

// WithFix says what to do next.
func (e *Error) WithFix(format string, args ...any) *Error {
	fixed := *e
	fixed.Fix = fmt.Sprintf(format, args...)
	return &fixed
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// AsError flattens err, keeping its whole message and the kind and fix of the
// outermost Error in it. err must not be nil.
func AsError(err error) *Error {
	flat := &Error{Kind: Failed, Message: err.Error(), cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		flat.Kind, flat.Fix = inner.Kind, inner.Fix
	} else if errors.Is(err, context.DeadlineExceeded) {
		flat.Kind = TimedOut
	}
	return flat
}

// Is reports whether err is an error of this kind.
func (k Kind) Is(err error) bool { return err != nil && AsError(err).Kind == k }

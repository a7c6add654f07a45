package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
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
	Paused     Kind = "paused" // it waits for the user, and can go on
)

// SessionFault says why a user's desktop is not on the screen.
type SessionFault string

// The faults of a session.
const (
	ScreenLocked  SessionFault = "locked"
	LoginWindow   SessionFault = "login-window"
	OtherUser     SessionFault = "other-user"
	OtherTerminal SessionFault = "other-terminal"
	Wayland       SessionFault = "wayland"
	NoDesktop     SessionFault = "no-desktop"
)

// Error says what failed and why, and what to run next. Its data survives
// wrapping and the wire, so that nobody has to parse Message.
type Error struct {
	Kind Kind
	// Message leaves out the candidates. Show users Describe instead.
	Message string
	// Fix is written for the command line, with commands in backquotes, and is reworded for
	// models. Message is not, so it names no command or flag that their tools have.
	Fix string
	// Step is the number of the step that failed, from 1, or else zero.
	Step int
	// Point is where the step was aimed. In a Usage error it is off the screen;
	// no other error repeats it in Message, so a client can use its own units.
	Point *Point
	// Candidates are the controls that the caller may have meant.
	Candidates []Candidate
	// Session is the fault of the session that Message names, if it names one.
	Session SessionFault
	// Mismatch has the pictures of a failed comparison.
	Mismatch *Mismatch
	// Risk is the action that a Guard has stopped.
	Risk *Risk
	// Unanswered says that the call may have been carried out all the same.
	Unanswered bool
	// Lost says that a cluster lost the VM, or the connection to it, while the call was under way.
	Lost bool

	cause error
}

// Mismatch shows how the screen differs from a picture.
type Mismatch struct {
	// These are PNGs, or nil if there is none.
	Expected, Actual, Difference []byte
	// Origin is the point of the screen at their top left corner.
	Origin  Point
	Changes Changes
}

// Changes are the first areas in which pictures of one size differ, in their pixels.
type Changes struct {
	PictureSize Size
	Areas       []Rect
}

// Errorf makes an Error. It wraps %w like fmt.Errorf, and keeps the fix and the
// data of the errors that it wraps.
func Errorf(kind Kind, format string, args ...any) *Error {
	wrapped := AsError(fmt.Errorf(format, args...))
	wrapped.Kind = kind
	return wrapped
}

// WithFix says what to do next.
func (e *Error) WithFix(format string, args ...any) *Error {
	changed := *e
	changed.Fix = fmt.Sprintf(format, args...)
	return &changed
}

// WithStep names the step that failed, counting from 1.
func (e *Error) WithStep(number int) *Error {
	changed := *e
	changed.Step = number
	return &changed
}

// WithPoint says where the step was aimed.
func (e *Error) WithPoint(point Point) *Error {
	changed := *e
	changed.Point = &point
	return &changed
}

// WithCandidates lists the controls that the caller may have meant.
func (e *Error) WithCandidates(candidates []Candidate) *Error {
	changed := *e
	changed.Candidates = candidates
	return &changed
}

// WithSession says which fault of the session the message names.
func (e *Error) WithSession(fault SessionFault) *Error {
	changed := *e
	changed.Session = fault
	return &changed
}

// AsLost sets Lost.
func (e *Error) AsLost() *Error {
	changed := *e
	changed.Lost = true
	return &changed
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// Describe is the message, followed by one line for each candidate.
func (e *Error) Describe() string { return e.DescribeWith(Candidate.String) }

// DescribeWith is Describe with the caller's own form of a candidate.
func (e *Error) DescribeWith(format func(Candidate) string) string {
	if len(e.Candidates) == 0 {
		return e.Message
	}
	lines := []string{e.Message + ":"}
	for _, candidate := range e.Candidates {
		lines = append(lines, format(candidate))
	}
	return strings.Join(lines, "\n  ")
}

// AsError flattens err, which must not be nil. It keeps the whole message, the
// kind and fix of the outermost Error, and the first of each other field.
func AsError(err error) *Error {
	flat := &Error{Kind: Failed, Message: err.Error(), cause: err}
	if inner, ok := errors.AsType[*Error](err); ok {
		flat.Kind, flat.Fix = inner.Kind, inner.Fix
	} else if errors.Is(err, context.DeadlineExceeded) {
		flat.Kind = TimedOut
	}
	flat.copyData(err)
	return flat
}

// copyData looks in every branch of a joined error, where errors.As stops at the first.
func (e *Error) copyData(from error) {
	switch from := from.(type) { //nolint:errorlint // this is the walk through the wrapped errors
	case *Error:
		e.Step, e.Point, e.Session = cmp.Or(e.Step, from.Step), cmp.Or(e.Point, from.Point), cmp.Or(e.Session, from.Session)
		e.Mismatch, e.Risk = cmp.Or(e.Mismatch, from.Mismatch), cmp.Or(e.Risk, from.Risk)
		e.Unanswered, e.Lost = e.Unanswered || from.Unanswered, e.Lost || from.Lost
		if e.Candidates == nil {
			e.Candidates = from.Candidates
		}
	case interface{ Unwrap() error }:
		e.copyData(from.Unwrap())
	case interface{ Unwrap() []error }:
		for _, joined := range from.Unwrap() {
			e.copyData(joined)
		}
	}
}

// Is reports whether err is an error of this kind.
func (k Kind) Is(err error) bool { return err != nil && AsError(err).Kind == k }

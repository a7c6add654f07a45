package api

import (
	"cmp"
	"context"
)

// Desktop is a guest's screen, pointer and keyboard.
type Desktop interface {
	// Perform checks every step, runs them in order, and stops at the first
	// that fails. It calls done, unless that is nil, after each step that
	// worked; Batch.FailedStep tells which one failed. The input of two callers
	// never interleaves, and a batch with no steps waits until earlier input has ended.
	Perform(ctx context.Context, batch Batch, done func(Outcome) error) error
	// Elements lists a window's controls, or the windows.
	Elements(ctx context.Context, query ElementQuery) (Listing, error)
	// Text reads a window.
	Text(ctx context.Context, query TextQuery) (WindowText, error)
	// Clipboard reads the guest's clipboard.
	Clipboard(ctx context.Context) (string, error)
}

// Batch is steps that are sent in one round trip.
type Batch struct {
	Steps []Step
	// Viewer is set when a person gives the input; see Viewing. With no steps it only takes control.
	Viewer ViewerID
	// Driver, when given, is the only driver that these steps may use.
	Driver DriverName
	// Illustrate adds a screenshot to each step's outcome, taken before input or
	// after a wait.
	Illustrate bool
	// Replayable adds a Replay to each step's outcome, which takes readings of the tree before the step.
	Replayable bool `json:",omitzero"`
	// Guard, unless nil, stops the batch before input that cannot be undone.
	Guard *Guard `json:",omitzero"`
}

// FailedStep is the index of the step that an error of Perform belongs to, after
// so many calls of done. An error that names no step, such as a broken
// connection, belongs to the step that was running.
func (b Batch) FailedStep(err error, done int) int {
	return min(cmp.Or(AsError(err).Step, done+1), len(b.Steps)) - 1
}

// Outcome is the result of a step.
type Outcome struct {
	// At is where a click landed.
	At *Point
	// IntoPassword says that a fill step, or under a Guard a type step, wrote to a password field.
	IntoPassword bool `json:"-"`
	// Replay answers Batch.Replayable.
	Replay *Replay `json:",omitzero"`
	// Label and Role name the control of a ref, in a trace that has no Replay.
	Label string `json:",omitzero"`
	Role  Role   `json:",omitzero"`
	// Value is the result of a get step.
	Value string `json:",omitzero"`
	// Picture is the result of a screenshot step; see also Batch.Illustrate.
	Picture *Picture
	// NewImage is the picture to store; see ExpectedImage.Update.
	NewImage *Picture `json:"-"`
}

// Picture is an encoded screenshot.
type Picture struct {
	Format Format
	Data   []byte
	// Size is the image's, in pixels.
	Size Size
	// Screen is the whole screen's size, in points.
	Screen Size
}

// Format is how a picture is encoded.
type Format string

// The formats.
const (
	PNG  Format = "png"
	JPEG Format = "jpeg"
)

// Ability is something that a desktop driver may be able to do.
type Ability string

// The abilities.
const (
	AbilityScreen    Ability = "screen"
	AbilityPointer   Ability = "pointer"
	AbilityKeys      Ability = "keys"
	AbilityClipboard Ability = "clipboard"
	AbilityTree      Ability = "tree"
)

// DriverChoice names the driver in use for an ability.
type DriverChoice struct {
	Ability Ability    `json:"ability"`
	Driver  DriverName `json:"driver"`
	// Why says why a better driver is not in use.
	Why string `json:"why,omitzero"`
}

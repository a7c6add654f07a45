package desktop

import (
	"context"

	"tart-remote/pkg/api"
)

// Namer is a Tree that can also say what is at a point, and how a later run finds a control again.
// Its calls change nothing, but that naming a click may take the pointer to its point.
type Namer interface {
	NameControl(ctx context.Context, req NameRequest) (Naming, error)
	// WindowAt is the window that a click at a point reaches. A menu counts as its window. It is zero if there is none.
	WindowAt(ctx context.Context, at api.Point) (Node, error)
	// TargetOf is what a click or a key would reach now.
	TargetOf(ctx context.Context, req TargetRequest) (TargetReading, error)
}

// NameRequest asks about the control with an Identity, or else about the one that a Gesture meets at a point.
type NameRequest struct {
	Identity, Window string
	At               api.Point
	Gesture          Gesture
	// WholeLabel keeps the values in a label that may change.
	WholeLabel bool
	// Inspects, in place of a Gesture, takes whatever control is there, and keeps its value.
	Inspects bool
}

// Gesture is what the pointer does at a point.
type Gesture string

// The gestures.
const (
	SingleClick Gesture = "click"
	MultiClick  Gesture = "multi-click"
	Pointing    Gesture = "point"
	Wheel       Gesture = "wheel"
	Grab        Gesture = "grab"
	// Drop is the end of a drag, which only a label can name.
	Drop Gesture = "drop"
)

// Naming is how a later run finds a control.
type Naming struct {
	// Locator is zero if none picks the control, or if input by name would do something else than the gesture.
	Locator api.Locator
	// Fragile says why Locator is zero, or why it may pick another control later.
	Fragile string
	// Anchor, unless zero, picks the text that is Locator.In.
	Anchor api.Locator
	// Control is zero if there is none.
	Control Node
	// Under is the identity of the control at the point, also if a gesture there cannot be written by its name.
	Under string
	// OnlyIfToggled says that the point may be on Control's label, which only the click itself can show.
	OnlyIfToggled bool
	// NeedsWindow says that Locator holds only in the control's window, which is not in front.
	NeedsWindow bool
}

// NoControl is the Naming.Fragile of a point that lies on none.
const NoControl = "no control is there"

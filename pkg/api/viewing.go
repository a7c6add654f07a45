package api

import (
	"context"
	"time"
)

// Viewing lets a person watch a VM and take over. A person's first input (a
// Batch with a Viewer) takes control, and other input is then Refused.
type Viewing interface {
	// NextView returns once the screen or the Controller differs from the view
	// whose version is after. A viewer asks for the next view when it has drawn
	// the last, so a slow link drops frames and never lags.
	NextView(ctx context.Context, req ViewRequest) (View, error)
	// Attend blocks until ctx ends, and then gives up any control that viewer
	// has. Control also expires after two minutes with no input, and within
	// seconds if no call of Attend is running.
	Attend(ctx context.Context, viewer ViewerID) error
	// Control asks nothing of the guest.
	Control(ctx context.Context) (Control, error)
	// Inspect reads controls, and sends no input.
	Inspect(ctx context.Context, query InspectQuery) (Inspection, error)
}

// Control says whether a person has taken over.
type Control struct {
	// Controller is as in View.
	Controller ViewerID
	// LastInput is when a person last gave input, by the host's clock. It is zero if none has since the supervisor started.
	LastInput time.Time
}

// ViewerID tells viewers apart. A viewer picks its own.
type ViewerID string

// ViewRequest asks for the next view.
type ViewRequest struct {
	// After is zero in the first request.
	After  uint64
	Fit    Size
	Format Format
	// Patch asks for a PNG of only what differs from the view After, with a pixel for each point.
	// Fit and Format are then ignored.
	Patch bool
}

// View is the screen at one moment, and who has control.
type View struct {
	Version uint64
	// Picture has no data if it is a patch and no pixel has changed. Origin is where a patch goes.
	Picture Picture
	Origin  Point
	// Controller is empty while agents have control.
	Controller ViewerID
}

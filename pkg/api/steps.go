package api

import "time"

// Step is one thing to do on a desktop. Exactly one field is set.
type Step struct {
	Click        *Click
	Move         *Point
	Drag         *Drag
	Scroll       *Scroll
	Type         *Typing
	Keys         []Stroke
	SetClipboard *Clip
	Wait         *Wait
	Screenshot   *Screenshot
}

// Click presses a button at a point, or on the control that Label or Ref names.
type Click struct {
	At    Point
	Label string
	// Role, when given, is the role that the control with Label must have.
	Role      string
	Ref       Ref
	Button    Button
	Count     int
	Modifiers []Key
	// Timeout is how long to wait for Label; zero means the default.
	Timeout time.Duration
}

// Button is a button of the pointer.
type Button string

// The buttons.
const (
	Left   Button = "left"
	Right  Button = "right"
	Middle Button = "middle"
)

// Drag moves the pointer with the left button down.
type Drag struct {
	From, To Point
}

// Scroll turns the wheel, at a point or else where the pointer is.
type Scroll struct {
	Direction Direction
	Notches   int
	At        *Point
}

// Direction is the side of a page that scrolling brings into view.
type Direction string

// The directions.
const (
	ScrollUp    Direction = "up"
	ScrollDown  Direction = "down"
	ScrollLeft  Direction = "left"
	ScrollRight Direction = "right"
)

// Typing is text for the focused control.
type Typing struct {
	Text string
	// Paste sends all of the text through the guest's clipboard.
	Paste bool
	// Secret keeps the text out of traces and errors.
	Secret bool
	// Variable names the environment variable that a secret came from, if one did.
	Variable string
}

// Clip is text for the clipboard.
type Clip struct {
	Text string
}

// Wait waits for one condition.
type Wait struct {
	// Text must appear on the screen, or Gone must leave it.
	Text, Gone string
	// Stable waits until the screen has stopped changing.
	Stable bool
	// Timeout of zero means the default.
	Timeout time.Duration
}

// Screenshot asks for a picture: by default a PNG of the whole screen, with one
// pixel for each point.
type Screenshot struct {
	Region *Rect
	// Native keeps the display's own pixels.
	Native bool
	// Fit, when given, shrinks a larger picture to fit, keeping its shape.
	Fit    Size
	Format Format
	// Settle first gives the screen a moment to stop changing.
	Settle bool
}

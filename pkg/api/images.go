package api

// ExpectedImage is a picture that the screen must match.
type ExpectedImage struct {
	// Path names the caller's file, for messages and traces.
	Path string
	// Region is the part of the screen to compare. Without it that is the frame of the
	// step's control or window, or else all of the screen.
	Region *Rect
	Masks  []Mask

	// Data is the file's content.
	Data []byte `json:"-"`
	// Update asks for Outcome.NewImage if Data is absent or does not match. A trace
	// drops it, so that its replay can fail.
	Update bool `json:"-"`
}

// Mask is what a comparison leaves out: a region X,Y,W,H, or the controls with a label.
type Mask string

// Region gives the mask as a region, unless it is a label.
func (m Mask) Region() (region Rect, isRegion bool) {
	n, isRegion := numbers(string(m), ",", 4)
	if !isRegion {
		return Rect{}, false
	}
	return Rect{X: n[0], Y: n[1], Width: n[2], Height: n[3]}, true
}

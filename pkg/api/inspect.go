package api

// InspectQuery asks for the control at a point, or for those that a locator matches. With
// neither it asks for the control that has the focus.
type InspectQuery struct {
	At      *Point
	Locator Locator
}

// MaxInspected is the most controls in an Inspection.
const MaxInspected = 200

// Inspection answers an InspectQuery.
type Inspection struct {
	// Controls is the first of Count, in reading order.
	Controls []InspectedControl
	Count    int
	// Gap, unless empty, says why a control may be missing.
	Gap string
}

// InspectedControl is a control, and how a script names it. It has no ref.
type InspectedControl struct {
	Element
	// Identity is the same in a later call only if this is the same control.
	Identity string
	// Locator picks this control alone, or is zero. Fragile and Guard are as in Replay.
	Locator Locator
	Fragile string
	Guard   *Step
	// Shortened says that Label or Value is only the start of the control's own.
	Shortened bool
	// HoldsValue says that Value counts even if it is empty, and Checkable that the control has a checked state.
	HoldsValue, Checkable bool
	// Length is how many characters a password field holds, or -1 if the app does not say.
	Length int
}

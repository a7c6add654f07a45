package api

// Replay says how a later run repeats a step.
type Replay struct {
	// Step has no ref and no secret. It is nil if the step cannot be written without its ref.
	Step *Step
	// Fragile, unless empty, says why Step may act on something else in a later run, or why there is none.
	Fragile string `json:",omitzero"`
	// Arrival waits for a title or a text that earlier input had brought onto the screen.
	Arrival *Step `json:",omitzero"`
	// Redrawn says that earlier input replaced the step's control with one that looks the same.
	Redrawn bool `json:",omitzero"`
	// Guard expects the very text that Step's locator has as In, which would also accept a longer one.
	Guard *Step `json:",omitzero"`
	// Control is the InspectedControl.Identity of what lay at the step's point, named or not.
	Control string `json:"-"`
}

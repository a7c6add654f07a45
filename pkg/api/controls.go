package api

import "time"

// Fill replaces a field's text, or sets a slider or a spin box.
type Fill struct {
	Locator
	Value string
	// Secret and Variable are as in Typing.
	Secret   bool
	Variable string
}

// Select picks an option of a combo box or a list, by its whole label.
type Select struct {
	Locator
	Option string
}

// Expect waits until a control exists, and all that is set here is true of it.
type Expect struct {
	Locator
	// Value counts only with HasValue, because it may be empty.
	Value    string
	HasValue bool

	Checked, Unchecked, Enabled, Disabled, Focused bool

	// Count is how many controls must match, and Absent says that none may. Neither
	// goes with another condition.
	Count  int
	Absent bool

	// Image, if it has a path, is the only condition, and needs no control.
	Image ExpectedImage `json:",omitzero"`
}

// AsksState reports whether e has a condition on one control's value or state.
func (e Expect) AsksState() bool {
	return e.HasValue || e.Checked || e.Unchecked || e.Enabled || e.Disabled || e.Focused
}

// Menu picks Items one after another, from the open menu or else the menu bar.
type Menu struct {
	Items []string
	// Window and Timeout are as in Locator. The timeout is for each item.
	Window  string
	Timeout time.Duration
}

// ChooseFile completes the open or save dialog.
type ChooseFile struct {
	// Path is in the guest. A relative one starts at the home folder.
	Path    string
	Timeout time.Duration
}

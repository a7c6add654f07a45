package api

// Ref names a control of an earlier listing, such as "@e7".
type Ref string

// Element is a control, a window, or a line of text found by OCR.
type Element struct {
	Ref   Ref    `json:"ref"`
	Role  string `json:"role"`
	Label string `json:"label"`
	// Value is never a password field's.
	Value  string         `json:"value"`
	States []ElementState `json:"states"`
	Frame  Rect           `json:"frame"`
}

// ElementState is something notable about a control.
type ElementState string

// The states of a control.
const (
	Focused  ElementState = "focused"
	Disabled ElementState = "disabled"
	Checked  ElementState = "checked"
	Selected ElementState = "selected"
	Expanded ElementState = "expanded"
)

// ElementQuery says what to list.
type ElementQuery struct {
	// Match keeps the elements whose role, label or value holds it.
	Match   string
	Windows bool
}

// Source is where a reading of the screen came from.
type Source string

// The sources.
const (
	FromTree Source = "tree"
	FromOCR  Source = "ocr"
)

// Listing is the answer to an ElementQuery.
type Listing struct {
	App      string    `json:"app"`
	Source   Source    `json:"source"`
	Elements []Element `json:"elements"`
	// Cut says that the walk reached its limit of time or count.
	Cut    bool `json:"cut"`
	Screen Size `json:"screen"`
}

// WindowText is the text of the front window.
type WindowText struct {
	Text   string `json:"text"`
	Source Source `json:"source"`
	Cut    bool   `json:"cut"`
}

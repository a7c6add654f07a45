package api

import (
	"fmt"
	"slices"
	"strings"
)

// Ref names a control of an earlier listing, such as "@e7".
type Ref string

// Element is a control, a window, or a line of text found by OCR.
type Element struct {
	Ref   Ref    `json:"ref"`
	Role  Role   `json:"role"`
	Label string `json:"label"`
	// ID is the accessibility identifier, if the app gives one.
	ID string `json:"id,omitzero"`
	// Value is never a password field's.
	Value  string         `json:"value"`
	States []ElementState `json:"states"`
	Frame  Rect           `json:"frame"`
}

// String is the element on one short line, ending with its centre if it is in view:
//
//	@e7 textfield "Name" value="notes.txt" focused 640,212
func (e Element) String() string {
	if e.Is(Offscreen) {
		return e.Summary()
	}
	return e.Summary() + " " + e.Frame.Centre().String()
}

// Summary is String without the centre.
func (e Element) Summary() string {
	const longest = 80
	quote := func(text string) string { return fmt.Sprintf("%q", Shorten(text, longest)) }
	words := []string{string(e.Ref), string(e.Role)}
	if e.Label != "" {
		words = append(words, quote(e.Label))
	}
	if e.Value != "" {
		words = append(words, "value="+quote(e.Value))
	}
	for _, state := range e.States {
		words = append(words, string(state))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// Shorten keeps so many characters of a text, and ends it in … if it had more.
func Shorten(text string, most int) string {
	if start := fmt.Sprintf("%.*s", most, text); start != text {
		return start + "…"
	}
	return text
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
	// Mixed is a check box that is neither checked nor unchecked.
	Mixed ElementState = "mixed"
	// Offscreen is a control that is scrolled out of view. Its frame means nothing.
	Offscreen ElementState = "offscreen"
)

// Is reports whether the element has a state.
func (e Element) Is(state ElementState) bool { return slices.Contains(e.States, state) }

// ElementQuery says what to list.
type ElementQuery struct {
	// Match keeps the elements whose role, label or value holds it.
	Match   string
	Windows bool
	// Window is as in Locator.
	Window string
	// All includes what is scrolled out of view. With Windows, it includes those
	// that are minimized or on another workspace.
	All bool
}

// TextQuery says what to read.
type TextQuery struct {
	// Window is as in Locator.
	Window string
}

// Source says how the screen was read.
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
	// Cut says that the listing is incomplete: it reached the time or size limit.
	Cut    bool `json:"cut"`
	Screen Size `json:"screen"`
}

// WindowText is the text of a window.
type WindowText struct {
	Text   string `json:"text"`
	Source Source `json:"source"`
	Cut    bool   `json:"cut"`
}

package api

import (
	"strconv"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// Locator names a control: by a ref, or else by all of the other fields that are set.
type Locator struct {
	// Label is the control's whole label, and Contains is whole words of it.
	Label, Contains string
	Role            Role
	// ID is the accessibility identifier.
	ID string
	// In is text that the row, item, group, dialog or window around the control shows.
	In string
	// Window is words of the window's title. Empty means the front window. The points
	// of a step that has one count from that window's top left corner.
	Window string
	// Nth picks among several matches in reading order, from 1.
	Nth int
	Ref Ref
	// Timeout is how long to wait for the control; zero means the default.
	Timeout time.Duration
}

// HasName reports whether l describes a control. Unlike a ref, that still finds
// the control in a later run.
func (l Locator) HasName() bool {
	return l.Label != "" || l.Contains != "" || l.Role != "" || l.ID != ""
}

// IsSet reports whether l names a control.
func (l Locator) IsSet() bool { return l.HasName() || l.Ref != "" }

// Flags is what names the control, as a command line gives it.
func (l Locator) Flags() string {
	var words []string
	for _, flag := range [][2]string{
		{"--text", l.Label}, {"--contains", l.Contains}, {"--role", string(l.Role)}, {"--id", l.ID}, {"--in", l.In}, {"--window", l.Window},
	} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	if l.Nth > 0 {
		words = append(words, "--nth", strconv.Itoa(l.Nth))
	}
	return shellescape.QuoteCommand(words)
}

// Candidate is a control that a caller may have meant.
type Candidate struct {
	Element
	// Locator picks this control and no other. It is zero if only the ref does.
	Locator Locator
}

// String is the element's line, followed by the flags that pick it.
func (c Candidate) String() string {
	if flags := c.Locator.Flags(); flags != "" {
		return c.Element.String() + "  " + flags
	}
	return c.Element.String()
}

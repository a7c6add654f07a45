package atspi

import (
	"regexp"
	"time"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
)

// shortcut matches the keys that Chromium puts after the label of its own menu items.
var shortcut = regexp.MustCompile(` (((Ctrl|Alt|Shift|Meta)\+)+(\w+ Arrow|\S+)|F\d\d?)$`)

// correctChromium notes that a new dialog ignores clicks for as long as a double click may last.
func (r *reader) correctChromium(e *element, it *tree.Item) {
	const deafFor = 600 * time.Millisecond
	if !e.inDocument && it.Role == api.RoleButton && e.inDialog {
		it.IgnoresClicksUntil = r.apps[0].firstSaw(e.reference).Add(deafFor)
	}
}

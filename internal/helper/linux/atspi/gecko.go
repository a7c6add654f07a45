package atspi

import (
	"slices"
	"time"

	"tart-remote/internal/helper/tree"
)

// newPageDeafFor is Firefox's dom.input_events.security.minTimeElapsedInMS.
const newPageDeafFor = 100 * time.Millisecond

func (r *reader) correctGecko(e *element, it *tree.Item) {
	// A panel, such as the main menu, is a window of its own.
	it.Popup = it.Popup || r.mayBePanel(e) && slices.ContainsFunc(r.screen.Surfaces, func(popup tree.Surface) bool {
		sized, placed := fits(e.frame, popup)
		return r.ownsPopup(popup) && sized && placed
	})
	if e.kind == roleWebDocument {
		e.ignoresClicksUntil = r.apps[0].firstSaw(e.reference).Add(newPageDeafFor)
	}
	it.IgnoresClicksUntil = e.ignoresClicksUntil
}

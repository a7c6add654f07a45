package desktop

import (
	"image"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// pointerStep has a locator for each end that has one. Other ends are points of their window, or else of the screen.
func (p *replayPlan) pointerStep(given api.Locator) (step api.Step, ok bool) {
	if given.Window != "" && len(steps.Points(p.step)) > 0 {
		p.replay.Fragile = "a point in a window"
	}
	if given.Window != "" || !given.IsSet() && p.start.at == nil {
		return p.step, true
	}
	if given.Ref != "" && !p.start.Locator.HasName() {
		// A point cannot stand for a control that first had to be scrolled into view.
		if control := p.start.Control; p.outcome.At == nil || control.Identity != "" && !image.Point(*p.outcome.At).In(control.Frame.Image()) {
			return p.step, false
		}
		p.start.at = p.outcome.At
	}
	if p.drop.Locator.HasName() && p.drop.Locator.Window != p.start.Locator.Window && p.drop.window != p.start.window {
		p.drop.Locator, p.drop.Fragile = api.Locator{}, "it ends in another window"
	}
	origin := p.placeUnnamedEnds()
	step = steps.WithLocator(p.step, p.start.Locator)
	if !p.start.Locator.HasName() {
		step = steps.WithPoint(step, api.Point(image.Point(*p.start.at).Sub(origin)))
	}
	if p.drop.at != nil {
		if step.Drag.To, step.Drag.ToLabel = (api.Point{}), p.drop.Locator.Label; step.Drag.ToLabel == "" {
			step.Drag.To = api.Point(image.Point(*p.drop.at).Sub(origin))
		}
	}
	return step, true
}

// placeUnnamedEnds gives the step the window from whose corner its points count, if one holds both ends.
func (p *replayPlan) placeUnnamedEnds() (origin image.Point) {
	unnamed := slices.DeleteFunc([]end{p.start, p.drop}, func(e end) bool { return e.at == nil || e.Locator.HasName() })
	if len(unnamed) == 0 {
		return origin
	}
	window := p.window(p.start.window)
	if p.start.at == nil && p.start.window == "" && len(p.windows) > 0 { // the step's own locator is for the front window
		window = p.windows[0]
	}
	holdsDrop := p.step.Drag == nil || p.drop.window == window.Identity || p.drop.at == nil && window.InFrontWindow
	isOutside := func(e end) bool { return !image.Point(*e.at).In(window.Frame.Image()) }
	if title := p.titleOf(window.Identity); title != "" && holdsDrop && !slices.ContainsFunc(unnamed, isOutside) {
		p.start.Locator.Window, p.replay.Fragile = title, "a point in a window, because "+unnamed[0].Fragile
		return window.Frame.Image().Min
	}
	p.replay.Fragile = "a point of the screen, because " + unnamed[0].Fragile
	if p.start.Locator.Window != "" || p.drop.Locator.Window != "" { // a window would make the other end count from its corner
		p.start.Locator, p.start.at, p.drop.Locator = api.Locator{}, p.outcome.At, api.Locator{}
	}
	return origin
}

package tree

import (
	"context"
	"errors"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/locator"
	"tart-remote/pkg/wait"
)

// WindowAt implements desktop.Namer.
func (f Finder) WindowAt(ctx context.Context, at api.Point) (window desktop.Node, err error) {
	screen, err := f.system.Screen(ctx)
	if surface, found := screen.windowAt(at); found {
		window.Identity, window.Label, window.Value = surface.Identity, shorten(surface.Title, MaxLine), shorten(surface.App, MaxLine)
	}
	return window, err
}

// windowAt is at, but gives the window whose popup or tooltip is there.
func (s Screen) windowAt(at api.Point) (Surface, bool) {
	top, found := s.at(at)
	if front, exists := s.window(""); found && exists && (front.owns(top) || top.Kind == Tooltip && top.PID == front.PID) {
		return front, true
	}
	return top, found
}

// NameControl implements desktop.Namer.
func (f Finder) NameControl(ctx context.Context, req desktop.NameRequest) (naming desktop.Naming, err error) {
	screen, err := f.system.Screen(ctx)
	if err != nil {
		return naming, err
	}
	if surface, found := screen.windowAt(req.At); req.Identity == "" && found && surface.Kind != Shell {
		req.Window = surface.Identity
	}
	// The locator must hold in the scope that a later search will have.
	scope := req.Window
	if slices.ContainsFunc(screen.inScope(""), func(s Surface) bool { return s.Identity == req.Window }) {
		scope = ""
	}
	need := Need{OutOfView: true, Frames: true, IDs: true, Identity: req.Identity}
	// The gesture is about to take the pointer there.
	mayHover := req.Gesture == desktop.SingleClick || req.Gesture == desktop.Pointing
	for {
		all, err := openViews(ctx, f.system, screen, scope, need)
		if err != nil {
			all.close()
			return naming, err
		}
		if mayHover && all.some(func(v *view) bool { return v.findPopup(ctx, &req.At) }) {
			all.close()
			mayHover = false
			continue
		}
		n, why := all.controlOf(ctx, req)
		var under string
		if n != nil {
			under = n.Identity
		}
		if why != "" {
			n = nil
		}
		var unsure bool
		if why == desktop.NoControl && req.Gesture == desktop.SingleClick && len(all) > 0 {
			n, unsure = all[0].SwitchBefore(req.At), true
		}
		// A row out of view may hold a look-alike.
		if n != nil && !need.AllRows && all.some(lacksRows) && !locator.OutranksRows([]*locator.Node{n}) {
			all.close()
			need.AllRows = true
			continue
		}
		if naming.Fragile = why; n != nil {
			naming = all.name(n, req)
			naming.OnlyIfToggled = unsure
		}
		all.close()
		naming.NeedsWindow, naming.Under = scope != "", under
		return naming, nil
	}
}

func (all views) name(n *locator.Node, req desktop.NameRequest) (naming desktop.Naming) {
	find := func(l api.Locator) []*locator.Node { return all.find(desktop.Query{Locator: l}) }
	v := all.of(n)
	switch byLabel := (api.Locator{Label: n.Label}); {
	case all.coverage().Cut:
		naming.Fragile = "part of its window could not be read"
	case req.Gesture != desktop.Drop:
		naming = v.RobustLocator(n, find, req.WholeLabel)
	case n.Label != "" && len(n.Label) <= MaxLine && slices.Equal(find(byLabel), []*locator.Node{n}):
		naming.Locator = byLabel
	default:
		naming.Fragile = "no label alone picks " + locator.Describe(n.Role, n.Label)
	}
	if naming.Control, _ = v.export(n); !req.Inspects {
		naming.Control.Value = ""
	}
	return naming
}

// controlOf finds the control of a request, and says why if there is none, or if it is not to be named.
func (all views) controlOf(ctx context.Context, req desktop.NameRequest) (*locator.Node, string) {
	for _, v := range all {
		if n := v.ByIdentity(req.Identity); n != nil {
			return n, ""
		}
		if req.Identity == "" && (req.Window == "" || req.Window == v.surface.Identity) {
			return v.controlAt(ctx, req)
		}
	}
	return nil, desktop.NoControl
}

// controlAt is controlOf for a point.
func (v *view) controlAt(ctx context.Context, req desktop.NameRequest) (*locator.Node, string) {
	hit, _ := v.hitAt(ctx, req.At)
	if top, _ := v.screen.at(req.At); hit == nil || top.Kind == Tooltip {
		return nil, desktop.NoControl
	}
	switch target := v.Owner(hit); {
	case target.Canvas:
		return nil, "the place on a canvas matters"
	case target.ScrollBar:
		return nil, "the place on a scroll bar matters"
	case target.IsWindow(), target.Document, target.Role == "" && target.ID == "":
		return nil, desktop.NoControl
	case req.Inspects:
		return target, ""
	default:
		return target, v.whyNotByName(ctx, target, req.At, req.Gesture)
	}
}

// whyNotByName is empty if a gesture on the target by name would do the same as at a point of it.
func (v *view) whyNotByName(ctx context.Context, target *locator.Node, at api.Point, gesture desktop.Gesture) string {
	what := locator.Describe(target.Role, target.Label)
	action := desktop.Aim
	if gesture == desktop.Pointing || gesture == desktop.Wheel {
		action = desktop.Hover
	}
	a := v.newAiming(target, "")
	lines := a.frames(ctx)
	points := locator.Points(target, lines, a.clip)
	switch blocked := v.obstacleTo(target, action); {
	case blocked != "":
		return what + " " + string(blocked)
	case len(points) == 0, v.hasNoKnownPlace(target), !locator.ActsAlike(target, gesture, at, points[0], lines):
		return "the place within " + what + " matters"
	}
	if blocked, err := a.confirm(ctx, at); err != nil || blocked != "" {
		return what + " could not be confirmed at that point"
	}
	return ""
}

// hitAt is the innermost element at a point, or nil. sure is false if the app did not answer, or could only guess.
func (v *view) hitAt(ctx context.Context, at api.Point) (hit *locator.Node, sure bool) {
	drawn := v.DrawnAt(at)
	if top, _ := v.screen.at(at); drawn == nil || v.surface.owns(top) { // an app may answer for the window that is under its popup
		return drawn, true
	}
	var hits []Hit
	for range unsureRounds {
		if app, prepares := v.app.(HitPreparer); prepares {
			app.PrepareHitTest(ctx, rootOf(drawn), at)
		}
		err := wait.Sleep(ctx, frameTime)
		if err == nil {
			hits, err = v.app.HitTest(ctx, rootOf(drawn), at)
		}
		switch {
		case errors.Is(err, ErrUnsupported):
			return drawn, true
		case err != nil:
			return nil, false
		}
	}
	sure = len(hits) == 0 || !hits[0].Stalled
	for _, hit := range hits {
		if n := v.ByIdentity(hit.Identity); n != nil {
			if locator.DrawnBy(drawn, n) {
				return drawn, sure
			}
			return n, sure
		}
	}
	return nil, false
}

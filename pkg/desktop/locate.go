package desktop

import (
	"context"
	"errors"
	"image"
	"slices"
	"time"

	"tart-remote/pkg/api"
)

const (
	// doubtFor is how long a partial or double match must last to count: the
	// exact one may be about to appear, or the other about to go. A long timeout
	// tells of a slow guest, and then it must last for a tenth of that.
	doubtFor = time.Second
	// movingFor is how long after input a control may still be sliding into place.
	movingFor = time.Second
)

// target is a control to click, and the name that finds it again.
type target struct {
	Node
	from        origin
	label, role string
}

// locate finds a control and the point at which to click it. It returns with the
// input lock held, so that no other caller's input comes before the click.
func (b *batchRun) locate(ctx context.Context, locator api.Locator) (target, api.Point, error) {
	found, err := b.findAndHold(ctx, locator)
	if err != nil {
		return target{}, api.Point{}, err
	}
	screen, err := b.size(ctx, "")
	if err != nil {
		return target{}, api.Point{}, err
	}
	visible := found.Frame.Image().Intersect(image.Rect(0, 0, screen.Width, screen.Height))
	if visible.Empty() {
		return target{}, api.Point{}, api.Errorf(api.Failed, "the %s %q is off the screen", found.Role, found.name()).WithFix("scroll to it, or move its window")
	}
	if found.from == fromOCR && locator.Ref == "" {
		api.Warnf(ctx, "no control of the accessibility tree matches; %q was found by OCR", found.Label)
	} else if locator.Label != "" && bare(found.name()) != bare(locator.Label) {
		api.Warnf(ctx, "nothing is labelled just %q; the one match is %q", locator.Label, found.name())
	}
	return found, rectOf(visible).Centre(), nil
}

// findAndHold searches without holding anyone up, and then takes its turn. If
// another caller's input came in between, it looks once more within that turn.
func (b *batchRun) findAndHold(ctx context.Context, locator api.Locator) (target, error) {
	looks := newPace(locator.Timeout)
	s := search{Desktop: b.Desktop, only: b.batch.Driver, locator: locator, deadline: looks.deadline}
	for {
		before := b.hands.lastInput()
		found, err := s.look(ctx)
		if err == nil && found != nil {
			if err = b.lockInput(ctx); err == nil && b.hands.lastInput() != before {
				found, err = s.look(b.turn.ctx)
			}
		}
		if err != nil {
			return target{}, err
		}
		if found != nil {
			return *found, nil
		}
		b.unlockInput()
		if err := looks.rest(ctx); err != nil {
			return target{}, err
		}
	}
}

// search is a series of looks for what a locator names.
type search struct {
	*Desktop
	only     api.DriverName
	locator  api.Locator
	deadline time.Time

	// last is what every look has found since the time beside it.
	last  sighting
	since time.Time
}

// look returns nil while it is worth looking again.
func (s *search) look(ctx context.Context) (*target, error) {
	if s.locator.Ref != "" {
		return s.lookForRef(ctx)
	}
	began := time.Now()
	first, late := s.since.IsZero(), began.After(s.deadline)
	walk, found, err := s.sight(ctx, late)
	switch {
	case errors.Is(err, ErrNoOCR) && late:
		return nil, errUnreadable(describe(s.locator), s.locator.Timeout, err)
	case errors.Is(err, ErrNoOCR): // a window with a tree may yet appear
	case err != nil:
		return nil, err
	}
	steady := !first && found.same(s.last)
	if !steady {
		s.last, s.since = found, began
	}
	sure := late || steady && began.Sub(s.since) >= max(doubtFor, s.locator.Timeout/10)
	settled := steady || first && began.Sub(s.hands.lastInput().at) > movingFor
	switch {
	case len(found.nodes) > 1 && sure:
		return nil, s.errAmbiguous(s.locator, found)
	case len(found.nodes) != 1 || found.nodes[0].disabled() || walk.covered(found.nodes[0]):
		if late {
			return nil, s.errNotFound(walk, found)
		}
	case sure || found.exact && settled:
		return targetOf(found.nodes[0], found.from, walk), nil
	}
	return nil, nil
}

// sight looks in the tree, and by OCR where the tree tells nothing. Where it
// does, OCR is the last resort, for an exact match in a canvas or another app's
// alert: sooner, it could find the label in a window that is not the awaited one.
func (s *search) sight(ctx context.Context, lastResort bool) (Walk, sighting, error) {
	walk, err := s.walk(ctx, s.only)
	found := walk.sight(s.locator.Label, s.locator.Role)
	if err != nil || len(found.nodes) > 0 || s.locator.Role != "" || walk.telling() && !lastResort {
		return walk, found, err
	}
	lines, err := s.read(ctx, s.only)
	read := sightInLines(lines, s.locator.Label)
	if walk.telling() && !read.exact {
		return walk, found, context.Cause(ctx)
	}
	return walk, read, err
}

func targetOf(node Node, from origin, walk Walk) *target {
	found := &target{Node: node, from: from}
	switch from {
	case fromOCR:
		found.label = node.Label
	case fromWalk:
		found.label, found.role = walk.nameOf(node)
	case fromWindows: // a label is looked for in the front app alone
	}
	return found
}

func (s *search) errNotFound(walk Walk, found sighting) error {
	problem := "nothing matches " + describe(s.locator)
	switch {
	case len(found.nodes) == 1 && found.nodes[0].disabled():
		problem = describe(s.locator) + " is still disabled"
	case len(found.nodes) == 1:
		problem = describe(s.locator) + " is still behind another window"
	case walk.Cut:
		problem += " in the part of the tree that could be read"
	case !walk.telling() && s.locator.Role != "":
		problem += " (the front app has no accessibility tree, and so no roles)"
	}
	return api.Errorf(api.TimedOut, "%s after %s", problem, s.locator.Timeout).
		WithFix("see what is there with `tart-remote elements`, or give a longer --timeout")
}

func (s *search) lookForRef(ctx context.Context) (*target, error) {
	ref := s.locator.Ref
	meant, err := s.refs.lookUp(ref)
	if err != nil {
		return nil, err
	}
	if meant.from == fromOCR {
		return s.lookForReading(ctx, meant)
	}
	walk, err := s.nodes(ctx, s.only, meant.from)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(walk.Nodes, meant.is)
	switch {
	case i < 0 && walk.Cut:
		return nil, api.Errorf(api.Failed, "%s is not in the part of the tree that could be read in time", ref).
			WithFix("try again once the app is less busy")
	case i < 0:
		return nil, errStale(ref, "its "+meant.role+" has gone or changed")
	case walk.covered(walk.Nodes[i]), meant.from == fromWindows && slices.ContainsFunc(walk.Nodes[:i], walk.Nodes[i].under):
		return nil, errStale(ref, "its "+meant.role+" is behind another window")
	case walk.Nodes[i].disabled():
		return nil, api.Errorf(api.Failed, "%s is disabled", ref)
	}
	return targetOf(walk.Nodes[i], meant.from, walk), nil
}

func (s *search) lookForReading(ctx context.Context, meant referent) (*target, error) {
	lines, err := s.read(ctx, s.only)
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		nearby := sightInLines([]Line{line}, meant.name).nodes
		if i := slices.IndexFunc(nearby, meant.is); i >= 0 {
			found := &target{Node: nearby[i], from: fromOCR}
			if all := sightInLines(lines, meant.name).nodes; len(all) == 1 && meant.is(all[0]) {
				found.label = meant.name
			}
			return found, nil
		}
	}
	return nil, errStale(s.locator.Ref, "its text is no longer at its place")
}

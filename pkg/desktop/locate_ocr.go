package desktop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
	"tart-remote/pkg/desktop/ocrtext"
)

// movingFor is how long after input a text may still be sliding into place.
const movingFor = time.Second

// ocrSearch is what one attempt by OCR leaves for the next.
type ocrSearch struct {
	pace ocrPace
	// looked says that there was a reading before, and last is where its one match was.
	looked bool
	last   api.Rect
}

// needsTree reports whether a locator asks for what OCR cannot know.
func needsTree(l api.Locator) bool {
	return l.Role != "" && l.Role != api.RoleText || l.ID != "" || l.In != "" || l.Label+l.Contains == ""
}

func (s *search) lookWithoutTree(ctx context.Context, why noTree) (reading, error) {
	if needsTree(s.query.Locator) {
		return reading{}, api.Errorf(api.Failed, "OCR finds only text, and a role, an id or a row needs the accessibility tree: %w", why.error)
	}
	return s.lookByOCR(ctx, Found{Coverage: Coverage{Unread: []Unread{wholeScreen}}})
}

// lookInUnread goes on where the tree had no match.
func (s *search) lookInUnread(ctx context.Context, found Found, last bool) (reading, error) {
	window, lacksTree := found.unreadWindow()
	switch usable := s.byOCR && !needsTree(s.query.Locator); {
	case !usable && lacksTree:
		return reading{Found: found, unreadable: errNoAppTree(window, s.what)}, nil
	case !usable: // a canvas holds no controls
		return reading{Found: found}, nil
	case !lacksTree && !last && !s.ocr.pace.isDue():
		return reading{Found: found, unreadable: errors.New("a canvas is still to be read")}, nil
	}
	defer s.ocr.pace.begin()()
	return s.lookByOCR(ctx, found)
}

func (s *search) lookByOCR(ctx context.Context, tree Found) (reading, error) {
	locator := s.query.Locator
	mayMove := s.ocr.looked || time.Since(s.inputLock.lastInput().at) < movingFor
	lines, err := s.read(ctx, s.batch.Driver, tree.Unread)
	matches := matchLines(lines, locator)
	switch inexact := errors.Is(err, ErrInexact); {
	case inexact && len(matches) > 0 && locator.Nth == 0 && !s.query.Counts: // a garbled match would change a count or a number
	case inexact, errors.Is(err, ErrNoOCR): // a window with a tree may yet appear
		return reading{Found: tree, unreadable: errCannotRead(s.what, tree.Coverage, err)}, nil
	case err != nil:
		return reading{}, err
	}
	if locator.Nth > 0 {
		matches = matches[min(locator.Nth-1, len(matches)):min(locator.Nth, len(matches))]
	}
	found := reading{Found: tree, from: fromOCR}
	found.Count, found.Matches = len(matches), matches[:min(len(matches), s.query.MostMatches())]
	previous := s.ocr.last
	s.ocr.looked, s.ocr.last = true, api.Rect{}
	switch len(matches) {
	case 0:
		if len(tree.Nearest) > 0 {
			found.from = fromWalk
		} else {
			found.Nearest = nearestLines(lines, cmp.Or(locator.Label, locator.Contains))
		}
		if err := checkReadable(locator.Label + " " + locator.Contains); err != nil {
			found.unreadable = errCannotRead(s.what, tree.Coverage, err)
		}
	case 1:
		s.ocr.last, found.Obstacle = matches[0].Frame, "is moving"
		if !mayMove || isNear(previous.Centre(), matches[0].Frame.Centre()) {
			found.At = new(matches[0].Frame.Centre())
		}
	}
	return found, nil
}

// isNear allows for two readings of one word differing a little.
func isNear(a, b api.Point) bool {
	const slack = 3
	return max(a.X-b.X, b.X-a.X, a.Y-b.Y, b.Y-a.Y) <= slack
}

// matchLines finds a locator's text in lines that OCR has read, in their order.
func matchLines(lines []Line, locator api.Locator) (matches []Node) {
	whole, part := ocrtext.Compile(locator.Label), ocrtext.Compile(locator.Contains)
	for _, line := range lines {
		switch text := line.text(); {
		case locator.Label == "":
			for _, span := range part.Spans(text) {
				matches = append(matches, line.within(span).node())
			}
		case !line.partial && whole.Is(text) && (locator.Contains == "" || part.In(text)):
			matches = append(matches, line.node())
		}
	}
	for i := range matches {
		matches[i].Locator = api.Locator{Label: locator.Label, Contains: locator.Contains, Nth: i + 1}
	}
	return matches
}

func nearestLines(lines []Line, wanted string) (nearest []Node) {
	const most, farthest = 5, 0.6
	distance := func(line Line) float64 { return label.Distance(line.text(), wanted) }
	near := slices.DeleteFunc(slices.Clone(lines), func(line Line) bool { return distance(line) > farthest })
	slices.SortStableFunc(near, func(a, b Line) int { return cmp.Compare(distance(a), distance(b)) })
	for _, line := range near[:min(len(near), most)] {
		node := line.node()
		twins := matchLines(lines, api.Locator{Label: node.Label})
		if i := slices.IndexFunc(twins, func(twin Node) bool { return twin.Frame == node.Frame }); i >= 0 {
			node.Locator = twins[i].Locator
		}
		if len(twins) == 1 {
			node.Locator.Nth = 0
		}
		nearest = append(nearest, node)
	}
	return nearest
}

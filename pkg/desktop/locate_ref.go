package desktop

import (
	"context"
	"image"
	"slices"

	"tart-remote/pkg/api"
)

// lookAtRef finds a control of an earlier listing again. One that has gone is an error at once.
func (s *search) lookAtRef(ctx context.Context) (reading, error) {
	ref := s.query.Locator.Ref
	key, entry, err := s.refs.lookUp(ref)
	switch {
	case err != nil:
		return reading{}, err
	case key.from != fromWalk && !s.byOCR:
		return reading{}, api.Errorf(api.Failed, "%s is a window, or text that OCR found, and this needs a control", ref)
	case key.from == fromWindows:
		return s.lookAtWindowRef(ctx, key)
	}
	if entry.title != "" && s.query.Action != "" {
		if err := s.raiseByIdentity(ctx, entry.window); err != nil {
			return reading{}, err
		}
	}
	if key.from == fromOCR {
		return s.lookAtTextRef(ctx, key, entry)
	}
	found, err := s.find(ctx, Query{Identity: key.identity, Window: entry.window, Action: s.query.Action})
	switch {
	case err != nil || found.Count == 0 && found.Cut:
		return reading{Found: found}, err
	case found.Count == 0 || !key.is(found.Matches[0]):
		return reading{}, gone{errStale(ref, "its "+string(key.role)+" has gone or changed")}
	case len(s.query.Roles) > 0 && !slices.Contains(s.query.Roles, key.role):
		return reading{}, api.Errorf(api.Failed, "%s is a %s, and this needs a %s", ref, key.role, listRoles(s.query.Roles))
	}
	return reading{Found: found}, nil
}

// gone says that the control of a ref no longer exists.
type gone struct{ error }

func (g gone) Unwrap() error { return g.error }

// lookAtWindowRef aims at the middle of a window.
func (s *search) lookAtWindowRef(ctx context.Context, key refKey) (reading, error) {
	windows, err := s.shownWindows(ctx)
	if err != nil {
		return reading{}, err
	}
	i := slices.IndexFunc(windows, key.is)
	if i < 0 {
		return reading{}, gone{errStale(s.query.Locator.Ref, "its window has gone or changed")}
	}
	middle := windows[i].Frame.Centre()
	if s.query.Action != "" && slices.ContainsFunc(windows[:i], func(over Node) bool { return image.Point(middle).In(over.Frame.Image()) }) {
		return reading{}, api.Errorf(api.Failed, "the middle of %s is behind another window", s.query.Locator.Ref).
			WithFix("use `tart-remote window focus %s`", s.query.Locator.Ref)
	}
	return reading{Found: Found{Count: 1, Matches: windows[i : i+1], At: &middle}, from: fromWindows}, nil
}

func (s *search) lookAtTextRef(ctx context.Context, key refKey, entry listed) (reading, error) {
	walk, err := s.walk(ctx, s.batch.Driver, WalkRequest{Window: entry.window})
	if err != nil {
		return reading{}, err
	}
	lines, err := s.read(ctx, s.batch.Driver, walk.Unread)
	if err != nil {
		return reading{}, err
	}
	matches := matchLines(lines, api.Locator{Label: key.name})
	i := slices.IndexFunc(matches, func(n Node) bool { return n.Frame.Image().Overlaps(key.frame.Image()) })
	if i < 0 {
		return reading{}, gone{errStale(s.query.Locator.Ref, "its text has moved or gone")}
	}
	if s.textOfRef = matches[i].Locator; len(matches) == 1 {
		s.textOfRef.Nth = 0
	}
	return reading{Found: Found{Count: 1, Matches: matches[i : i+1], At: new(matches[i].Frame.Centre())}, from: fromOCR}, nil
}

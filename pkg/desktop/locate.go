package desktop

import (
	"context"
	"errors"
	"time"

	"tart-remote/pkg/api"
)

// search is the repeated attempts to find what a locator names.
type search struct {
	*batchRun
	// query.Locator is as the user gave it.
	query Query
	// byOCR lets text that OCR finds stand for a control.
	byOCR bool
	// isDropTarget says that the control is aimed at, and yet no button goes down on it.
	isDropTarget bool
	// what names the control in errors.
	what string

	// window is the one that the locator names, once that is known.
	window Node
	ocr    ocrSearch
}

func (b *batchRun) newSearch(locator api.Locator, action Action, roles ...api.Role) *search {
	return &search{batchRun: b, query: Query{Locator: locator, Action: action, Roles: roles}, what: describe(locator, roles)}
}

// again searches for a control that s has found.
func (s *search) again(node Node, action Action) *search {
	query := Query{Locator: api.Locator{Timeout: s.query.Locator.Timeout}, Identity: node.Identity, Window: node.Window, Action: action}
	return &search{batchRun: s.batchRun, query: query, what: s.what}
}

// target is the one control that a search found.
type target struct {
	Node
	// at is where a click reaches it, if the search had an action.
	at       api.Point
	menuOpen bool
	chosen   bool
}

// aim finds where the pointer reaches a control, or a text where there is no tree.
// It returns with the input lock held, so that no other caller's input comes first.
func (b *batchRun) aim(ctx context.Context, locator api.Locator, action Action) (target, error) {
	s := b.newSearch(locator, action)
	s.byOCR = true
	found, err := s.one(ctx)
	if err == nil && found.Identity == "" && locator.Ref == "" {
		api.Warnf(ctx, "no control of the accessibility tree matches; %q was found by OCR", found.Label)
	}
	return found, err
}

// one waits until exactly one control matches, and the query's action is done.
func (s *search) one(ctx context.Context) (target, error) {
	return s.until(ctx, func(target) error { return nil })
}

// until is one for a control that must also pass a check, which may fail with notYet.
func (s *search) until(ctx context.Context, check func(target) error) (found target, err error) {
	err = s.retry(ctx, s.query.Locator.Timeout, func(last bool) error {
		if found, err = s.attempt(ctx, last); err != nil {
			return err
		}
		return check(found)
	})
	return found, err
}

// readBack is until for a control that has had input. A page may have drawn it
// anew, and then its locator finds it again.
func (s *search) readBack(ctx context.Context, node Node, check func(target) error) (found target, err error) {
	same, anew := s.again(node, ""), *s
	anew.query.Action = ""
	err = s.retry(ctx, s.query.Locator.Timeout, func(bool) error {
		now, err := same.look(ctx, false)
		if err != nil {
			return err
		}
		if found, err = same.only(now); now.Count == 0 && s.query.Locator.Ref == "" && s.query.Locator.Nth == 0 {
			if redrawn, failure := anew.attempt(ctx, false); failure == nil {
				found, err = redrawn, nil
			}
		}
		if err != nil {
			return err
		}
		return check(found)
	})
	return found, err
}

// attempt looks once for exactly one control.
func (s *search) attempt(ctx context.Context, last bool) (target, error) {
	found, err := s.look(ctx, last)
	if err != nil {
		return target{}, err
	}
	return s.only(found)
}

// only takes the one match of a reading, or says why there is none to use.
func (s *search) only(found reading) (target, error) {
	switch {
	case found.Count > 1:
		return target{}, notYet{s.errAmbiguous(found), true}
	case found.Cut && (s.query.Identity == "" || found.Count == 0):
		return target{}, pending(s.errCut())
	case found.Count == 0:
		return target{}, pending(s.errNotFound(found))
	case s.query.Action != "" && found.At == nil:
		return target{}, pending(s.errObstacle(found))
	}
	match := target{Node: found.Matches[0], menuOpen: found.MenuOpen, chosen: found.Chosen}
	if found.At != nil {
		match.at = *found.At
	}
	return match, nil
}

// reading is the result of one look, in the tree or by OCR.
type reading struct {
	Found
	from origin
	// unreadable says why a part of Unread was not searched, if one was not.
	unreadable error
}

// look searches once. With an action it takes the input lock, and keeps it.
func (s *search) look(ctx context.Context, explain bool) (reading, error) {
	if s.query.Action != "" {
		if err := s.lockInput(ctx); err != nil {
			return reading{}, err
		}
		ctx = s.turn.ctx
	}
	found, err := s.lookNow(ctx, explain)
	if err != nil || found.At == nil || found.Chosen || !s.willPress() {
		return found, err
	}
	if waited, err := s.lastPress.awaitNewSeries(ctx, *found.At); !waited || err != nil {
		return found, err
	}
	return s.lookNow(ctx, explain)
}

func (s *search) willPress() bool {
	return (s.query.Action == Aim || s.query.Action == Choose) && !s.isDropTarget
}

func (s *search) lookNow(ctx context.Context, explain bool) (reading, error) {
	if s.query.Locator.Ref != "" {
		return s.lookAtRef(ctx)
	}
	query := s.query
	if title := query.Locator.Window; title != "" {
		var err error
		if s.window, err = s.findWindow(ctx, s.batch.Driver, title); err == nil && query.Action != "" {
			err = s.raise(ctx, s.window)
		}
		if err != nil {
			return reading{}, err
		}
		query.Window = s.window.Identity
	}
	query.Explain = explain
	found, err := s.find(ctx, query)
	if missing, ok := errors.AsType[noTree](err); ok && s.byOCR && query.Window == "" { // OCR would read every window
		return s.lookWithoutTree(ctx, missing)
	}
	if err != nil || found.Count > 0 || found.Cut || len(found.Unread) == 0 {
		return reading{Found: found}, err
	}
	return s.lookInUnread(ctx, found, explain)
}

func (b *batchRun) find(ctx context.Context, query Query) (Found, error) {
	return askTree(ctx, b.Desktop, b.batch.Driver, func(tree Tree) (Found, error) { return tree.Find(ctx, query) })
}

// noTree says that no driver can read the accessibility tree.
type noTree struct{ error }

func (n noTree) Unwrap() error { return n.error }

// askTree fails with noTree, or with notYet if the driver has just broken and may come back.
func askTree[Result any](ctx context.Context, d *Desktop, only api.DriverName, ask func(Tree) (Result, error)) (Result, error) {
	return askDriver(ctx, d, need{ability: api.AbilityTree, only: only, optional: true}, ask)
}

func askDriver[Result any](ctx context.Context, d *Desktop, n need, ask func(Tree) (Result, error)) (result Result, err error) {
	c, err := d.drivers.pick(ctx, n)
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	} else if err != nil {
		return result, noTree{err}
	}
	result, err = ask(c.driver.(Tree))
	switch {
	case err != nil && ctx.Err() != nil:
		return result, context.Cause(ctx)
	case c.demoteIfBroken(ctx, err):
		return result, pending(err)
	}
	return result, err
}

// briefly is how long an app gets to show something that it may not show at all.
const briefly = time.Second

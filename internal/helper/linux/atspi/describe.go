package atspi

import (
	"context"
	"errors"
	"math"
	"strings"
	"sync"

	"github.com/godbus/dbus/v5"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
)

// facts are what nearly every element is asked.
type facts struct {
	states states
	kind   role
	// frame is in the app's own coordinates.
	frame api.Rect
}

func (r *reader) fetchFacts(ctx context.Context, element reference) (f facts) {
	o := r.object(element)
	var group sync.WaitGroup
	group.Go(func() { f.states = optional(call[states](ctx, o, "Accessible.GetState")) })
	group.Go(func() { f.kind = optional(call[role](ctx, o, "Accessible.GetRole")) })
	f.frame = r.extents(ctx, o)
	group.Wait()
	return f
}

// element is what is known of one that is being described.
type element struct {
	object
	facts
	place
	// entry is nil unless the outline answers for it.
	entry *entry
	// listed is its children, if the app was asked for all of them.
	listed []reference
	// unplaced says that the app gave it no size.
	unplaced bool
}

func name(ctx context.Context, o object) string {
	return optional(property[string](ctx, o, "Accessible", "Name"))
}

// Describe implements tree.App.
func (r *reader) Describe(ctx context.Context, id tree.Identity) (it tree.Item, err error) {
	if strings.Contains(id, "#") {
		return r.describePiece(ctx, id)
	}
	ref := r.referenceOf(id)
	e := &element{object: r.object(ref), place: r.placeOf(ref), entry: r.outline.take(ref)}
	fetched := e.entry != nil
	if fetched {
		e.facts = e.entry.facts
	} else if e.states, err = call[states](ctx, e.object, "Accessible.GetState"); err != nil || e.states.has(stateDefunct) {
		if e.listedOnce {
			r.lostCell.Store(true)
		}
		return it, unlessGone(err)
	}
	defer r.noteDescribed(id, e)
	inView := r.isShowing(e)
	if !inView && !r.isScrolledAway(e) {
		return it, ctx.Err()
	}
	if !fetched {
		e.kind = optional(call[role](ctx, e.object, "Accessible.GetRole"))
	}
	if e.kind == roleSeparator || e.kind == roleToolTip || !inView && e.isMenuList() {
		return it, ctx.Err()
	}
	it = r.classify(e)
	if !fetched && r.needsFrame(e, it) {
		e.frame = r.extents(ctx, e.object)
		e.unplaced = !isPlaced(e.frame)
	}
	if e.frame.X == math.MinInt32 { // GTK's value for out of view
		if inView = false; !r.need.OutOfView {
			return tree.Item{}, ctx.Err()
		}
	}
	if !r.correct(ctx, e, &it) {
		return tree.Item{}, ctx.Err()
	}
	r.setPlace(e.place, ref)
	if it.Frame = r.onScreen(e.frame, e.offset); e.topLevel { // toolkits get it wrong, each in its own way
		it.Frame = r.surface.Frame
	}
	if it.Role != "" {
		it.States = e.states.listed(it.Role)
	}
	if !inView {
		it.States = append(it.States, api.Offscreen)
	}
	r.addAttributes(ctx, e, &it)
	r.addLabel(ctx, e, &it)
	r.addValue(ctx, e, &it)
	if r.need.Target {
		r.addTargetTraits(ctx, e, &it)
	}
	r.addChildren(ctx, e, &it)
	r.notePage(ctx, e, it)
	return it, ctx.Err()
}

func (r *reader) needsFrame(e *element, it tree.Item) bool {
	return (r.isShowing(e) || r.need.Frames) && (it.Role != "" || it.Clips || it.ScrollBar || it.Canvas || e.kind == roleSection || r.mayBePanel(e) || !r.toolkit.isBrowser())
}

func (r *reader) mayBePanel(e *element) bool {
	isTopChild := e.parent == roleFrame || e.entry != nil && e.entry.parent != nil && e.entry.parent.parent == nil
	return r.toolkit == gecko && isTopChild && (e.kind == rolePanel || e.kind == roleAlert || e.kind == roleDialog)
}

// correct mends what a toolkit is known to get wrong. It reports whether the element shows.
func (r *reader) correct(ctx context.Context, e *element, it *tree.Item) bool {
	switch r.toolkit {
	case libreOffice:
		return r.correctLibreOffice(e, it)
	case gtk4:
		return r.correctGTK4(ctx, e, it)
	case java:
		r.correctJava(ctx, e)
	case chromium:
		r.correctChromium(e, it)
	case qt:
		if it.Role == api.RoleMenuItem && len(children(ctx, e.object)) > 0 {
			it.Role = api.RoleMenu
		}
	case gecko:
		r.correctGecko(e, it)
	case gtk3, otherToolkit:
	}
	return true
}

// unlessGone drops the error of an element that no longer exists.
func unlessGone(err error) error {
	if failure, ok := errors.AsType[dbus.Error](err); ok && !strings.HasSuffix(failure.Name, ".NoReply") {
		return nil
	}
	return err
}

// inPage is true of an element of a web page.
func (r *reader) inPage(e *element) bool { return e.inDocument && r.toolkit.isBrowser() }

func (r *reader) isShowing(e *element) bool {
	return e.states.any(stateShowing) || r.toolkit == gtk4 && e.states.any(stateVisible)
}

// isScrolledAway tells what scrolling would show from what is hidden. In a page, an
// element that is out of view may hold one that is not.
func (r *reader) isScrolledAway(e *element) bool {
	if r.inPage(e) {
		return e.states.any(stateVisible) && (r.need.OutOfView || e.entry != nil)
	}
	return r.need.OutOfView && e.inScroller && (e.states.any(stateVisible) || e.parent == roleTable)
}

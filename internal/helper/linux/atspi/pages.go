package atspi

import (
	"context"
	"slices"

	"tart-remote/internal/helper/tree"
)

// pages is what a walk has met of a window's web pages.
type pages struct {
	all []page
	// expected is true of a browser's window, and false of its dialogs.
	expected bool
}

type page struct {
	reference
	wasBusy, showed bool
}

func (r *reader) notePage(e *element, it tree.Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case e.topLevel:
		r.pages.expected = r.pages.expected || r.toolkit.isBrowser() && e.kind == roleFrame && r.surface.Kind == tree.AppWindow
	case e.kind == roleWebDocument && !it.Frame.Image().Empty():
		r.pages.all = append(r.pages.all, page{e.reference, e.states.any(stateBusy), r.isShowing(e)})
	}
}

// Loading implements tree.PageLoader. Between two pages a browser's tree has neither, and a
// page that went during the walk has left its elements out.
func (r *reader) Loading(ctx context.Context) bool {
	r.mu.Lock()
	met := r.pages
	r.mu.Unlock()
	if len(met.all) == 0 {
		return met.expected && !r.partial
	}
	return slices.ContainsFunc(met.all, func(p page) bool {
		now := optional(call[states](ctx, r.object(p.reference), "Accessible.GetState"))
		return p.wasBusy || now.any(stateBusy) || p.showed && !now.any(stateShowing)
	})
}

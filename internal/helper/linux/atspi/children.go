package atspi

import (
	"context"
	"slices"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
)

func children(ctx context.Context, o object) []reference {
	return optional(call[[]reference](ctx, o, "Accessible.GetChildren"))
}

func (r *reader) addChildren(ctx context.Context, e *element, it *tree.Item) {
	if !r.mayHaveChildren(e, it) {
		return
	}
	var inside []reference
	switch {
	case e.entry != nil && !e.entry.unexplored:
		for _, child := range e.entry.children {
			inside = append(inside, child.reference)
		}
	case r.isSheet(e):
		it.Children, inside = r.cellsOfSheet(ctx, e, it.Frame)
	case e.states.any(stateManages) || r.toolkit == qt && isTable(e.kind):
		inside, it.SomeRows = r.cells(ctx, e)
	default:
		var err error
		if inside, err = call[[]reference](ctx, e.object, "Accessible.GetChildren"); unlessGone(err) != nil {
			it.Cut = true
		}
		if r.toolkit != java || !isTable(e.kind) { // Swing makes new elements for a list's items each time
			e.listed = append([]reference{}, inside...)
		}
	}
	if r.toolkit == java && e.kind == roleLayeredPane { // it lists the top layer first
		slices.Reverse(inside)
	}
	r.setPlace(place{
		parent: e.kind, parentFrame: it.Frame, offset: e.offset, listedOnce: e.listed == nil, ignoresClicksUntil: e.ignoresClicksUntil,
		inPopover:  e.inPopover,
		inDialog:   e.inDialog || e.kind == roleDialog || e.kind == roleAlert,
		inComboBox: e.inComboBox || e.kind == roleComboBox,
		inDocument: e.inDocument || it.Document,
		inScroller: e.inScroller && !it.Popup || e.isMenuList() || it.Clips && !e.topLevel,
	}, inside...)
	switch {
	case r.isSheet(e):
	case r.toolkit == gecko && e.hasRuns(it.Role) && (!r.partial || e.entry == nil || e.entry.unexplored):
		it.Children = r.interleave(ctx, e, inside)
	default:
		it.Children = r.identities(inside)
	}
	if len(it.Children) > tree.MaxChildren {
		it.Children, it.Cut = it.Children[:tree.MaxChildren], true
	}
}

// hasRuns is true of an element of Firefox whose own text may show.
func (e *element) hasRuns(short api.Role) bool {
	return !e.topLevel && e.kind != roleTable && e.kind != roleTableRow && (short == "" || short.IsPlain() || short == api.RoleLink || short == api.RoleDialog)
}

func (r *reader) identities(elements []reference) (ids []tree.Identity) {
	for _, element := range elements {
		if !element.isNull() && !r.outline.leavesOut(element) {
			ids = append(ids, element.identity())
		}
	}
	return ids
}

func (r *reader) mayHaveChildren(e *element, it *tree.Item) bool {
	switch it.Role {
	case api.RoleMenu: // while it is closed, its items are hidden and not worth a call each
		return e.kind != roleMenu || r.toolkit.isBrowser() || r.toolkit != java && e.states.any(stateSelected, stateExpanded, stateFocused)
	case api.RoleButton, api.RoleCheckBox, api.RoleRadio:
		// A page may put controls inside a control, as on a card.
		holdsMore := r.inPage(e) && e.entry != nil && slices.ContainsFunc(e.entry.children, func(child *entry) bool { return len(child.children) > 0 || r.toolkit == gecko })
		return it.Label == "" || r.toolkit == gtk4 || holdsMore
	case api.RoleTab: // in GTK it holds its page, which shows only while it is selected
		return e.states.any(stateSelected) || r.toolkit.isBrowser()
	case api.RoleComboBox: // Firefox shows a page's options in a menu of its own
		if r.toolkit == qt { // a closed one still says that its list shows
			return e.states.any(stateExpanded, stateEditable)
		}
		return !r.toolkit.isBrowser() || e.states.any(stateExpanded) && (r.toolkit != gecko || !e.inDocument)
	case api.RoleTextArea:
		return !r.toolkit.isBrowser() && e.kind != roleTerminal
	case api.RoleSpinButton: // Swing gives the focus to a field inside it
		return r.toolkit == java
	case api.RolePassword, api.RoleTextField, api.RoleImage, api.RoleSlider, api.RoleProgress:
		return false
	}
	return !it.ScrollBar
}

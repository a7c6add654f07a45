package tree

import (
	"cmp"
	"context"
	"image"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/locator"
	"tart-remote/pkg/wait"
)

// view is one reading of one surface.
type view struct {
	reading
	system  System
	screen  Screen
	surface Surface
	app     App
	roots   Roots
}

// openView reads a surface. The caller closes the view's app.
func openView(ctx context.Context, system System, screen Screen, surface Surface, need Need) (*view, error) {
	app, err := system.OpenTree(ctx, screen, surface, need)
	if err != nil {
		return nil, err
	}
	v := &view{system: system, screen: screen, surface: surface, app: app}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	v.roots, err = app.Roots(ctx)
	v.reading = walk(ctx, app, v.roots, screen.Size, need)
	v.cut = v.cut || err != nil
	if popup, open := screen.topPopup(surface); open {
		v.TopPopup = popup.Frame
	}
	return v, nil
}

func (v *view) isLoading(ctx context.Context) bool {
	loader, showsPages := v.app.(PageLoader)
	return showsPages && loader.Loading(ctx)
}

func (v *view) hasChanged(ctx context.Context, words string) bool {
	detector, detects := v.app.(ChangeDetector)
	return detects && detector.Changed(ctx, words)
}

// addCoverage notes what the view lacks.
func (v *view) addCoverage(coverage *desktop.Coverage) {
	coverage.Cut = coverage.Cut || v.cut
	add := func(frame api.Rect, canvas bool) {
		unread := desktop.Unread{Frame: frame, Covers: v.screen.covers(v.surface), Canvas: canvas, Fix: v.roots.Fix}
		unread.App, unread.Title = shorten(v.surface.App, MaxLine), shorten(v.surface.Title, MaxLine)
		coverage.Unread = append(coverage.Unread, unread)
	}
	if !v.roots.Partial && !v.HasContent() {
		// A busy app may well have a tree, which OCR must not overrule.
		if !v.cut && v.surface.Kind != Shell {
			add(v.frameWithPopups(), false)
		}
		return
	}
	for _, popup := range v.unreadPopups() {
		add(popup.Frame, true)
	}
	for _, frame := range v.roots.Missing {
		add(frame, false)
	}
	canvases := v.Canvases()
	for _, frame := range canvases[:min(len(canvases), desktop.MaxMatches)] {
		add(frame, true)
	}
}

// unreadPopups lists the window's open menus and lists of which the tree has nothing.
func (v *view) unreadPopups() []Surface {
	return slices.DeleteFunc(slices.Clone(v.screen.Surfaces), func(popup Surface) bool {
		return v.roots.Partial || !v.surface.Front || !v.surface.owns(popup) || slices.ContainsFunc(v.Nodes, func(n *locator.Node) bool {
			return n.Layer > 0 && n.Role != "" && isOn(n, popup)
		})
	})
}

// isOn reports whether a node starts on a surface. An item may be wider than its list.
func isOn(n *locator.Node, surface Surface) bool {
	return !n.Visible.Empty() && image.Pt(n.Visible.Min.X, api.RectOf(n.Visible).Centre().Y).In(surface.Frame.Image().Inset(-2))
}

// findPopup moves the pointer over an open menu that the tree lacks, and reports whether that helped.
// With a point, it looks only for the menu that is there, and moves only to that point.
func (v *view) findPopup(ctx context.Context, at *api.Point) bool {
	finder, finds := v.app.(PopupFinder)
	pointer, points := v.system.(desktop.Pointer)
	unread := slices.DeleteFunc(v.unreadPopups(), func(popup Surface) bool { return at != nil && !image.Point(*at).In(popup.Frame.Image()) })
	if !finds || !points || len(unread) == 0 || !unread[0].TakesAllClicks {
		return false
	}
	const step = 11 // less than an item's height
	frame, y := unread[0].Frame, 0
	return finder.FindPopup(ctx, unread[0], func(ctx context.Context) error {
		y = (y + step) % max(frame.Height, 1)
		return cmp.Or(pointer.Move(ctx, *cmp.Or(at, &api.Point{X: frame.Centre().X, Y: frame.Y + y})), wait.Sleep(ctx, frameTime))
	})
}

func (v *view) frameWithPopups() api.Rect {
	area := v.surface.Frame.Image()
	for _, other := range v.screen.above(v.surface) {
		if v.surface.owns(other) {
			area = area.Union(other.Frame.Image())
		}
	}
	return api.RectOf(area)
}

// export makes a node ready for the host, and reports whether its text had to be cut.
func (v *view) export(n *locator.Node) (node desktop.Node, cut bool) {
	node = desktop.Node{Element: n.Element, Identity: n.Identity, Window: v.surface.Identity, Length: n.Length, Checkable: n.Checkable}
	node.InFrontWindow = !n.InMenuBar || n.Layer > 0
	if node.Role == "" { // it was asked for by its identifier
		node.Role, node.Label = api.RoleText, n.Text()
	}
	if n.IsDisabled() && !n.Is(api.Disabled) {
		node.States = append(slices.Clone(node.States), api.Disabled)
	}
	limit := MaxLine
	if node.Role == api.RoleTextArea {
		limit = MaxText
	}
	name, value := node.Label, node.Value
	node.Label, node.Value, node.ID = shorten(name, MaxLine), shorten(value, limit), shorten(node.ID, MaxLine)
	node.Frame = api.RectOf(n.Visible)
	node.Shortened = node.Label != name || node.Value != value
	return node, node.Shortened
}

// placeGroup finds what shows of a group that was asked for by its identifier. A reading
// skips the frames of a page's groups.
func (v *view) placeGroup(ctx context.Context, n *locator.Node) {
	if n.Role != "" || !n.Frame.Image().Empty() || n.Is(api.Offscreen) {
		return
	}
	if frame, err := v.app.Frame(ctx, n.Identity); err == nil {
		n.Visible = frame.Image().Intersect(v.clipByAncestors(n, func(up *locator.Node) api.Rect { return up.Frame }))
	}
}

// shorten keeps the first characters of a text.
func shorten(text string, characters int) string {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i]
		}
	}
	return text
}

// views is the readings of all the surfaces in a locator's scope.
type views []*view

func openViews(ctx context.Context, system System, screen Screen, window string, need Need) (opened views, err error) {
	for _, surface := range screen.inScope(window) {
		v, err := openView(ctx, system, screen, surface, need)
		if err != nil {
			opened.close()
			return nil, err
		}
		opened = append(opened, v)
	}
	return opened, context.Cause(ctx)
}

func (all views) close() {
	for _, v := range all {
		v.app.Close()
	}
}

func (all views) coverage() (coverage desktop.Coverage) {
	for _, v := range all {
		v.addCoverage(&coverage)
	}
	return coverage
}

func (all views) some(passes func(*view) bool) bool { return slices.ContainsFunc(all, passes) }

// find lists a query's matches in every view.
func (all views) find(query desktop.Query) (nodes []*locator.Node) {
	for _, v := range all {
		nodes = append(nodes, v.Find(query)...)
	}
	return nodes
}

// of is the view that a node is from.
func (all views) of(n *locator.Node) *view {
	return all[slices.IndexFunc(all, func(v *view) bool { return slices.Contains(v.Nodes, n) })]
}

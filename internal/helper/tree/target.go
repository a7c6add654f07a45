package tree

import (
	"context"
	"image"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/locator"
	"tart-remote/pkg/lazy"
)

// TargetOf implements desktop.Namer.
func (f Finder) TargetOf(ctx context.Context, req desktop.TargetRequest) (target desktop.TargetReading, err error) {
	screen, err := f.system.Screen(ctx)
	if err != nil {
		return target, err
	}
	screen.Surfaces = slices.DeleteFunc(screen.Surfaces, func(s Surface) bool { return s.Kind == Tooltip })
	surface, found := screen.keyWindow()
	if req.At != nil {
		surface, found = screen.windowAt(*req.At)
	}
	if !found {
		return target, nil
	}
	v, err := openView(ctx, f.system, screen, surface, Need{OutOfView: req.Whole, Frames: req.Whole, Target: true, Mnemonics: req.Mnemonics})
	if err != nil {
		return target, err
	}
	defer v.app.Close()
	if req.At != nil {
		hit, sure := v.hitAt(ctx, *req.At)
		target.Target, target.Unsure, target.Unread = v.ClickTarget(hit, *req.At), !sure, v.unreadAt(*req.At)
	} else {
		target.Target, target.Unread = v.KeyTarget(), v.unreadWindow()
		target.Unsure = v.focusMayBeOld(ctx)
		if focus := v.Caret(); focus != nil {
			target.Identity = focus.Identity
		}
		// A terminal's own dialogs and search field are judged as any app's.
		target.Terminal = target.Terminal || IsTerminal(surface.App) && (target.Unread != nil || target.Control.Role == api.RoleTextArea)
	}
	target.ShowsPage = slices.ContainsFunc(v.Nodes, func(n *locator.Node) bool { return n.Document })
	target.Unsure = target.Unsure || v.cut || target.Control.Role == "" && v.isLoading(ctx)
	target.App, target.Window = shorten(surface.App, MaxLine), shorten(surface.Title, MaxLine)
	if surface.Kind == AppWindow { // a menu is a new surface each time
		target.WindowID = surface.Identity
	}
	return target, nil
}

var terminals = lazy.Regexp(`(?i)^term|term(inal|inator|[^a-z]|$)|konsole|rxvt|kitty|alacritty|tilix|ghostty|ptyxis|kgx|^st(-|$)`)

// IsTerminal goes by an app's name.
func IsTerminal(app string) bool { return terminals().MatchString(app) }

// focusMayBeOld is true while a page's script runs, as keys that move the focus may still wait for it.
func (v *view) focusMayBeOld(ctx context.Context) bool {
	focus := v.Focus()
	if focus == nil || !focus.Document && !focus.InDocument() {
		return false
	}
	hits, _ := v.app.HitTest(ctx, rootOf(focus), v.surface.Frame.Centre()) // only its wait for the page matters
	now, err := v.app.Describe(ctx, focus.Identity)
	return err != nil || len(hits) > 0 && hits[0].Stalled || focus.HasFocus && !now.HasFocus
}

// keyWindow is the surface that takes keys: another app's open menu, or else the front window.
func (s Screen) keyWindow() (Surface, bool) {
	front, found := s.window("")
	if i := slices.IndexFunc(s.Surfaces, func(other Surface) bool { return other.TakesAllClicks }); i >= 0 && !front.owns(s.Surfaces[i]) {
		return s.Surfaces[i], true
	}
	return front, found
}

func (v *view) unread(passes func(desktop.Unread) bool) *desktop.Unread {
	areas := views{v}.coverage().Unread
	if i := slices.IndexFunc(areas, passes); i >= 0 {
		return &areas[i]
	}
	return nil
}

func (v *view) unreadAt(at api.Point) *desktop.Unread {
	return v.unread(func(area desktop.Unread) bool { return image.Point(at).In(area.Frame.Image()) })
}

func (v *view) unreadWindow() *desktop.Unread {
	return v.unread(func(area desktop.Unread) bool { return !area.Canvas })
}

package mac

import (
	"context"
	"slices"
	"strconv"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// withAX runs one job of a walk, whose caller holds d.walking.
func (d *Desktop) withAX(job func(ax)) {
	d.main(func(c *bindings) { job(ax{c, &d.elements}) })
}

// Walk implements desktop.Tree.
func (d *Desktop) Walk(caller context.Context) (desktop.Walk, error) {
	ctx, cancel := context.WithTimeout(caller, tree.Timeout)
	defer cancel()
	d.walking.Lock()
	defer d.walking.Unlock()
	source := tree.Source[element]{Width: 1}
	var code axError
	d.withAX(func(a ax) {
		if a.held.count > maxElements {
			a.held.drop(a.bindings)
		}
		screen := a.CGDisplayBounds(a.CGMainDisplayID()).rounded()
		source.Screen = api.Size{Width: screen.Width, Height: screen.Height}
		if app := a.frontApp(); app.ref != 0 {
			if source.Roots, code = a.roots(app); code.fatal() == nil {
				source.App = attribute(a, app, "AXTitle", a.line)
			}
		}
	})
	if code == axDisabled {
		return desktop.Walk{}, code.fatal()
	}
	source.Describe = func(_ context.Context, e element) (it item, err error) {
		if d.withAX(func(a ax) { it, err = a.describe(e) }); err != nil {
			cancel() // every other element would keep input waiting as long
		}
		return it, err
	}
	walk := tree.Walk(ctx, source)
	walk.Cut = walk.Cut || code == axCannotComplete
	return walk, context.Cause(caller)
}

// frontApp asks AX, which has no answer for some apps, and then the window list.
// NSWorkspace is of no use, as it never refreshes without a run loop.
func (a ax) frontApp() element {
	if app := attribute(a, a.system(), "AXFocusedApplication", a.element); app.ref != 0 {
		return app
	}
	if windows := a.appWindows(); len(windows) > 0 {
		return a.application(windows[0].pid)
	}
	return element{}
}

// roots lists an app's menu bar and open menus, its front window, and then its
// other windows unless the front one blocks them.
func (a ax) roots(app element) ([]tree.Root[element], axError) {
	children, code := a.children(app, "AXChildren")
	if len(children) == 0 {
		return nil, code
	}
	var menus, windows []tree.Root[element]
	focused := attribute(a, app, "AXFocusedWindow", a.element)
	for _, child := range children {
		switch role := attribute(a, child, "AXRole", a.line); {
		case role == "AXMenuBar" || role == "AXMenu":
			menus = append(menus, tree.Root[element]{Handle: child, Front: true, Above: true})
		case attribute(a, child, "AXMinimized", a.boolean):
		case child == focused:
			windows = slices.Insert(windows, 0, tree.Root[element]{Handle: child})
		default:
			windows = append(windows, tree.Root[element]{Handle: child})
		}
	}
	if len(windows) > 0 {
		if windows[0].Front = true; attribute(a, windows[0].Handle, "AXModal", a.boolean) {
			windows = windows[:1]
		}
	}
	return append(menus, windows...), 0
}

// window is an entry of the window server's list.
type window struct {
	number, layer, pid int
	app, title         string
	frame              api.Rect
}

// The options of CGWindowListCopyWindowInfo.
const (
	allWindows     = 0
	onScreen       = 1 << 0 // from front to back
	withoutDesktop = 1 << 4
)

func (c *bindings) windows(option uint32) []window {
	array := c.CGWindowListCopyWindowInfo(option, 0)
	defer c.release(array)
	var windows []window
	for _, info := range c.list(array) {
		get := func(key ref) ref { return c.CFDictionaryGetValue(info, key) }
		w := window{number: c.integer(get(c.WindowNumber)), layer: c.integer(get(c.WindowLayer)), pid: c.integer(get(c.WindowOwnerPID))}
		w.app, w.title = c.text(get(c.WindowOwnerName), tree.MaxLine), c.text(get(c.WindowName), tree.MaxLine)
		var bounds cgRect
		if dictionary := get(c.WindowBounds); dictionary != 0 && c.CGRectMakeWithDictionaryRepresentation(dictionary, &bounds) {
			w.frame = bounds.rounded()
		}
		windows = append(windows, w)
	}
	return windows
}

// appWindows keeps the normal, floating and modal levels, and leaves out the
// Dock, the menu bar and the rest above them.
func (c *bindings) appWindows() []window {
	const modalPanelLevel = 8
	return slices.DeleteFunc(c.windows(onScreen|withoutDesktop), func(w window) bool {
		return w.layer < 0 || w.layer > modalPanelLevel || w.frame.Image().Empty()
	})
}

// Windows implements desktop.Tree.
func (d *Desktop) Windows(context.Context) (desktop.Walk, error) {
	var found []window
	d.main(func(c *bindings) { found = c.appWindows() })
	windows := make([]tree.TopLevel, len(found))
	for i, w := range found {
		windows[i] = tree.TopLevel{Identity: "window:" + strconv.Itoa(w.number), App: w.app, Title: w.title, Frame: w.frame}
	}
	return tree.Windows(windows), nil
}

// proveTree reads the Finder's menu bar, which every desktop has.
func (d *Desktop) proveTree() error {
	d.walking.Lock()
	defer d.walking.Unlock()
	var menus []element
	d.withAX(func(a ax) {
		a.system()
		windows := a.windows(allWindows)
		if i := slices.IndexFunc(windows, func(w window) bool { return w.app == "Finder" }); i >= 0 {
			if bar := attribute(a, a.application(windows[i].pid), "AXMenuBar", a.element); bar.ref != 0 {
				menus, _ = a.children(bar, "AXChildren")
			}
		}
	})
	if len(menus) == 0 {
		return api.Errorf(api.Failed, "cannot read the Finder's menu bar").WithFix(grantFix)
	}
	return nil
}

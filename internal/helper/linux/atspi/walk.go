package atspi

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// Front is the front window, as the X server knows it.
type Front struct {
	App, Title string
	PID        int
	Frame      api.Rect
}

// concurrency is how many elements are asked about at once, so that the app always
// has another call waiting.
const concurrency = 16

// Walk reads the app of the front window. One with no tree has no nodes.
func (b *Bus) Walk(caller context.Context, front Front, screen api.Size) (desktop.Walk, error) {
	ctx, cancel := context.WithTimeout(caller, tree.Timeout)
	defer cancel()
	bus, apps, err := b.apps(ctx)
	if err != nil {
		return desktop.Walk{}, err
	}
	app, found := findApp(ctx, bus, apps, front)
	if !found || isGTK4(ctx, object{bus, app}) {
		return desktop.Walk{App: front.App}, nil
	}
	r := &reader{bus: bus, scale: 1, windows: map[reference]bool{}}
	roots := r.roots(ctx, app, front)
	walk := tree.Walk(ctx, tree.Source[reference]{App: front.App, Screen: screen, Roots: roots, Describe: r.describe, Width: concurrency})
	walk.Cut = walk.Cut || ctx.Err() != nil
	return walk, context.Cause(caller)
}

// findApp goes by process, which the bus can tell without asking apps that may
// hang. A sandboxed app talks through a proxy, and is found by its window's title.
func findApp(ctx context.Context, bus *dbus.Conn, apps []reference, front Front) (reference, bool) {
	var proxied []reference
	for _, app := range slices.Backward(apps) {
		var pid uint32
		if bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, app.App).Store(&pid) != nil {
			continue
		}
		if int(pid) == front.PID {
			return app, true
		}
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); front.PID == 0 || string(name) == "xdg-dbus-proxy\n" {
			proxied = append(proxied, app)
		}
	}
	for _, app := range proxied {
		if hasActiveWindow(ctx, object{bus, app}, front.Title) {
			return app, true
		}
	}
	return reference{}, false
}

func hasActiveWindow(ctx context.Context, app object, title string) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return slices.ContainsFunc(optional(call[[]reference](ctx, app, "Accessible.GetChildren")), func(child reference) bool {
		window := object{app.conn, child}
		return optional(call[states](ctx, window, "Accessible.GetState")).any(stateActive) && name(ctx, window) == title
	})
}

// isGTK4 spots a tree that is worse than OCR: it has no screen coordinates, and
// gives an entry that hides its text the role of any other.
func isGTK4(ctx context.Context, app object) bool {
	return strings.HasPrefix(optional(property[string](ctx, app, "Application", "Version")), "4.") &&
		strings.EqualFold(optional(property[string](ctx, app, "Application", "ToolkitName")), "GTK")
}

// window is a top-level element that is visible.
type window struct {
	reference
	states      states
	concurrency int
	// score is how well it matches the front window.
	score int
}

// roots lists an app's open menus, its front window, and then its other windows
// unless the front one blocks them.
func (r *reader) roots(ctx context.Context, app reference, front Front) []tree.Root[reference] {
	var menus []tree.Root[reference]
	var windows []window
	for _, child := range optional(call[[]reference](ctx, r.object(app), "Accessible.GetChildren")) {
		o := r.object(child)
		w := window{reference: child, states: optional(call[states](ctx, o, "Accessible.GetState"))}
		if !w.states.any(stateShowing) || w.states.any(stateIconified) {
			continue
		}
		kind := optional(call[role](ctx, o, "Accessible.GetRole"))
		titled := name(ctx, o) == front.Title
		if !titled && (kind == roleWindow || kind == rolePopupMenu || kind == roleMenu) {
			menus = append(menus, tree.Root[reference]{Handle: child, Front: true, Above: true})
			continue
		}
		// An app learns of the focus after X does, so its own state counts less than the title.
		frame := extents(ctx, o)
		w.concurrency = frame.Width
		for _, alike := range []bool{titled, w.states.any(stateActive), frame.Image().Overlaps(front.Frame.Image())} {
			if w.score *= 2; alike {
				w.score++
			}
		}
		windows, r.windows[child] = append(windows, w), true
	}
	slices.SortStableFunc(windows, func(a, b window) int { return b.score - a.score })
	if len(windows) > 0 && windows[0].concurrency > 0 {
		// On a dense screen GTK counts in points, where X counts in pixels.
		r.scale = max(1, int(math.Round(float64(front.Frame.Width)/float64(windows[0].concurrency))))
	}
	var roots []tree.Root[reference]
	for i, w := range windows {
		if roots = append(roots, tree.Root[reference]{Handle: w.reference, Front: i == 0}); i == 0 && w.states.any(stateModal) {
			break
		}
	}
	// A menu that also hangs in its menu bar is best listed there.
	return append(roots, menus...)
}

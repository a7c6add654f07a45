package atspi

import (
	"context"
	"image"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"tart-remote/internal/helper/linux/x11"
	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// concurrency is how many elements are asked about at once, so that the app always
// has another call waiting.
const concurrency = 32

// reader is one reading of a window's tree. Calls are slow in an emulated guest, so
// it asks only what an element's role calls for.
//
// It never asks for the app's own socket or its cache. Either makes GTK report
// every key and change from then on, which makes typing four times as slow.
type reader struct {
	bus     *dbus.Conn
	owner   *Bus
	apps    []*app
	screen  tree.Screen
	surface tree.Surface
	need    tree.Need
	desktop Desktop

	// Roots fills in these.
	roots   []tree.Root
	toolkit toolkit
	scale   int
	outline outline
	partial bool

	// lostCell says that one had gone by the time that it was described.
	lostCell atomic.Bool

	mu sync.Mutex
	// places has what each element inherits, as noted by its parent.
	places map[reference]place
	// pieces has the runs of text that are yet to be described.
	pieces map[tree.Identity]piece
	// sheetCells are named by their place, as a sheet makes a new element each time.
	sheetCells map[tree.Identity]reference
	pages      pages
	described  []*element
}

// place is what an element inherits from those around it.
type place struct {
	parent      role
	parentFrame api.Rect
	topLevel    bool
	inDocument  bool
	inScroller  bool
	inPopover   bool
	inDialog    bool
	inComboBox  bool
	// listedOnce says that its parent will not be asked for its children again, as a table is not.
	listedOnce bool
	// offset turns the element's coordinates into the screen's.
	offset image.Point
	// ignoresClicksUntil is that of its page.
	ignoresClicksUntil time.Time
}

// Desktop is what a reading needs of the window system.
type Desktop struct {
	Idle     *x11.IdleWaiter
	Keyboard desktop.Keyboard
}

// OpenTree reads the tree of a surface.
func (b *Bus) OpenTree(ctx context.Context, screen tree.Screen, surface tree.Surface, need tree.Need, on Desktop) (tree.App, error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	conn, roots, err := b.apps(ctx)
	if err != nil {
		return nil, err
	}
	return &reader{
		bus: conn, owner: b, apps: b.appsOf(ctx, conn, roots, surface), screen: screen, surface: surface, need: need, desktop: on,
		scale: 1, places: map[reference]place{}, pieces: map[tree.Identity]piece{}, sheetCells: map[tree.Identity]reference{},
	}, nil
}

func (r *reader) object(element reference) object { return object{r.bus, element} }

// referenceOf undoes identity, and drops the range of a piece of text.
func (r *reader) referenceOf(id tree.Identity) reference {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cell, ok := r.sheetCells[id]; ok {
		return cell
	}
	id, _, _ = strings.Cut(id, "#")
	i := max(0, strings.IndexByte(id, '/'))
	return reference{id[:i], dbus.ObjectPath(id[i:])}
}

func (r *reader) placeOf(element reference) place {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.places[element]
}

func (r *reader) setPlace(at place, elements ...reference) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, element := range elements {
		r.places[element] = at
	}
}

// Settle implements tree.App.
func (r *reader) Settle(ctx context.Context) error {
	_, err := r.desktop.Idle.Wait(ctx)
	return err
}

// Close implements tree.App.
func (r *reader) Close() { r.desktop.Idle.Close() }

// topLevel is a child of an app that shows.
type topLevel struct {
	reference
	facts
	title string
}

// Roots implements tree.App: the element of the window, and then those of its popups.
func (r *reader) Roots(ctx context.Context) (tree.Roots, error) {
	roots := tree.Roots{Width: concurrency}
	for _, a := range r.apps {
		r.toolkit = a.identify(ctx, r.bus)
		if r.toolkit.isBrowser() {
			r.prime(ctx, a)
		}
		if roots.All = r.rootsOf(r.topLevels(ctx, a)); len(roots.All) > 0 {
			break
		}
	}
	if len(r.apps) == 0 {
		roots.Fix = fixFor(r.surface)
	}
	if r.toolkit.isBrowser() && len(roots.All) > 0 {
		roots.Width = 8 // little is left to ask
		if roots.Partial = r.need.Partial && r.readNamed(ctx, roots.All); !roots.Partial {
			r.readOutline(ctx, roots.All)
		}
	}
	r.roots = roots.All
	return roots, ctx.Err()
}

func (r *reader) topLevels(ctx context.Context, a *app) []topLevel {
	all := append(children(ctx, r.object(a.root)), a.knownPopups()...)
	found := make([]topLevel, len(all))
	inParallel(all, func(i int, child reference) {
		found[i] = topLevel{reference: child, facts: r.fetchFacts(ctx, child), title: name(ctx, r.object(child))}
	})
	return slices.DeleteFunc(found, func(w topLevel) bool {
		return !w.states.any(stateShowing) && (r.toolkit != gtk4 || !w.states.any(stateVisible)) || w.states.any(stateIconified)
	})
}

// rootsOf pairs an app's top-level elements with the windows that X shows. One with no
// partner, such as the GTK file dialog that Chromium opens, has no tree.
func (r *reader) rootsOf(windows []topLevel) (roots []tree.Root) {
	if i := r.bestFor(r.surface, windows); i >= 0 {
		main := windows[i]
		if main.frame.Width > 0 { // on a dense screen GTK counts in points, where X counts in pixels
			r.scale = max(1, int(math.Round(float64(r.surface.Frame.Width)/float64(main.frame.Width))))
		}
		r.setPlace(place{topLevel: true, offset: r.offsetOf(main, r.surface)}, main.reference)
		roots = append(roots, tree.Root{Identity: main.identity(), Above: r.surface.Kind == tree.Popup})
		windows = slices.Delete(windows, i, i+1)
	}
	// A menu that also hangs in its menu bar is best listed there, so these come last.
	for _, popup := range slices.Backward(r.screen.Surfaces) {
		if !r.ownsPopup(popup) || popup.Identity == r.surface.Identity || len(roots) == 0 {
			continue
		}
		if i := r.bestFor(popup, windows); i >= 0 {
			r.setPlace(place{offset: r.offsetOf(windows[i], popup)}, windows[i].reference)
			roots = append(roots, tree.Root{Identity: windows[i].identity(), Above: true})
			windows = slices.Delete(windows, i, i+1)
		}
	}
	return roots
}

func (r *reader) ownsPopup(surface tree.Surface) bool {
	return surface.Kind == tree.Popup && surface.PID == r.surface.PID
}

// bestFor is the index of the element that is a surface, or -1. An app learns of
// the focus after X does, so its own state counts least.
func (r *reader) bestFor(surface tree.Surface, windows []topLevel) int {
	best, bestScore := -1, 0
	for i, w := range windows {
		titled := w.title == surface.Title && (w.title != "" || surface.Kind == tree.AppWindow)
		sized, placed := fits(w.frame, surface)
		if !sized && (!titled || surface.Kind == tree.Popup) {
			continue
		}
		score := 1
		for _, alike := range []bool{sized && placed, titled, sized, w.states.any(stateActive) == surface.Front} {
			if score *= 2; alike {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// fits compares an element's frame with a surface's. Toolkits differ on whether a
// window includes its border and its shadow, and on their unit.
func fits(frame api.Rect, surface tree.Surface) (sized, placed bool) {
	const shadow = 64
	near := func(value, inner, outer int) bool {
		return min(inner, outer)-shadow <= value && value <= max(inner, outer)+shadow
	}
	for scale := 1; scale <= 3; scale++ {
		if near(scale*frame.Width, surface.Frame.Width, surface.Outer.Width) && near(scale*frame.Height, surface.Frame.Height, surface.Outer.Height) {
			centre, want := frame.Centre(), surface.Outer.Centre()
			return true, max(scale*centre.X-want.X, want.X-scale*centre.X, scale*centre.Y-want.Y, want.Y-scale*centre.Y) <= shadow/4
		}
	}
	return false, false
}

// offsetOf places GTK 4's coordinates, which start at its window's corner.
func (r *reader) offsetOf(w topLevel, surface tree.Surface) image.Point {
	if r.toolkit != gtk4 {
		return image.Point{}
	}
	return surface.Frame.Image().Min.Sub(w.frame.Image().Min.Mul(r.scale))
}

// inParallel calls do for each item, with so many calls at once that the app is kept busy.
func inParallel[T any](items []T, do func(int, T)) {
	var group sync.WaitGroup
	workers := min(concurrency, len(items))
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < len(items); i += workers {
				do(i, items[i])
			}
		})
	}
	group.Wait()
}

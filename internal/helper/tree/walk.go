package tree

import (
	"context"
	"image"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/locator"
)

// The limits of a reading.
const (
	Timeout = 20 * time.Second
	// MaxText is the most characters of a text area, and MaxLine of anything else.
	MaxText = 100_000
	MaxLine = 4000
	// MaxChildren is the most children of one element that are worth fetching.
	MaxChildren = 10_000

	maxVisits = 50_000
	maxDepth  = 200
)

type walker struct {
	app       App
	outOfView bool
	screen    image.Rectangle
	slots     chan struct{}
	visits    atomic.Int64
	cut       atomic.Bool
	someRows  atomic.Bool
	seen      sync.Map
}

// place is what an element inherits from those around it.
type place struct {
	clip  image.Rectangle
	depth int
	// inDocument stops frames from ruling out children, which a page puts anywhere.
	inDocument bool
}

// reading is a tree, and what it lacks.
type reading struct {
	*locator.Tree
	cut, someRows bool
}

// walk reads an app's tree until ctx ends, which only cuts the walk short.
func walk(ctx context.Context, app App, roots Roots, screen api.Size, need Need) reading {
	w := &walker{app: app, outOfView: need.OutOfView, slots: make(chan struct{}, max(roots.Width, 1)-1)}
	w.screen = image.Rect(0, 0, screen.Width, screen.Height)
	var nodes []*locator.Node
	for _, root := range roots.All {
		if n := w.visit(ctx, root.Identity, place{clip: w.screen}); n != nil {
			n.Popup = n.Popup || root.Above && !n.MenuBar
			nodes = append(nodes, n)
		}
	}
	return reading{Tree: locator.NewTree(nodes, screen), cut: w.cut.Load() || ctx.Err() != nil, someRows: w.someRows.Load()}
}

func (w *walker) visit(ctx context.Context, id Identity, at place) *locator.Node {
	if ctx.Err() != nil || at.depth > maxDepth || w.visits.Add(1) > maxVisits {
		w.cut.Store(true)
		return nil
	}
	// A menu can hang in two places, and a faulty tree can loop.
	if _, again := w.seen.LoadOrStore(id, true); again {
		return nil
	}
	item, err := w.app.Describe(ctx, id)
	if err != nil || item.Cut {
		w.cut.Store(true)
	}
	if item.SomeRows {
		w.someRows.Store(true)
	}
	if err != nil || !item.Exists {
		return nil
	}
	visible := item.Frame.Image().Intersect(at.clip)
	if visible.Empty() && !item.Frame.Image().Empty() && !w.outOfView && !at.inDocument && !item.Popup {
		return nil // scrolled away, with all that it holds
	}
	n := &locator.Node{Element: item.Element, Traits: item.Traits, Identity: id}
	at.depth, at.inDocument = at.depth+1, at.inDocument || item.Document
	switch {
	case item.Role == api.RolePassword:
		n.Value = ""
		return n
	case item.Popup:
		at.clip = w.screen
	case item.Clips && !visible.Empty():
		at.clip = visible
	}
	n.Children = w.visitAll(ctx, item.Children, at)
	return n
}

func (w *walker) visitAll(ctx context.Context, ids []Identity, at place) []*locator.Node {
	children := make([]*locator.Node, len(ids))
	var group sync.WaitGroup
	for i, id := range ids {
		select {
		case w.slots <- struct{}{}:
			group.Go(func() { children[i] = w.visit(ctx, id, at); <-w.slots })
		default:
			children[i] = w.visit(ctx, id, at)
		}
	}
	group.Wait()
	return slices.DeleteFunc(children, func(n *locator.Node) bool { return n == nil })
}

package tree

import (
	"context"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/helper/protocol"
	"tart-remote/pkg/desktop/locator"
)

// maxBytes, with protocol.MaxNodes, keeps a listing within a reply.
const maxBytes = 1 << 20

// Finder carries out the calls of desktop.Tree on any system.
type Finder struct {
	system System
}

// NewFinder makes a Finder, which keeps nothing between calls.
func NewFinder(system System) Finder { return Finder{system} }

// Walk implements desktop.Tree.
func (f Finder) Walk(ctx context.Context, req desktop.WalkRequest) (walk desktop.Walk, err error) {
	screen, err := f.system.Screen(ctx)
	if err != nil {
		return walk, err
	}
	all, err := openViews(ctx, f.system, screen, req.Window, Need{OutOfView: req.All, AllRows: req.All})
	defer all.close()
	if err != nil || len(all) == 0 {
		return walk, err
	}
	walk.App, walk.Coverage = shorten(all[0].surface.App, MaxLine), all.coverage()
	walk.Cut = walk.Cut || req.All && all.some(lacksRows)
	bytes := 0
	for i, v := range all {
		for _, n := range v.List(req.All) {
			node, cut := v.export(n)
			node.InFrontWindow, walk.Cut = node.InFrontWindow && i == 0, walk.Cut || cut
			if bytes += len(node.Label) + len(node.Value) + len(node.ID); bytes > maxBytes || len(walk.Nodes) == protocol.MaxNodes {
				walk.Cut = true
				return walk, nil
			}
			walk.Nodes = append(walk.Nodes, node)
		}
	}
	return walk, nil
}

// Find implements desktop.Tree.
func (f Finder) Find(ctx context.Context, query desktop.Query) (desktop.Found, error) {
	found, err := f.find(ctx, query)
	if err == nil && found.Obstacle == string(justScrolled) {
		return f.find(ctx, query)
	}
	return found, err
}

func (f Finder) find(ctx context.Context, query desktop.Query) (found desktop.Found, err error) {
	screen, err := f.system.Screen(ctx)
	if err != nil {
		return found, err
	}
	all, matches, err := f.match(ctx, screen, query)
	defer all.close()
	if err != nil {
		return found, err
	}
	found.Coverage, found.MenuOpen = all.coverage(), screen.hasOpenMenu() || all.some((*view).HasOpenMenu)
	if len(matches) == 0 || query.Counts {
		rowsMatter := len(matches) == 0 || !locator.OutranksRows(matches)
		found.Cut = found.Cut || all.some(func(v *view) bool { return v.isLoading(ctx) || v.someRows && rowsMatter })
	}
	if l := query.Locator; query.Counts {
		found.Cut = found.Cut || all.some(func(v *view) bool { return v.hasChanged(ctx, l.Label+" "+l.Contains+" "+l.In) })
	}
	var nearest []*locator.Node
	if nth := query.Locator.Nth; nth > len(matches) {
		nearest, matches = matches, nil
	} else if nth > 0 {
		matches = matches[nth-1 : nth]
	}
	if query.Explain && len(matches)+len(nearest) == 0 {
		for _, v := range all {
			nearest = append(nearest, v.Nearest(query)...)
		}
	}
	if len(matches) == 1 && query.Action == "" {
		all.of(matches[0]).placeGroup(ctx, matches[0])
	}
	found.Count, found.Matches, found.Nearest = len(matches), all.export(matches, query), all.export(nearest, query)
	// What was not read may hold a second match.
	if query.Action != "" && len(matches) == 1 && (!found.Cut || query.Identity != "") {
		err = all.of(matches[0]).act(ctx, matches[0], query, &found)
	}
	return found, err
}

// match reads no more than it takes to be sure. The elements with the wanted label settle
// most searches for a button or a link, and a long table's hidden rows hold no controls.
func (f Finder) match(ctx context.Context, screen Screen, query desktop.Query) (views, []*locator.Node, error) {
	l := query.Locator
	need := Need{OutOfView: true, Frames: true, IDs: l.ID != "", Label: l.Label, Identity: query.Identity}
	// Only a whole reading shows what changed during it, which a count must know.
	need.Partial = l.Label != "" && l.In == "" && query.Scope == "" && len(query.Roles) == 0 && !query.Explain && !query.Counts
	mayHover := query.Action != ""
	for {
		all, err := openViews(ctx, f.system, screen, query.Window, need)
		matches := all.find(query)
		switch {
		case err != nil:
			return all, nil, err
		case all.some(isPartial) && !locator.IsSettled(matches):
			need.Partial = false
		case mayHover && all.some(func(v *view) bool { return v.findPopup(ctx, nil) }):
			mayHover = false
		case all.some(lacksRows) && !need.AllRows && (len(matches) == 0 || query.Identity == "" && !locator.OutranksRows(matches)):
			need.AllRows = true
		default:
			return all, matches, nil
		}
		all.close()
	}
}

func isPartial(v *view) bool { return v.roots.Partial }

func lacksRows(v *view) bool { return v.someRows }

func (all views) export(nodes []*locator.Node, query desktop.Query) (exported []desktop.Node) {
	find := func(l api.Locator) []*locator.Node {
		return all.find(desktop.Query{Locator: l, Roles: query.Roles, Scope: query.Scope, Owner: query.Owner})
	}
	for i, n := range nodes[:min(len(nodes), query.MostMatches())] {
		v := all.of(n)
		node, _ := v.export(n)
		if len(nodes) > 1 {
			node.Value = shorten(node.Value, MaxLine)
		}
		if query.Explain && i < desktop.MaxMatches {
			node.Locator = v.LocatorFor(n, find)
		}
		exported = append(exported, node)
	}
	return exported
}

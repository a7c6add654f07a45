package locator

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/label"
)

// Nearest lists the controls that a query with no match may have meant, the likeliest first.
func (t *Tree) Nearest(q desktop.Query) []*Node {
	const most, farthest = 5, 0.8
	l := q.Locator
	wanted := cmp.Or(l.Label, l.Contains)
	distances := map[*Node]float64{}
	nodes := keep(t.scope(q), func(n *Node) bool {
		if !n.isListed() || n.IsWindow() || n.captionOf != nil {
			return false
		}
		var distance float64
		switch {
		case wanted != "" && label.Contains(n.Label, wanted):
			distance = label.Distance(n.Label, wanted) / 3
		case wanted != "":
			distance = label.Distance(n.Label, wanted)
		case l.ID != "":
			distance = label.Distance(n.ID, l.ID)
		}
		if !hasWantedRole(n, q) {
			distance += 0.3
		}
		distances[n] = distance
		// Where there is little to choose from, all of it is worth showing.
		return distance < farthest && (wanted+l.ID != "" || distance == 0) || hasWantedRole(n, q) && (len(q.Roles) > 0 || q.Scope != "" || n.IsControl())
	})
	slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Compare(distances[a], distances[b]) })
	nodes = nodes[:min(len(nodes), 4*most)]
	nodes = keep(nodes, func(n *Node) bool {
		return !slices.ContainsFunc(nodes, func(inner *Node) bool { return inner != n && n.holds(inner) && inner.key == n.key })
	})
	return nodes[:min(len(nodes), most)]
}

// LocatorFor is the simplest locator with which find gives the node alone. It is zero if there is none.
// Among look-alikes it is the one that a trace would write, without a needless role.
func (t *Tree) LocatorFor(n *Node, find Search) api.Locator {
	name := n.Label
	if utf8.RuneCountInString(name) > longestName {
		name = ""
	}
	for _, l := range []api.Locator{{Label: name}, {Label: name, Role: n.Role}} {
		if find.picks(l, n) {
			return l
		}
	}
	robust := t.RobustLocator(n, find, true).Locator
	short := robust
	if short.Role = ""; short.HasName() && slices.Equal(find(short), find(robust)) {
		return short
	}
	return robust
}

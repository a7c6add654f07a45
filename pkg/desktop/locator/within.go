package locator

import (
	"cmp"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
)

// within keeps the matches in the smallest group that shows a text and holds a match.
func (t *Tree) within(matches []*Node, text string) []*Node {
	if text == "" || len(matches) == 0 {
		return matches
	}
	isMatch := make(map[*Node]bool, len(matches))
	for _, n := range matches {
		isMatch[n] = true
	}
	groups, hasOwnRow := map[*Node][]*Node{}, false
	for _, anchor := range t.anchors(text) {
		group := groupOf(anchor, matches)
		held := between(matches, group.first, group.end)
		switch {
		case len(held) == 0:
			hasOwnRow = hasOwnRow || anchor.isInRow()
			continue
		case !group.isRow() && (!group.HasOwnName() || group.key != anchor.key):
			held = section{t, anchor, group, isMatch}.own(held)
		}
		if len(held) > 0 {
			groups[group] = append(groups[group], held...)
		}
	}
	// A title that names Bob does not widen Bob's row to the whole window, even if that row has no match.
	kept := map[*Node]bool{}
	for group, held := range groups {
		if !slices.ContainsFunc(t.inside(group), func(inner *Node) bool { return groups[inner] != nil }) {
			for _, n := range held {
				kept[n] = kept[n] || !hasOwnRow || !n.hasRowBelow(group)
			}
		}
	}
	return keep(matches, func(n *Node) bool { return kept[n] })
}

// anchors lists the nodes that show a text. Where one shows exactly that, longer texts do not count.
func (t *Tree) anchors(text string) []*Node {
	key := label.Key(text)
	if key == "" {
		return nil
	}
	anchors := keep(t.Nodes, func(n *Node) bool {
		if n.Role == "" {
			return !n.Inline && n.key == key
		}
		return n.showsOwnText() && (label.Contains(n.Label, text) || label.Contains(n.shownValue(), text))
	})
	return prefer(anchors, func(n *Node) bool { return n.key == key || label.Key(n.shownValue()) == key })
}

// showsOwnText is false of a container that is named after its first text. A heading stands for its text.
func (n *Node) showsOwnText() bool {
	if n.Role == api.RoleHeading {
		return true
	}
	return (n.source == nil || !n.Role.IsPlain()) && (!n.repeats || n.around(func(up *Node) bool { return up.Role == api.RoleHeading }) == nil)
}

// groupOf climbs from a text to the first node that holds a match. It stops at a row, a dialog
// or a table of bare cells, because any further match is not that text's.
func groupOf(anchor *Node, matches []*Node) *Node {
	group, wasCell := anchor, false
	for group.Parent != nil && len(between(matches, group.first, group.end)) == 0 && !wasCell && !group.isRow() && group.Role != api.RoleDialog {
		group, wasCell = group.Parent, group.Role == api.RoleCell
	}
	return group
}

// between cuts from ordered nodes those whose places in Tree.Nodes are from first up to end.
func between(nodes []*Node, first, end int) []*Node {
	index := func(place int) int {
		i, _ := slices.BinarySearchFunc(nodes, place, func(n *Node, place int) int { return cmp.Compare(n.first, place) })
		return i
	}
	return nodes[index(first):index(end):index(end)]
}

func (n *Node) isRow() bool { return n.hasRole(api.RoleRow, api.RoleListItem) }

func (n *Node) isInRow() bool {
	isPart := func(n *Node) bool { return n.isRow() || n.Role == api.RoleCell }
	return isPart(n) || n.around(isPart) != nil
}

// hasRowBelow reports whether n is, or lies in, a row inside a group.
func (n *Node) hasRowBelow(group *Node) bool {
	for ; n != group; n = n.Parent {
		if n.isRow() {
			return true
		}
	}
	return false
}

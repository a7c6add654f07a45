package locator

import (
	"cmp"
	"regexp"
	"slices"
	"unicode/utf8"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/label"
)

// longestName is the most characters of a label that is worth writing in a locator.
const longestName = 200

// Search lists what a locator matches in all the trees of its scope.
type Search func(api.Locator) []*Node

func (find Search) picks(l api.Locator, n *Node) bool {
	return l.HasName() && slices.Equal(find(l), []*Node{n})
}

// RobustLocator picks the node alone, and is the least likely to pick another in a later run. It always
// has the role, so that a heading or a message cannot stand in for a button that has gone.
func (t *Tree) RobustLocator(n *Node, find Search, wholeLabel bool) desktop.Naming {
	naming := t.firstThatPicks(n, namesOf(n, wholeLabel), find)
	if naming.Locator.Contains != "" {
		naming.Fragile = cmp.Or(naming.Fragile, "a value in its label is left out, so another label with those words would match")
	}
	return naming
}

// firstThatPicks tries names in the node's row, alone, in its groups, and at last by position.
func (t *Tree) firstThatPicks(n *Node, names []api.Locator, find Search) desktop.Naming {
	byID := api.Locator{ID: writtenID(n.ID), Role: n.Role}
	if n.Role == "" {
		if find.picks(byID, n) {
			return desktop.Naming{Locator: byID}
		}
		return desktop.Naming{Fragile: "it has no role and no identifier"}
	}
	if n.isRow() && !isLasting(n) { // it is named after its first cell, which may only number it
		names = []api.Locator{{Role: n.Role}}
	}
	texts := t.textsNear(n, find(names[len(names)-1]))
	// The only row of today may be another row tomorrow.
	if row := n.around((*Node).isRow); row != nil && len(texts) > 0 && row.holds(texts[0]) && needsRow(n, texts[0]) {
		if naming := t.inGroup(n, names, keep(texts, row.holds), find); naming.Locator.HasName() {
			return naming
		}
	}
	for _, l := range names {
		if (l.Label != "" || l.Contains != "" || l.ID != "") && find.picks(l, n) {
			return desktop.Naming{Locator: l}
		}
	}
	hasID := byID.ID != "" && find.picks(byID, n)
	if last := names[len(names)-1]; !hasID && n.isField() && find.picks(last, n) {
		return desktop.Naming{Locator: last}
	}
	grouped := t.inGroup(n, names, texts, find)
	switch {
	case hasID && (!grouped.Locator.HasName() || grouped.Fragile != "" || n.Label == ""):
		return desktop.Naming{Locator: byID}
	case grouped.Locator.HasName():
		return grouped
	}
	for _, l := range []api.Locator{names[len(names)-1], {Label: names[len(names)-1].Label}, {Role: n.Role}} {
		if l.Nth = slices.Index(find(l), n) + 1; l.HasName() && l.Nth > 0 {
			return desktop.Naming{Locator: l, Fragile: "only its position tells " + Describe(n.Role, n.Label) + " from others"}
		}
	}
	return desktop.Naming{Fragile: "no locator picks " + Describe(n.Role, n.Label)}
}

// namesOf lists the ways to say what a node is, the best first. The last has its whole label, if it has one.
func namesOf(n *Node, wholeLabel bool) (names []api.Locator) {
	name := n.Label
	if n.Role == api.RoleCell {
		name = cmp.Or(name, n.Value)
	}
	if utf8.RuneCountInString(name) > longestName || label.Key(name) == "" {
		name = ""
	}
	if !wholeLabel && label.MayChange(name) {
		// A button keeps its count: "Delete (3)" is neither "Delete (40)" nor "Delete account".
		if stable := label.StablePart(name); stable != "" && isCounter(name) && !n.hasRole(api.RoleButton, api.RoleMenuItem) {
			names = append(names, api.Locator{Contains: stable, Role: n.Role})
		} else if id := writtenID(n.ID); id != "" {
			names = append(names, api.Locator{ID: id, Role: n.Role})
		}
	}
	return append(names, api.Locator{Label: name, Role: n.Role})
}

// isCounter is false of "Book 10:30" and "Zoom 50%", whose value may be just what was chosen.
var isCounter = regexp.MustCompile(`[(\[]\d+\+?[)\]]| ago\b`).MatchString

// handWritten matches words with no digit. A digit is a position, a database's key or part of a hash,
// and frameworks mark their own identifiers with colons, or with parts of one letter.
var handWritten = regexp.MustCompile(`^[A-Za-z][a-z]+([A-Z][a-z]{2,}|[-_.]{1,2}[A-Za-z][a-z]+)*$`)

// writtenID is empty for an identifier that looks generated.
func writtenID(id string) string {
	if !handWritten.MatchString(id) {
		return ""
	}
	return id
}

// needsRow is false of a node that names its row itself, or whose label holds the row's text.
func needsRow(n, text *Node) bool {
	if label.Contains(n.Label, text.Label) {
		return false
	}
	return !label.HasLetter(n.Label) || n.IsControl() && (n.Role != api.RoleLink || text.first < n.first)
}

// inGroup names a node by the first of the texts that picks it. Its Locator is zero if none does.
func (t *Tree) inGroup(n *Node, names []api.Locator, texts []*Node, find Search) (weak desktop.Naming) {
	for _, text := range texts {
		for _, l := range names {
			if l.In = text.Label; !find.picks(l, n) {
				continue
			}
			naming := desktop.Naming{Locator: l, Anchor: anchorOf(text, find)}
			switch {
			case !isLasting(text):
				naming.Fragile = "only a number or a changing value tells its row from others"
			case !naming.Anchor.HasName() && t.hasLongerText(text):
				naming.Fragile = "if its row goes, a row with a longer text would match"
			default:
				return naming
			}
			if !weak.Locator.HasName() {
				weak = naming
			}
		}
	}
	return weak
}

// anchorOf picks an element with exactly the text's label. It is zero if a search finds none.
func anchorOf(text *Node, find Search) api.Locator {
	l := api.Locator{Label: text.Label}
	switch len(find(l)) {
	case 0:
		return api.Locator{}
	case 1:
		return l
	}
	l.Nth = 1
	return l
}

func (t *Tree) hasLongerText(text *Node) bool {
	return slices.ContainsFunc(t.Nodes, func(n *Node) bool {
		return n.key != text.key && !n.holds(text) && label.Contains(n.Label, text.Label)
	})
}

// isLasting is false of a text that may change, and of a number that may be only a row's position.
func isLasting(text *Node) bool {
	const longestPosition = 3 // as in "12."
	return !label.MayChange(text.Label) && (label.HasLetter(text.Label) || len(text.Label) > longestPosition)
}

// textsNear lists a few texts that may tell the node's row or group from those of its look-alikes:
// those of the smallest group first, and within a group the most distinctive.
func (t *Tree) textsNear(n *Node, lookAlikes []*Node) (texts []*Node) {
	const most = 6
	first, end := t.spanBetween(n, lookAlikes)
	isOwn := func(text *Node) bool {
		return text.Label != "" && text.key != n.key && utf8.RuneCountInString(text.Label) <= longestName &&
			!slices.ContainsFunc(texts, func(taken *Node) bool { return taken.key == text.key })
	}
	groups := slices.Collect(n.Ancestors())
	if n.isRow() {
		groups = []*Node{n}
	}
	for _, group := range groups {
		if group.Document || group.Role == api.RoleWindow { // a title says nothing of a part
			first, end = max(first, group.first+1), min(end, group.end)
		}
		near := keep(t.inside(group), func(other *Node) bool {
			return other.isAnchor() && isOwn(other) && !other.holds(n) && (first <= other.first && other.first < end || sameLine(other.Frame, n.Frame))
		})
		if !group.isRow() {
			near = prefer(near, func(other *Node) bool { return sameLine(other.Frame, n.Frame) })
		}
		near = near[:min(len(near), 4*most)]
		slices.SortStableFunc(near, func(a, b *Node) int { return cmp.Compare(t.weakness(a), t.weakness(b)) })
		if group.HasOwnName() && !group.Document && group.Role != api.RoleWindow && !group.hasRole(api.RoleRow, api.RoleCell) {
			near = append(near, group)
		}
		for _, text := range near {
			if isOwn(text) && len(texts) < most {
				texts = append(texts, text)
			}
		}
		if len(texts) == most || group.isRow() {
			break
		}
	}
	return texts
}

// spanBetween is the part of Tree.Nodes from the look-alike before a node up to the one after it.
func (t *Tree) spanBetween(n *Node, lookAlikes []*Node) (first, end int) {
	end = len(t.Nodes)
	for _, other := range lookAlikes {
		switch {
		case other.first >= len(t.Nodes) || t.Nodes[other.first] != other: // it is in another tree
		case other.end <= n.first:
			first = max(first, other.end)
		case other.first >= n.end:
			end = min(end, other.first)
		}
	}
	return first, end
}

// isAnchor is true of the one element that stands for a text. A row is only named after one.
func (n *Node) isAnchor() bool {
	if n.repeats {
		named := n.around(func(up *Node) bool { return up.Role != "" })
		return named != nil && named.isRow()
	}
	return n.Role.IsPlain() && !n.isRow() || n.Role == api.RoleLink
}

// weakness is higher for a text that says less of which row this is.
func (t *Tree) weakness(text *Node) int {
	switch {
	case !isLasting(text):
		return 3
	case t.columnRepeats(text):
		return 2
	case !label.HasLetter(text.Label):
		return 1
	}
	return 0
}

// columnRepeats is true of a status or a category, which may be in one row only by chance.
func (t *Tree) columnRepeats(text *Node) bool {
	seen := map[string]bool{}
	for _, n := range t.Nodes {
		if n.Role == text.Role && n.depth == text.depth && n.Frame.X == text.Frame.X && n.key != "" {
			if seen[n.key] {
				return true
			}
			seen[n.key] = true
		}
	}
	return false
}

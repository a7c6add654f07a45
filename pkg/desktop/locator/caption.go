package locator

import (
	"math"
	"slices"

	"tart-remote/pkg/api"
)

// How far, in points, a caption may be from its field.
const (
	nearBeside, farBeside = 200, 600
	farAbove              = 30
	// slack lets a caption's frame reach a little into its field's.
	slack = 6
)

// nameFields gives each nameless field its placeholder, or else its caption.
func (t *Tree) nameFields() {
	var nameless []*Node
	// spare counts the texts with a label, less the fields that have it as their own name.
	named, spare := map[string]*Node{}, map[string]int{}
	for _, n := range t.Nodes {
		switch {
		case n.Role.IsPlain() && !n.repeats:
			spare[n.key]++
		case !n.isField():
		case n.Label != "":
			named[n.key] = n
			spare[n.key]--
		case n.Placeholder != "":
			n.borrow(n.Placeholder)
		default:
			nameless = append(nameless, n)
		}
	}
	for _, n := range t.Nodes {
		if field := named[n.key]; field != nil && n.Role.IsPlain() && (spare[n.key] <= 0 || n.isNextTo(field)) {
			n.captionOf = field
		}
	}
	// The text after a check box is its own, and not that of the next field.
	for _, switches := range []bool{true, false} {
		for _, field := range nameless {
			if field.isSwitch() != switches {
				continue
			}
			if caption := t.captionFor(field); caption != nil {
				field.borrow(caption.Label)
				for _, text := range t.Nodes[caption.first:caption.end] {
					text.captionOf = field
				}
			} else if group := t.groupOfOne(field); group != nil {
				field.borrow(group.Label)
			}
		}
	}
}

func (n *Node) isNextTo(field *Node) bool {
	return before(field.Frame, n.Frame) < nearBeside || above(field.Frame, n.Frame) < farAbove || field.isSwitch() && after(field.Frame, n.Frame) < farAbove
}

// groupOfOne is the named group around a field that holds no other, or nil.
func (t *Tree) groupOfOne(field *Node) *Node {
	group := field.around(func(up *Node) bool { return up.Label != "" })
	if group == nil || group.Role != "" || slices.ContainsFunc(t.inside(group), func(n *Node) bool { return n != field && n.isField() }) {
		return nil
	}
	return group
}

// direction gives the gap from one frame to another that lies that way, or else noGap.
type direction func(from, to api.Rect) int

const noGap = math.MaxInt

func after(from, to api.Rect) int { return gapIf(sameLine(from, to), to.X-from.X-from.Width) }

func before(from, to api.Rect) int { return after(to, from) }

func above(from, to api.Rect) int {
	return gapIf(to.X < from.X+from.Width && from.X < to.X+to.Width, from.Y-to.Y-to.Height)
}

func gapIf(aligned bool, gap int) int {
	if !aligned || gap < -slack {
		return noGap
	}
	return gap
}

// captionFor looks in ever larger groups around a field. It is nil if a person would see no caption.
func (t *Tree) captionFor(field *Node) *Node {
	if field.Frame.Image().Empty() {
		return t.textNextTo(field)
	}
	type search struct {
		direction direction
		limit     int
	}
	for group := range field.Ancestors() {
		searches := []search{{before, nearBeside}, {above, farAbove}, {before, farBeside}}
		switch {
		case field.isSwitch() && t.captionsComeFirst(group, field):
			searches = []search{{before, farBeside}}
		case field.isSwitch():
			searches = []search{{after, nearBeside}, {before, farBeside}}
		case field.hasRole(api.RoleTextArea, api.RoleList): // too tall for all that is beside it to be its caption
			searches = []search{{before, farAbove}, {above, farAbove}, {before, nearBeside}}
		}
		for _, s := range searches {
			if n := t.nearest(group, field, s.direction, s.limit); n != nil && n.canCaption() && !t.captionsAnother(group, n, field) {
				return n
			}
		}
		if group.Document || group.Popup || group.IsWindow() || group.isRow() {
			break
		}
	}
	return nil
}

// captionsComeFirst is true of a line such as "Wi-Fi [x] Bluetooth [x]", which ends with a nameless switch.
func (t *Tree) captionsComeFirst(group, field *Node) bool {
	const longestLine = 20
	if text := t.nearest(group, field, before, nearBeside); text == nil || !text.canCaption() {
		return false
	}
	for range longestLine {
		text := t.nearest(group, field, after, nearBeside)
		if text == nil {
			return true
		}
		if field = t.nearest(group, text, after, nearBeside); !text.canCaption() || field == nil || !field.isSwitch() || field.Label != "" {
			return false
		}
	}
	return false
}

// captionsAnother reports whether a text above a field belongs to the field beside that
// text, or to a nameless one that it stands right under.
func (t *Tree) captionsAnother(group, text, field *Node) bool {
	if sameLine(text.Frame, field.Frame) {
		return false
	}
	if next := t.nearest(group, text, after, nearBeside); next != nil && next.isField() && !next.isSwitch() {
		return true
	}
	upper := t.nearest(group, text, above, above(field.Frame, text.Frame)-slack)
	return upper != nil && upper.isField() && upper.Label == ""
}

// nearest is the text or control of a group that comes first in one direction from a node.
func (t *Tree) nearest(group, from *Node, gap direction, limit int) (best *Node) {
	for _, n := range t.near(group, from) {
		distance := gap(from.Frame, n.Frame)
		if distance >= limit || n.Layer != from.Layer || n.Frame.Image().Empty() || n.holds(from) || from.holds(n) {
			continue
		}
		if (n.IsControl() || n.Role.IsPlain() && n.Label != "") && (best == nil || !best.IsControl() || !best.holds(n)) {
			best, limit = n, distance
		}
	}
	return best
}

// textNextTo is for a field whose place is unknown: it goes by the order of the tree.
func (t *Tree) textNextTo(field *Node) *Node {
	if field.Parent == nil {
		return nil
	}
	siblings := field.Parent.Children
	i := slices.Index(siblings, field) - 1
	if field.isSwitch() {
		i += 2
	}
	if i < 0 || i >= len(siblings) || !siblings[i].canCaption() {
		return nil
	}
	return siblings[i]
}

func (n *Node) canCaption() bool {
	return n.hasRole(api.RoleText, api.RoleCell) && n.Label != "" && n.captionOf == nil &&
		n.around(func(up *Node) bool {
			return up.Layer == n.Layer && (up.isCommand() && up.Role != api.RoleTab || up.isSwitch())
		}) == nil
}

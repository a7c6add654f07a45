package locator

import (
	"image"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// tallestLine is the height of the largest line of text, item or icon whose parts all do the same.
const tallestLine = 64

// DrawnAt stands in for a hit test where an app has none. It is nil if nothing is there.
func (t *Tree) DrawnAt(at api.Point) (top *Node) {
	for _, n := range t.Nodes {
		later := top == nil || n.Layer > top.Layer || n.Layer == top.Layer && n.painted > top.painted
		if later && (n.Role != "" || n.ScrollBar || n.Canvas) && image.Point(at).In(n.Visible) && !n.Is(api.Offscreen) {
			top = n
		}
	}
	return top
}

// Owner is the element that a person means by a click on a hit: the control that it is a part or the label of,
// or else the text or item that it draws.
func (t *Tree) Owner(hit *Node) *Node {
	for n := hit; n != nil && n.Layer == hit.Layer; n = n.Parent {
		if control := t.ByIdentity(n.LabelFor); control != nil && control.isSwitch() {
			return control
		}
		if n.IsControl() && n.Role != api.RoleList && t.Receives(n, hit) {
			return n
		}
	}
	owner := hit
	for owner.Parent != nil && (owner.repeats || owner.Role == "" && owner.Inline && !owner.Clickable) {
		owner = owner.Parent
	}
	return owner
}

// SwitchBefore is the check box or radio button whose label may be at a point, where the tree leaves
// such labels out, as Chromium's does. It is the nearest element to the left, or nil if that is no switch.
func (t *Tree) SwitchBefore(at api.Point) (nearest *Node) {
	for _, n := range t.Nodes {
		beside := n.Visible.Min.Y <= at.Y && at.Y < n.Visible.Max.Y && n.Visible.Max.X <= at.X
		if beside && n.isListed() && (nearest == nil || n.Visible.Max.X > nearest.Visible.Max.X) {
			nearest = n
		}
	}
	if nearest == nil || !nearest.isSwitch() || !nearest.InDocument() {
		return nil
	}
	return nearest
}

// ActsAlike reports whether a gesture at a point does what it would do at aim, where input by name lands.
// lines are the places of the node's text.
func ActsAlike(n *Node, gesture desktop.Gesture, at, aim api.Point, lines []api.Rect) bool {
	frame := n.Frame
	// A field has its arrow, or an icon that clears it, at its end.
	atEnd := frame.Height <= tallestLine && at.X >= frame.X+frame.Width-frame.Height
	switch {
	case n.Canvas, n.ScrollBar, n.IsWindow(), n.Document, n.hasRole(api.RoleSlider, api.RoleProgress):
		return false
	case at == aim:
		return true
	case n.hasRole(api.RoleButton, api.RoleLink):
		return gesture != desktop.Drop || !n.isInRow()
	case gesture == desktop.Drop: // above or below the middle of an item may mean before or after it
		return at == frame.Centre() && at.Y == aim.Y
	case n.isSwitch():
		return true
	case n.isCommand():
		return frame.Height <= tallestLine
	case n.isField() && (gesture == desktop.Pointing || gesture == desktop.Wheel):
		return n.Role != api.RoleList
	case n.Role == api.RoleComboBox && !n.Editable:
		return true
	case n.isField():
		return n.Role != api.RoleList && n.Role != api.RoleSpinButton && n.Value == "" && n.Length == 0 && !atEnd
	case n.Role == api.RoleImage:
		return max(frame.Width, frame.Height) <= tallestLine
	case frame.Height > tallestLine || n.Checkable:
		return false
	}
	isItem := n.isRow() || n.Role == api.RoleCell
	if !isItem && (gesture == desktop.MultiClick || gesture == desktop.Grab) || gesture == desktop.MultiClick && n.InDocument() && n.Role != api.RoleListItem {
		return false // it may select a word
	}
	return isItem || n.joined || slices.ContainsFunc(lines, func(line api.Rect) bool { return image.Point(at).In(line.Image()) })
}

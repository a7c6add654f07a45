package locator

import (
	"image"
	"slices"

	"tart-remote/pkg/api"
)

func (n *Node) isListed() bool {
	return n.Role != "" && !n.repeats && (!n.Role.IsPlain() && n.Role != api.RoleList || n.Label != "" || n.Value != "")
}

// List gives the nodes that are worth a line: those that a person sees, or also those out of view.
func (t *Tree) List(outOfView bool) []*Node {
	covers := keep(t.Nodes, func(n *Node) bool { return n.Layer > 0 && !n.Visible.Empty() })
	return keep(t.Nodes, func(n *Node) bool {
		if n.Is(api.Offscreen) {
			return outOfView && n.isListed()
		}
		return n.isListed() && !n.Visible.Empty() && !n.coveredBy(covers)
	})
}

// coveredBy reports whether a popup hides n. A text area or a window still shows
// around what covers its centre.
func (n *Node) coveredBy(covers []*Node) bool {
	centre := api.RectOf(n.Visible).Centre()
	area := image.Rect(centre.X, centre.Y, centre.X+1, centre.Y+1)
	if n.IsWindow() || n.Role == api.RoleTextArea {
		area = n.Visible
	}
	return slices.ContainsFunc(covers, func(cover *Node) bool { return cover.Layer > n.Layer && area.In(cover.Visible) })
}

// HasContent reports whether the tree has more than a window and its title bar.
func (t *Tree) HasContent() bool {
	const titleBarHeight = 32
	i := slices.IndexFunc(t.Nodes, (*Node).IsWindow)
	return slices.ContainsFunc(t.Nodes, func(n *Node) bool {
		switch {
		case !n.isListed() || n.IsWindow():
			return false
		case i < 0 || n.Layer > 0 || n.Is(api.Offscreen) || !n.hasRole(api.RoleButton, api.RoleText, api.RoleImage):
			return !n.InMenuBar || i < 0 || t.Nodes[i].holds(n) || n.Role == api.RoleMenuItem
		}
		window := t.Nodes[i].Frame
		return n.Frame.Centre().Y > window.Y+min(titleBarHeight, window.Height/4)
	})
}

// Canvases lists the places in view whose content is only pixels.
func (t *Tree) Canvases() (frames []api.Rect) {
	const smallest = 24
	for _, n := range t.Nodes {
		if n.Canvas && len(n.Children) == 0 && n.Visible.Dx() >= 2*smallest && n.Visible.Dy() >= smallest {
			frames = append(frames, api.RectOf(n.Visible))
		}
	}
	return frames
}

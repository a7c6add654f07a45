package locator

import (
	"image"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
)

// Showing lists the places in view that have whole words. They may run on from
// one element to the next on its line.
func (t *Tree) Showing(words string) (places []image.Rectangle) {
	var line string
	var area image.Rectangle
	var last *Node
	for _, n := range t.Nodes {
		if !n.isListed() {
			continue
		}
		if n.Role.IsPlain() && n.source != nil && n.Value == "" && !n.source.Frame.Image().Empty() {
			n = n.source // the container may be in view while its text is not
		}
		if n.Is(api.Offscreen) || n.Visible.Empty() || n.around(func(up *Node) bool { return up.joined && !up.Visible.Empty() }) != nil {
			continue
		}
		// A field's caption is there by itself, and its value hides its placeholder.
		name, value := n.Label, n.shownValue()
		if n.borrowed && n.isField() && value != "" {
			name = ""
		}
		if label.Contains(name, words) || label.Contains(value, words) {
			places, last = append(places, n.Visible), nil
			continue
		}
		if last == nil || !runsOn(last, n) {
			line, area = "", image.Rectangle{}
		} else if last.key == n.key && (last.holds(n) || n.isField() || last.isField()) {
			name = ""
		}
		line, area, last = line+" "+name+" "+value, area.Union(n.Visible), n
		if label.Contains(line, words) {
			places, last = append(places, area), nil
		}
	}
	return places
}

// runsOn reports whether a person reads on from one element to the next: not from
// button to button, nor into another pane.
func runsOn(last, n *Node) bool {
	if !sameLine(last.Frame, n.Frame) || n.Frame.X < last.Frame.X || n.Layer != last.Layer || n.IsWindow() || last.IsWindow() || last.isCommand() && n.isCommand() {
		return false
	}
	const mostLines = 4
	isPane := func(from, other *Node) bool {
		return from.around(func(up *Node) bool { return !up.holds(other) && up.Frame.Height > mostLines*from.Frame.Height }) != nil
	}
	return !isPane(last, n) || !isPane(n, last)
}

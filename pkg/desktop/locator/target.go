package locator

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/risk"
	"tart-remote/pkg/lazy"
)

const (
	// mostCandidates and longestContext keep a target within a reply.
	mostCandidates = 30
	longestContext = 2000
)

// ClickTarget is what a click on a hit would press. hit may be nil.
func (t *Tree) ClickTarget(hit *Node, at api.Point) risk.Target {
	target := t.target()
	if hit == nil {
		return target
	}
	n := t.ownerOfIcon(t.Owner(hit))
	if box := t.SwitchBefore(at); !n.IsControl() && box != nil && n.Tooltip == "" && (n.Text() == "" || n.Role == "" || n.captionOf == box) {
		n = box
	} else if n.captionOf != nil && n.captionOf.isSwitch() {
		n = n.captionOf
	}
	target.Control = t.control(n)
	return target
}

// ownerOfIcon is the box whose tooltip or text names an icon. Any other node comes back as it is.
func (t *Tree) ownerOfIcon(n *Node) *Node {
	if !n.hasRole(api.RoleImage, api.RoleText, "") || !n.InDocument() {
		return n
	}
	owner := n
	for owner.Tooltip == "" && risk.IsIcon(owner.Text()) {
		if owner = owner.Parent; !t.mayBeButton(owner) {
			return n
		}
	}
	if owner.Tooltip == "" && n.Text() != "" { // a sign or a number speaks for itself
		return n
	}
	return owner
}

// mayBeButton is true of a low box with no role, that holds no control.
func (t *Tree) mayBeButton(n *Node) bool {
	return n.Role == "" && !n.Document && t.extent(n).Dy() <= 2*tallestLine && !t.holdsControl(n)
}

func (t *Tree) holdsControl(n *Node) bool { return slices.ContainsFunc(t.inside(n), (*Node).IsControl) }

// KeyTarget is what keys would reach.
func (t *Tree) KeyTarget() risk.Target {
	target, focus := t.target(), t.Focus()
	if focus != nil {
		target.Control = t.control(focus)
		if target.Terminal = focus.Terminal; focus.Role == api.RoleTextArea {
			target.Line = lastLine(focus.Value)
		}
		if target.Control.Opaque = focus.isOpaque(); target.Control.Opaque {
			target.Control.Status = textOf(keep(t.Nodes, func(n *Node) bool { return n.StatusBar }))
		}
		if focus.takesText() || focus.Editable {
			target.Beside = t.controls(t.buttonsBeside(focus))
			target.ShortBox = t.mayBeChatBox(focus)
		}
	}
	target.Defaults = t.controls(t.defaultButtons(focus))
	inMenu := t.HasOpenMenu()
	target.Mnemonics = t.controls(keep(t.Nodes, func(n *Node) bool { return n.Mnemonic != "" && inMenu == (n.Layer > 0) }))
	return target
}

// isOpaque is true of an app's view that tells nothing of what it shows.
func (n *Node) isOpaque() bool {
	return n.Role == "" && len(n.Children) == 0 && !n.Editable && !n.Document && !n.InDocument()
}

func lastLine(text string) string {
	text = strings.TrimRight(text, " \n")
	return clip(text[strings.LastIndexByte(text, '\n')+1:])
}

// mayBeChatBox is true of a short box, unless it is one of a form's several.
func (t *Tree) mayBeChatBox(box *Node) bool {
	form := box.around(func(up *Node) bool { return up.Form })
	return box.Frame.Height <= tallestLine && (form == nil || len(keep(t.inside(form), (*Node).takesText)) <= 1)
}

func isButton(n *Node) bool { return n.Role == api.RoleButton }

// Focus is the highlighted item of an open menu, or else the innermost element that has the focus. It may be nil.
func (t *Tree) Focus() (focus *Node) {
	for _, n := range t.Nodes {
		highlighted := n.Layer > 0 && n.hasRole(api.RoleMenu, api.RoleMenuItem) && n.Is(api.Selected)
		if !highlighted && (!n.Is(api.Focused) && !n.HasFocus || n.IsWindow()) {
			continue
		}
		// A page keeps its own focus while a dialog of the browser is over it.
		if focus == nil || n.Layer > focus.Layer || n.Layer == focus.Layer && (focus.holds(n) || focus.InDocument() || focus.Document) {
			focus = n
		}
	}
	return focus
}

// Caret is Focus, but for a sheet or a cell that keeps the focus beside its editor, as in Calc.
func (t *Tree) Caret() *Node {
	focus := t.Focus()
	editors := keep(t.Nodes, func(n *Node) bool { return n.Role == api.RoleText && n.Is(api.Focused) })
	if focus != nil && focus.hasRole("", api.RoleCell) && len(editors) == 1 {
		return editors[0]
	}
	return focus
}

// defaultButtons is those that Return may press while it is not they that have the focus.
func (t *Tree) defaultButtons(focus *Node) []*Node {
	isDefault := func(n *Node) bool { return n.Default && n != focus }
	switch {
	case focus == nil:
	case focus.Role == api.RoleTextArea, focus.Layer > 0 && focus.isCommand():
		return nil
	case focus.InDocument():
		group := focus.around(func(up *Node) bool { return up.Form || up.Role == api.RoleDialog })
		if group == nil || !focus.isField() {
			return nil
		}
		buttons := keep(t.inside(group), isButton)
		return prefer(buttons, isDefault)
	}
	buttons := keep(t.Nodes, func(n *Node) bool { return isButton(n) && !n.InDocument() })
	if marked := keep(buttons, isDefault); len(marked) > 0 || focus != nil && isButton(focus) {
		return marked
	}
	// Some toolkits mark none.
	return keep(buttons, func(n *Node) bool { return n.dialog() != nil })
}

// buttonsBeside is those at the end of a short text box, or just under it, where a chat has its Send.
func (t *Tree) buttonsBeside(box *Node) []*Node {
	const reach, tallestChatBox = 60, 100
	if box.Frame.Height > tallestChatBox || box.Role == api.RoleCell {
		return nil
	}
	isShort := t.mayBeChatBox(box)
	return keep(t.Nodes, func(n *Node) bool {
		under := isShort && above(n.Frame, box.Frame) < reach
		return isButton(n) && n.InDocument() == box.InDocument() && (under || after(box.Frame, n.Frame) < nearBeside)
	})
}

// dialog is the one around the node, or nil.
func (n *Node) dialog() *Node {
	return n.around(func(up *Node) bool { return up.Role == api.RoleDialog || up.Alert })
}

func (t *Tree) controls(nodes []*Node) (controls []risk.Control) {
	for _, n := range nodes[:min(len(nodes), mostCandidates)] {
		controls = append(controls, t.control(n))
	}
	return controls
}

func (t *Tree) control(n *Node) risk.Control {
	c := risk.Control{Role: n.Role, Label: clip(n.Label), ID: clip(n.ID), Tooltip: clip(n.Tooltip), Checked: n.Is(api.Checked), Mnemonic: n.Mnemonic}
	c.Editable = n.Editable && n.Role != api.RoleCell || n.InSheet || n.captionOf != nil || n.around((*Node).takesText) != nil
	if t.mayBeButton(n) {
		c.Label = clip(n.Text())
	} else if n.Role == "" && t.holdsControl(n) { // the name of a form or a region
		c.Label = ""
	}
	lookAlikes := keep(t.Nodes, func(other *Node) bool { return other.Role == n.Role && other.key == n.key && other.Layer == n.Layer })
	c.Nth = slices.Index(lookAlikes, n)
	if n.Layer > 0 && n.hasRole(api.RoleMenu, api.RoleMenuItem) {
		c.Nearby = textOf(keep(slices.Collect(n.Ancestors()), func(up *Node) bool { return up.Role == api.RoleMenu }))
		c.EditsText = t.editsText(n)
		return c
	}
	if dialog := n.dialog(); dialog != nil {
		c.Dialog = textOf(append([]*Node{dialog}, keep(t.inside(dialog), (*Node).isProse)...))
		c.HasChoice = len(keep(t.inside(dialog), isButton)) > 1
	} else {
		c.Nearby = textOf(t.textsBefore(n))
	}
	if row := n.around((*Node).isRow); row != nil {
		c.Row = textOf(keep(t.inside(row), func(text *Node) bool {
			return (text.isAnchor() || text.isProse()) && text.key != n.key
		}))
	} else if len(lookAlikes) > 1 && n.key != "" {
		c.Row = textOf(t.textsOnLine(n))
	}
	return c
}

// editsText is true of a menu item beside Paste, in a window that has a text and no items that it could act on.
func (t *Tree) editsText(item *Node) bool {
	isPaste := func(n *Node) bool { return risk.IsPaste(n.Label) }
	isText := func(n *Node) bool { return n.Role == api.RoleTextArea && n.Editable }
	mayBeItem := func(n *Node) bool {
		return n.Layer == 0 && (n.Canvas || n.Document || n.hasRole(api.RoleList, api.RoleListItem, api.RoleRow, api.RoleCell))
	}
	return item.Parent != nil && slices.ContainsFunc(t.Nodes, isText) && !slices.ContainsFunc(t.Nodes, mayBeItem) &&
		slices.ContainsFunc(item.Parent.Children, isPaste)
}

// extent is the place of all that a node holds. A reading skips the frames of a page's groups.
func (t *Tree) extent(n *Node) image.Rectangle {
	area := n.Frame.Image()
	for _, inner := range t.inside(n) {
		area = area.Union(inner.Frame.Image())
	}
	return area
}

// isProse is true of text that is no part of a control.
func (n *Node) isProse() bool {
	return n.Role.IsPlain() && n.Role != api.RoleImage && n.Label != "" && !n.repeats &&
		n.around(func(up *Node) bool { return up.isCommand() && up.Role != api.RoleTab || up.takesText() }) == nil
}

// textsBefore is the last few texts before a node, in the smallest group that has any.
func (t *Tree) textsBefore(n *Node) []*Node {
	const most = 8
	for group := range n.Ancestors() {
		texts := keep(t.near(group, n), func(text *Node) bool { return text.end <= n.first && text.Layer == n.Layer && text.isProse() })
		if len(texts) > 0 || group.Document {
			return texts[max(0, len(texts)-most):]
		}
	}
	return nil
}

func (t *Tree) textsOnLine(n *Node) []*Node {
	for group := range n.Ancestors() {
		texts := keep(t.near(group, n), func(text *Node) bool { return text.key != n.key && text.isProse() && sameLine(text.Frame, n.Frame) })
		if len(texts) > 0 || group.Document {
			return texts
		}
	}
	return nil
}

// textOf has each label on a line, and none twice in a row.
func textOf(nodes []*Node) string {
	var lines []string
	for _, n := range nodes {
		if n.Label != "" {
			lines = append(lines, n.Label)
		}
	}
	return clip(strings.Join(slices.Compact(lines), "\n"))
}

func clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), longestContext)], "")
}

var amounts = lazy.Regexp(`(\p{Sc}|\b(USD|EUR|GBP|CHF|JPY|CNY))\s?\d[\d.,]*|\d[\d.,]*\s?(\p{Sc}|円|元|(USD|EUR|GBP|CHF|JPY|CNY)\b)`)

// target has what is the same for every control of the window.
func (t *Tree) target() risk.Target {
	var contents []string
	var selected []*Node
	for _, n := range t.Nodes {
		switch {
		case n.Layer > 0, n.Terminal, n.Role == api.RoleProgress:
		case n.isField():
			contents = append(contents, fmt.Sprintf("%q %q %d %t", n.Label, n.Value, n.Length, n.Is(api.Checked)))
		case n.Is(api.Selected) && (n.isRow() || n.hasRole(api.RoleCell, api.RoleImage)):
			selected = append(selected, n)
			contents = append(contents, cmp.Or(n.Value, n.Text()))
		case n.Role == api.RoleHeading:
			contents = append(contents, risk.WithoutClocks(n.Label))
		case n.Editable && n.Role == api.RoleText: // a paragraph of a letter
			contents = append(contents, n.Label)
		default:
			contents = append(contents, amounts().FindAllString(n.Label, -1)...)
		}
	}
	return risk.Target{Selection: textOf(selected), Contents: risk.Digest(contents...)}
}

package desktop

import (
	"cmp"
	"context"
	"time"

	"tart-remote/pkg/api"
)

// Tree reads the accessibility tree, within limits of time and count. Each call
// looks once: waiting and trying again are the caller's.
type Tree interface {
	// Walk lists a window's controls and text, with its menus and whatever lies
	// over it, in reading order.
	Walk(ctx context.Context, req WalkRequest) (Walk, error)
	// Windows lists the windows that show, the front one first. Each one's Value is its app.
	Windows(ctx context.Context) (Walk, error)
	// Find matches a locator. With an Action it is input, and needs the input lock.
	Find(ctx context.Context, query Query) (Found, error)
	// FindText looks for whole words in what is in view in every window.
	FindText(ctx context.Context, query TextQuery) (TextFound, error)
}

// WalkRequest says what to list.
type WalkRequest struct {
	// Window is a window's identity. Empty means the front window.
	Window string
	// All includes what is scrolled out of view.
	All bool
}

// Walk is one reading of the tree.
type Walk struct {
	App   string
	Nodes []Node
	Coverage
}

// Coverage says how much of what was asked for could be read.
type Coverage struct {
	// Cut says that part of the tree was not read, so a control may have been missed.
	Cut bool
	// Unread is the parts of the screen that only OCR can read.
	Unread []Unread
}

// Unread is a window that has no tree, or a canvas inside one that has.
type Unread struct {
	Frame api.Rect
	// Covers is the windows that lie over it, whose text is not its own.
	Covers []api.Rect
	// App and Title are its window's.
	App, Title string
	Canvas     bool
	// Fix, if known, says how to give this app a tree.
	Fix string
}

// Node is an element with no ref yet.
type Node struct {
	api.Element
	// Identity is the same in a later call only if this is the same control.
	Identity string
	// Window is the identity of its window.
	Window string
	// Length is how many characters a password field holds, or -1 if the app does not say.
	Length int `json:",omitzero"`
	// Checkable marks a toggle button or a menu item that has a checked state. Check
	// boxes and radio buttons need no mark.
	Checkable bool `json:",omitzero"`
	// Shortened says that Label or Value is only the start of the control's own.
	Shortened bool `json:",omitzero"`
	// Locator matches this node and no other. Only Query.Explain fills it in.
	Locator api.Locator `json:",omitzero"`
	// InFrontWindow is false for the menu bar, and for other windows that lie over this one.
	InFrontWindow bool
}

// Query asks for a control.
type Query struct {
	// Locator's Ref, Window and Timeout are the caller's to resolve, and are ignored.
	Locator api.Locator
	// Window is a window's identity. Empty means the front window.
	Window string
	// Identity, in place of Locator, asks for a control of an earlier reply.
	Identity string
	// Roles, unless empty, are the only ones that the command can use.
	Roles []api.Role
	// Scope narrows the search.
	Scope Scope
	// Owner is the identity of the combo box or list, for the scope Options.
	Owner string
	// Action is done if exactly one control matches, and it is enabled.
	Action Action
	// Value is for SetValue.
	Value string
	// Counts says that every match matters, so what has yet to load or was not read makes the reply Cut.
	Counts bool
	// Explain asks for Found.Nearest and for each node's Locator. It reads the whole tree.
	Explain bool
	// Limit, unless zero, takes the place of MaxMatches. Only the first MaxMatches get a Locator.
	Limit int
}

// MostMatches is the most nodes in each list of the query's Found.
func (q Query) MostMatches() int { return cmp.Or(q.Limit, MaxMatches) }

// Scope is a part of a window. The zero Scope is all of it.
type Scope string

// The scopes.
const (
	// MenuBar is the titles in the menu bar.
	MenuBar Scope = "menu-bar"
	// OpenMenu is the items of the menu that opened last.
	OpenMenu Scope = "open-menu"
	// Options is what Query.Owner offers: its own items, or those of the list that it has opened.
	Options Scope = "options"
)

// Action is what Find does to its one match. The zero Action only reads.
type Action string

// The actions.
const (
	// Aim scrolls the control into view, and gives a point at which a click would reach it now.
	Aim Action = "aim"
	// Hover is Aim for a control that may be disabled.
	Hover Action = "hover"
	// Choose is Aim for an option. If its place cannot be known, the app is asked to choose it.
	Choose Action = "choose"
	// SetValue gives a slider or a spin box a number, once it passes the checks of Aim.
	SetValue Action = "set-value"
)

// MaxMatches is how many controls an error lists.
const MaxMatches = 10

// Found answers a Query.
type Found struct {
	// Count is how many controls match. Matches is the first of them, in reading order.
	Count   int
	Matches []Node
	// Nearest, if none matches, is the controls that may have been meant.
	Nearest []Node
	// At is set if the Action was done. Otherwise, for one match, Obstacle says why
	// not, as in `is disabled` or `is covered by the dialog "Cookies"`.
	At       *api.Point
	Obstacle string
	// Chosen says that Choose needs no click. The list may still be open.
	Chosen bool
	// MenuOpen says that a menu or a drop-down list is open.
	MenuOpen bool
	Coverage
}

// TextQuery is what FindText looks for.
type TextQuery struct {
	Text string
	// Gone says that the caller waits for its absence, which takes longer to be sure of.
	Gone bool
}

// TextFound answers FindText.
type TextFound struct {
	// Shown says that a person can see the text. Covered says that it is in view
	// in its window, but another window hides it.
	Shown, Covered bool
	Coverage
}

// WindowControl is a Tree that also manages windows. Its calls are input. Each
// reads its result back, and fails if that is not what was asked for.
type WindowControl interface {
	// AllWindows is Windows with those that are minimized or on another workspace,
	// which have the state Offscreen.
	AllWindows(ctx context.Context) (Walk, error)
	ChangeWindow(ctx context.Context, change WindowChange) error
	// Quit asks the app that owns a window to end, as its user would, and waits until it has no window.
	Quit(ctx context.Context, req Closing) error
}

// Closing names a window that is to close.
type Closing struct {
	// Window is as in WindowChange.
	Window string
	// Timeout counts if it is longer than the usual wait.
	Timeout time.Duration
}

// Limit is how long the window may stay open.
func (c Closing) Limit() time.Duration { return max(c.Timeout, 15*time.Second) }

// WindowChange is one thing to do to a window.
type WindowChange struct {
	// Window is a window's identity: on X11, "window:" and its id in decimal.
	Window string
	Action api.WindowAction
	// Size is for ResizeWindow, and To is for MoveWindow.
	Size api.Size
	To   api.Point
	// Timeout is for CloseWindow, as in Closing.
	Timeout time.Duration
}

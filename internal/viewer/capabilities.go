package viewer

import (
	"image"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Graphics is a way to draw pictures in a terminal.
type Graphics string

// The ways to draw, and Auto for the best that the terminal has.
const (
	Auto   Graphics = "auto"
	Kitty  Graphics = "kitty"
	ITerm2 Graphics = "iterm2"
	Sixel  Graphics = "sixel"
	Blocks Graphics = "blocks"
)

// The queries whose replies fill in capabilities.
const (
	askCellSize = "\x1b[16t"
	askGraphics = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\" + ansi.RequestNameVersion + ansi.RequestModeMouseExtSgrPixel
	// xterm crops a larger sixel. Kitty logs this query as an error.
	askSixelLimit = "\x1b[?2;1;0S"
)

// capabilities is what a terminal has reported about itself.
type capabilities struct {
	// answers says that the terminal replies to queries at all.
	answers              bool
	kitty, iterm2, sixel bool
	pixelMouse           bool
	// cell and sixelLimit are in pixels, and zero when not known.
	cell, sixelLimit image.Point
}

func (a *capabilities) learn(r reply) {
	const sixelAttribute, cellReport, pixelMouseMode, geometryItem = 4, 6, 1016, 2
	n := r.numbers
	switch r.to {
	case askedAttributes:
		a.answers, a.sixel = true, slices.Contains(n[1:], sixelAttribute)
	case askedKitty:
		a.kitty = a.kitty || r.text == "i=31;OK"
	case askedName:
		a.iterm2 = a.iterm2 || drawsITerm2Images(r.text)
	case askedWindow:
		if len(n) == 3 && n[0] == cellReport {
			a.cell = plausibleCell(n[2], n[1])
		}
	case askedMode:
		if len(n) == 2 && n[0] == pixelMouseMode {
			a.pixelMouse = n[1] == 1 || n[1] == 2 // set or reset, and so changeable
		}
	case askedSixelLimit:
		if len(n) == 4 && n[0] == geometryItem && n[1] == 0 && n[2] > 0 && n[3] > 0 {
			a.sixelLimit = image.Pt(n[2], n[3])
		}
	}
}

// plausibleCell is zero for a size that no font has.
func plausibleCell(width, height int) image.Point {
	const largest = 256
	if width < 1 || height < 1 || width > largest || height > largest {
		return image.Point{}
	}
	return image.Pt(width, height)
}

// drawsITerm2Images goes by a terminal's name, as the protocol has no query.
func drawsITerm2Images(name string) bool {
	return slices.ContainsFunc([]string{"iterm", "wezterm", "mintty"}, func(known string) bool {
		return strings.Contains(strings.ToLower(name), known)
	})
}

// multiplexed reports whether tmux or screen runs inside the real terminal.
// They lose pictures, and take the query for Kitty graphics as a window title.
func multiplexed(getenv func(string) string) bool {
	term := getenv("TERM")
	return getenv("TMUX") != "" || strings.HasPrefix(term, "tmux") || strings.HasPrefix(term, "screen")
}

// best prefers iTerm2's images, which travel as JPEG, to Kitty's PNG. A sixel
// cannot be fitted to cells of unknown size.
func (a capabilities) best(window window) Graphics {
	switch {
	case a.iterm2:
		return ITerm2
	case a.kitty:
		return Kitty
	case a.sixel && window.measured:
		return Sixel
	}
	return Blocks
}

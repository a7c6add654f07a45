package baseline

import (
	"image"
	"regexp"
	"slices"
)

// The sizes of carets, in points.
const (
	minCaretHeight, maxCaretHeight = 8, 48
	maxBarWidth, maxBlockWidth     = 4, 24
	maxUnderlineHeight             = 3
	// maxSteadyWidth is narrower, as there is less evidence that such a bar is a caret.
	maxSteadyWidth = 2
)

// MayBeCaret reports whether the difference is no larger than a caret.
func (d Difference) MayBeCaret() bool { return fitsCaret(d.Bounds) }

func fitsCaret(r image.Rectangle) bool { return r.Dx() <= maxBlockWidth && r.Dy() <= maxCaretHeight }

// hasCaretShape reports whether the difference is a filled bar, block or underline.
// A caret may lie over a few pixels of its own colour.
func (d Difference) hasCaretShape() bool {
	width, height := d.Bounds.Dx(), d.Bounds.Dy()
	upright := height >= minCaretHeight && width < height
	underline := height <= maxUnderlineHeight && width > maxBarWidth
	filled := 4*d.Count >= 3*width*height
	return d.MayBeCaret() && (upright || underline) && filled && (width <= maxBarWidth || d.hasEvenTop())
}

// hasEvenTop reports whether the top row differs by the same amount from end to end. A smoothed digit
// fills as much of its box as a block does, but unevenly. The ends may lie between two points, and be fainter.
func (d Difference) hasEvenTop() bool {
	const rounding = 2
	left, right, top := d.Bounds.Min.X, d.Bounds.Max.X-1, d.Bounds.Min.Y
	var amounts []int
	for x := left + 1; x < right; x++ {
		amounts = append(amounts, distance(d.expected.RGBAAt(x, top), d.actual.RGBAAt(x, top)))
	}
	return d.has(image.Pt(left, top)) && d.has(image.Pt(right, top)) && slices.Max(amounts)-slices.Min(amounts) <= rounding
}

// Field is the text field that has the keyboard's focus.
type Field struct {
	Frame image.Rectangle
	Text  string
}

var (
	// tallBar is text with a glyph that is nearly as tall as a caret.
	tallBar = regexp.MustCompile(`[|¦ǀ∣│┃｜❘▏▕]`)
	// barAtEdge is text that may have gained a bar without moving its other glyphs.
	// Any character beyond ASCII may be one.
	barAtEdge = regexp.MustCompile(`(?m)^\s*[lI1i!\x{80}-\x{10FFFF}]|[lI1i!\x{80}-\x{10FFFF}]\s*$`)
)

// HasBarShape reports whether the whole difference is one thin bar,
// which only the actual image has.
func (d Difference) HasBarShape() bool {
	bar := d.Bounds
	if !d.hasCaretShape() || bar.Dx() > maxSteadyWidth {
		return false
	}
	for x := bar.Min.X; x < bar.Max.X; x++ {
		// A glyph that has gone ends where the expected image changes colour.
		for _, end := range [][2]int{{bar.Min.Y, bar.Min.Y - 1}, {bar.Max.Y - 1, bar.Max.Y}} {
			if !d.has(image.Pt(x, end[0])) || differ(d.expected.RGBAAt(x, end[0]), d.expected.RGBAAt(x, end[1])) {
				return false
			}
		}
	}
	return true
}

// IsSteadyCaret reports whether the difference is a field's caret that does not blink.
// Ask only once nothing has blinked for a while: a blinking caret proves that the
// bar is something else.
func (d Difference) IsSteadyCaret(field Field) bool {
	return d.HasBarShape() && d.Bounds.In(field.Frame) && !tallBar.MatchString(field.Text) &&
		(!barAtEdge.MatchString(field.Text) || d.isTallerThanText(field.Frame))
}

// isTallerThanText reports whether there is text beside the bar, and the bar
// reaches both above and below it. The letter l stands on the same line as its neighbours.
func (d Difference) isTallerThanText(field image.Rectangle) bool {
	const border = 3
	bar := d.Bounds
	left, right := max(bar.Min.X-bar.Dy()/2, field.Min.X+border), min(bar.Max.X+bar.Dy()/2, field.Max.X-border)
	background := d.expected.RGBAAt(bar.Min.X, bar.Min.Y)
	var ink image.Rectangle
	for p := range points(image.Rect(left, bar.Min.Y, right, bar.Max.Y)) {
		if differ(d.expected.RGBAAt(p.X, p.Y), background) {
			ink = ink.Union(pixelAt(p))
		}
	}
	// Half the height rules out a hyphen or a quote, which every letter is taller than.
	return 2*ink.Dy() >= bar.Dy() && ink.Min.Y > bar.Min.Y && ink.Max.Y < bar.Max.Y
}

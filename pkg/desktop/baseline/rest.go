package baseline

import (
	"bytes"
	"image"
	"image/color"
	"math"
)

// Rest is consecutive captures in which nothing changes outside a mask, but for one caret.
type Rest struct {
	mask        *Mask
	first, last *image.RGBA
	// caret is the area that has changed.
	caret image.Rectangle
	// states are the different looks of the caret, and current is that of last.
	states  []*image.RGBA
	current int
	blinks  bool
}

// NewRest starts with a capture.
func NewRest(first *image.RGBA, mask *Mask) *Rest {
	return &Rest{mask: mask, first: first, last: first, states: []*image.RGBA{first}}
}

// Add takes the next capture, which has the same size. If that ends the rest, it
// returns what has changed.
func (r *Rest) Add(next *image.RGBA) (change Difference, atRest bool) {
	r.last = next
	if change = Compare(r.first, next, r.mask); change.Count > 0 {
		// The faintest part of a fade may show only in part of the caret.
		caret := r.caret.Union(change.Bounds)
		if !fitsCaret(caret) || caret != r.caret && !change.hasCaretShape() {
			return change, false
		}
		r.caret = caret
	}
	for i, state := range r.states {
		if r.sameCaret(state, next) {
			r.current, r.blinks = i, r.blinks || i != r.current
			return change, true
		}
	}
	r.current, r.states = len(r.states), append(r.states, next)
	return change, true
}

func (r *Rest) sameCaret(a, b *image.RGBA) bool {
	for p := range points(r.caret) {
		if differ(a.RGBAAt(p.X, p.Y), b.RGBAAt(p.X, p.Y)) && !r.mask.has(p) {
			return false
		}
	}
	return true
}

// IsStill reports whether not even a caret has changed.
func (r *Rest) IsStill() bool { return r.caret.Empty() }

// Blinks reports whether the caret has come back to an earlier state, which a
// glyph that was added or removed does not.
func (r *Rest) Blinks() bool { return r.blinks }

// Image is the last capture, or one with the caret off if that blinks.
func (r *Rest) Image() *image.RGBA {
	if !r.blinks {
		return r.last
	}
	off, _ := r.extremes()
	return off
}

// Compare compares a picture of the same size with the last capture. A caret that
// blinks may be at any stage of its fade in the picture, as long as all of it is.
func (r *Rest) Compare(expected *image.RGBA) Difference {
	last := Compare(expected, r.last, r.mask)
	if last.Count == 0 || !r.blinks {
		return last
	}
	if faded := Compare(expected, r.fadedLike(expected), r.mask); faded.Count < last.Count {
		return faded
	}
	return last
}

// extremes are the states in which the caret stands out the least and the most.
func (r *Rest) extremes() (off, on *image.RGBA) {
	least, most := math.MaxInt, -1
	for _, state := range r.states {
		contrast := 0
		for p := range points(r.caret) {
			for _, y := range []int{r.caret.Min.Y - 1, r.caret.Max.Y} {
				if image.Pt(p.X, y).In(state.Rect) {
					contrast += distance(state.RGBAAt(p.X, p.Y), state.RGBAAt(p.X, y))
				}
			}
		}
		if contrast < least {
			off, least = state, contrast
		}
		if contrast > most {
			on, most = state, contrast
		}
	}
	return off, on
}

// fadedLike is the last capture, with the caret at the opacity that is nearest to expected.
func (r *Rest) fadedLike(expected *image.RGBA) *image.RGBA {
	off, on := r.extremes()
	channels := func(img *image.RGBA, p image.Point) [3]float64 {
		c := img.RGBAAt(p.X, p.Y)
		return [3]float64{float64(c.R), float64(c.G), float64(c.B)}
	}
	var along, length float64 // a least-squares fit
	for p := range points(r.caret) {
		from, to, want := channels(off, p), channels(on, p), channels(expected, p)
		for i := range from {
			along += (want[i] - from[i]) * (to[i] - from[i])
			length += (to[i] - from[i]) * (to[i] - from[i])
		}
	}
	opacity := min(max(along/max(length, 1), 0), 1)
	faded := &image.RGBA{Pix: bytes.Clone(r.last.Pix), Stride: r.last.Stride, Rect: r.last.Rect}
	for p := range points(r.caret) {
		from, to := channels(off, p), channels(on, p)
		mix := func(i int) uint8 { return uint8(math.Round(from[i] + opacity*(to[i]-from[i]))) }
		faded.SetRGBA(p.X, p.Y, color.RGBA{mix(0), mix(1), mix(2), 255})
	}
	return faded
}

package baseline

import (
	"image"
	"iter"
	"slices"
)

// Mask is a set of an image's pixels.
type Mask struct {
	bounds image.Rectangle
	pixels []bool
}

// NewMask makes a mask of the areas, for an image with these bounds.
func NewMask(bounds image.Rectangle, areas ...image.Rectangle) *Mask {
	m := &Mask{bounds: bounds, pixels: make([]bool, bounds.Dx()*bounds.Dy())}
	for _, area := range areas {
		for p := range points(area.Intersect(bounds)) {
			m.set(p, true)
		}
	}
	return m
}

func (m *Mask) has(p image.Point) bool { return p.In(m.bounds) && m.pixels[p.Y*m.bounds.Dx()+p.X] }

func (m *Mask) set(p image.Point, to bool) { m.pixels[p.Y*m.bounds.Dx()+p.X] = to }

// CoversAll reports whether no pixel is left to compare.
func (m *Mask) CoversAll() bool { return !slices.Contains(m.pixels, false) }

// AddStored adds the frames that masked controls had in a picture of the same size,
// since a control's size may follow its text. Only a stored frame that overlaps one
// of controls counts.
func (m *Mask) AddStored(stored *Picture, controls []image.Rectangle) {
	if stored.masked.bounds != m.bounds || len(controls) == 0 {
		return
	}
	left := &Mask{bounds: m.bounds, pixels: slices.Clone(stored.masked.pixels)}
	for _, frame := range controls {
		for start := range points(frame.Intersect(m.bounds)) {
			left.takeConnected(start, func(p image.Point) { m.set(p, true) })
		}
	}
}

// takeConnected removes start and all that is joined to it, and visits each of those pixels.
func (m *Mask) takeConnected(start image.Point, visit func(image.Point)) {
	for queue := []image.Point{start}; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; m.has(p) {
			m.set(p, false)
			visit(p)
			queue = append(queue, image.Pt(p.X-1, p.Y), image.Pt(p.X+1, p.Y), image.Pt(p.X, p.Y-1), image.Pt(p.X, p.Y+1))
		}
	}
}

func points(r image.Rectangle) iter.Seq[image.Point] {
	return func(yield func(image.Point) bool) {
		for y := r.Min.Y; y < r.Max.Y; y++ {
			for x := r.Min.X; x < r.Max.X; x++ {
				if !yield(image.Pt(x, y)) {
					return
				}
			}
		}
	}
}

func pixelAt(p image.Point) image.Rectangle { return image.Rect(p.X, p.Y, p.X+1, p.Y+1) }

package baseline

import (
	"bytes"
	"image"
	"image/color"
	"iter"
)

// Noise is how far each of a pixel's red, green and blue may be off, out of 255.
// One pixel that is further off is a difference.
const Noise = 8

// Difference is where two images of one size differ, outside a mask.
type Difference struct {
	// Count is the number of pixels, and Bounds holds them all.
	Count  int
	Bounds image.Rectangle

	expected, actual *image.RGBA
	mask             *Mask
}

// Compare forgives only noise.
func Compare(expected, actual *image.RGBA, mask *Mask) Difference {
	d := Difference{expected: expected, actual: actual, mask: mask}
	for p := range d.pixels() {
		d.Count, d.Bounds = d.Count+1, d.Bounds.Union(pixelAt(p))
	}
	return d
}

func (d Difference) pixels() iter.Seq[image.Point] {
	return func(yield func(image.Point) bool) {
		width := d.actual.Rect.Dx()
		for y := range d.actual.Rect.Dy() {
			if bytes.Equal(d.expected.Pix[y*d.expected.Stride:][:4*width], d.actual.Pix[y*d.actual.Stride:][:4*width]) {
				continue
			}
			for x := range width {
				if p := image.Pt(x, y); d.has(p) && !yield(p) {
					return
				}
			}
		}
	}
}

func (d Difference) has(p image.Point) bool {
	return differ(d.expected.RGBAAt(p.X, p.Y), d.actual.RGBAAt(p.X, p.Y)) && !d.mask.has(p)
}

func differ(a, b color.RGBA) bool { return distance(a, b) > Noise }

func distance(a, b color.RGBA) int {
	apart := func(a, b uint8) int { return int(max(a, b) - min(a, b)) }
	return max(apart(a.R, b.R), apart(a.G, b.G), apart(a.B, b.B))
}

// Areas groups the pixels that lie near one another, from the top down.
func (d Difference) Areas() (areas []image.Rectangle) {
	const cellSide = 16
	cells := NewMask(image.Rectangle{Max: d.actual.Rect.Max.Div(cellSide).Add(image.Pt(1, 1))})
	inCell := map[image.Point]image.Rectangle{}
	for p := range d.pixels() {
		cell := p.Div(cellSide)
		cells.set(cell, true)
		inCell[cell] = inCell[cell].Union(pixelAt(p))
	}
	for start := range points(cells.bounds) {
		var area image.Rectangle
		cells.takeConnected(start, func(cell image.Point) { area = area.Union(inCell[cell]) })
		if !area.Empty() {
			areas = append(areas, area)
		}
	}
	return areas
}

// Draw shows the actual image in pale grey, with the mask in blue stripes, each
// differing pixel in red, and a box around each area.
func (d Difference) Draw() *image.RGBA {
	const margin, line = 8, 3
	red, orange := color.RGBA{R: 230, A: 255}, color.RGBA{R: 255, G: 140, A: 255}
	out := image.NewRGBA(d.actual.Rect)
	for p := range points(out.Rect) {
		c := d.actual.RGBAAt(p.X, p.Y)
		grey := uint8(170 + (int(c.R)+int(c.G)+int(c.B))/9)
		c = color.RGBA{grey, grey, grey, 255}
		if d.mask.has(p) {
			c = color.RGBA{grey - 60, grey - 30, 255, 255}
			if (p.X+p.Y)%8 < 2 {
				c = color.RGBA{70, 120, 230, 255}
			}
		}
		out.SetRGBA(p.X, p.Y, c)
	}
	for _, area := range d.Areas() {
		inside := area.Inset(-margin)
		for p := range points(inside.Inset(-line)) {
			if !p.In(inside) {
				out.SetRGBA(p.X, p.Y, orange)
			}
		}
	}
	for p := range d.pixels() {
		out.SetRGBA(p.X, p.Y, red)
	}
	return out
}

package picture

import (
	"hash/maphash"
	"image"
	"image/draw"
)

const tileSide = 64

// Tiles stands in for an image that is too large to keep, and still shows where another differs.
type Tiles struct {
	bounds image.Rectangle
	// sums has one for each tile, row by row.
	sums []uint64
}

// Tiles can be compared with others of the same Encoder.
func (e *Encoder) Tiles(img *image.RGBA) Tiles {
	t := Tiles{bounds: img.Rect}
	across := t.across()
	t.sums = make([]uint64, across*((img.Rect.Dy()+tileSide-1)/tileSide))
	for y := range img.Rect.Dy() {
		pixels, sums := row(img, y), t.sums[y/tileSide*across:]
		for x := range across {
			part := pixels[4*tileSide*x : min(4*tileSide*(x+1), len(pixels))]
			sums[x] = maphash.Comparable(e.seed, [2]uint64{sums[x], maphash.Bytes(e.seed, part)})
		}
	}
	return t
}

func (t Tiles) across() int { return (t.bounds.Dx() + tileSide - 1) / tileSide }

// ChangedSince holds every pixel of t that differs from an earlier image. It is all of t if their sizes differ.
func (t Tiles) ChangedSince(earlier Tiles) (changed image.Rectangle) {
	if t.bounds != earlier.bounds {
		return t.bounds
	}
	for i, sum := range t.sums {
		if sum != earlier.sums[i] {
			changed = changed.Union(image.Rect(0, 0, tileSide, tileSide).Add(image.Pt(i%t.across(), i/t.across()).Mul(tileSide)))
		}
	}
	return changed.Intersect(t.bounds)
}

// Crop is a part of an image, as an image of its own.
func Crop(img *image.RGBA, part image.Rectangle) *image.RGBA {
	if part == img.Rect {
		return img
	}
	cropped := image.NewRGBA(image.Rectangle{Max: part.Size()})
	draw.Draw(cropped, cropped.Rect, img, part.Min, draw.Src)
	return cropped
}

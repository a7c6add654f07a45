package picture

import (
	"encoding/binary"
	"image"
	"math"

	"golang.org/x/image/draw"

	"tart-remote/pkg/api"
)

// Fit shrinks size, keeping its shape, until it lies within bounds. A side of
// bounds that is zero sets no limit.
func Fit(size, bounds api.Size) api.Size {
	scale := 1.0
	if bounds.Width > 0 {
		scale = min(scale, float64(bounds.Width)/float64(size.Width))
	}
	if bounds.Height > 0 {
		scale = min(scale, float64(bounds.Height)/float64(size.Height))
	}
	shrink := func(side int) int { return max(1, int(math.Round(float64(side)*scale))) }
	return api.Size{Width: shrink(size.Width), Height: shrink(size.Height)}
}

// Scale returns an image at another size, or the image itself if it has that size.
func Scale(img *image.RGBA, size api.Size) *image.RGBA {
	// Bilinear sampling skips pixels, and so thin lines, below half size.
	for img.Rect.Dx() >= 2*size.Width && img.Rect.Dy() >= 2*size.Height {
		img = halve(img)
	}
	if SizeOf(img) == size {
		return img
	}
	scaled := image.NewRGBA(image.Rect(0, 0, size.Width, size.Height))
	draw.ApproxBiLinear.Scale(scaled, scaled.Rect, img, img.Rect, draw.Src, nil)
	return scaled
}

// halve averages each square of four pixels, all their channels at once.
func halve(img *image.RGBA) *image.RGBA {
	const alternate, half = 0x00ff00ff00ff00ff, 0x00020002
	small := image.NewRGBA(image.Rect(0, 0, img.Rect.Dx()/2, img.Rect.Dy()/2))
	for y := range small.Rect.Dy() {
		upper, lower, out := row(img, 2*y), row(img, 2*y+1), row(small, y)
		for x := range small.Rect.Dx() {
			a, b := binary.LittleEndian.Uint64(upper[8*x:]), binary.LittleEndian.Uint64(lower[8*x:])
			even, odd := a&alternate+b&alternate, a>>8&alternate+b>>8&alternate
			even, odd = (even+even>>32+half)>>2&alternate, (odd+odd>>32+half)>>2&alternate
			binary.LittleEndian.PutUint32(out[4*x:], uint32(even|odd<<8))
		}
	}
	return small
}

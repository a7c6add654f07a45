// Package baseline compares captures of a screen with a stored picture. It does no
// I/O. All images have one pixel for each point, and their origin at 0,0.
package baseline

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
)

const (
	// MaxBytes and MaxSide limit a stored picture.
	MaxBytes = 32 << 20
	MaxSide  = 8192

	// maskedAlpha marks where a masked control was when a picture was stored. The
	// pixels keep their colours, so they count again if the mask is dropped.
	maskedAlpha = 254
)

// Picture is a stored picture.
type Picture struct {
	// Image is opaque.
	Image *image.RGBA
	// masked has the pixels that are marked with maskedAlpha.
	masked *Mask
}

// CheckHeader reads the start of a file, and refuses what Decode would not take.
func CheckHeader(file io.Reader) error {
	header, err := png.DecodeConfig(file)
	if err != nil {
		return fmt.Errorf("it is not a PNG: %w", err)
	}
	if header.Width > MaxSide || header.Height > MaxSide {
		return fmt.Errorf("it is %dx%d, and the limit is %d pixels a side", header.Width, header.Height, MaxSide)
	}
	return nil
}

// Decode reads a PNG.
func Decode(data []byte) (*Picture, error) {
	if err := CheckHeader(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("it is a damaged PNG: %w", err)
	}
	marked := image.NewNRGBA(decoded.Bounds())
	draw.Draw(marked, marked.Rect, decoded, image.Point{}, draw.Src)
	p := &Picture{Image: &image.RGBA{Pix: marked.Pix, Stride: marked.Stride, Rect: marked.Rect}, masked: NewMask(marked.Rect)}
	for i := range p.masked.pixels {
		p.masked.pixels[i], p.Image.Pix[4*i+3] = marked.Pix[4*i+3] == maskedAlpha, 255
	}
	return p, nil
}

// Encode makes the PNG of a capture, and marks the frames of its masked controls.
func Encode(img *image.RGBA, controls ...image.Rectangle) ([]byte, error) {
	marked := &image.NRGBA{Pix: bytes.Clone(img.Pix), Stride: img.Stride, Rect: img.Rect}
	for _, frame := range controls {
		for p := range points(frame.Intersect(img.Rect)) {
			marked.Pix[marked.PixOffset(p.X, p.Y)+3] = maskedAlpha
		}
	}
	var out bytes.Buffer
	err := png.Encode(&out, marked)
	return out.Bytes(), err
}

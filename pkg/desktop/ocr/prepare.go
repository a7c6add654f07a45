package ocr

import (
	"fmt"
	"image"
)

// tesseract expects a scan: large dark letters on one light background. A screen has
// small letters of any colour on many backgrounds, among boxes and rules.

// retinaWidth is the width from which a capture's letters are large enough.
const retinaWidth = 2200

// prepare returns the image as a PGM file of dark text on white, and how many
// times larger that is.
func prepare(img *image.RGBA) (page []byte, zoom int) {
	zoom, density := 2, 1
	if img.Rect.Dx() >= retinaWidth {
		zoom, density = 1, 2
	}
	ink := inkOf(shadesOf(img), density)
	if zoom == 2 {
		ink = double(ink)
	}
	page = fmt.Appendf(nil, "P5 %d %d 255\n", ink.Rect.Dx(), ink.Rect.Dy())
	for _, amount := range ink.Pix {
		page = append(page, 255-amount)
	}
	return page, zoom
}

func shadesOf(img *image.RGBA) *image.Gray {
	shades := image.NewGray(img.Rect)
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			rgb := img.Pix[y*img.Stride+4*x:]
			shades.Pix[y*shades.Stride+x] = uint8((77*int(rgb[0]) + 150*int(rgb[1]) + 29*int(rgb[2])) >> 8)
		}
	}
	return shades
}

func double(small *image.Gray) *image.Gray {
	width, height := small.Rect.Dx(), small.Rect.Dy()
	large := image.NewGray(image.Rect(0, 0, 2*width, 2*height))
	for y := range 2 * height {
		near := small.Pix[y/2*small.Stride:]
		far := small.Pix[min(max(y/2+y%2*2-1, 0), height-1)*small.Stride:]
		for x := range 2 * width {
			here, beside := x/2, min(max(x/2+x%2*2-1, 0), width-1)
			large.Pix[y*large.Stride+x] = uint8((9*int(near[here]) + 3*int(near[beside]) + 3*int(far[here]) + int(far[beside])) / 16)
		}
	}
	return large
}

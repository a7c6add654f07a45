package ocr

import (
	"fmt"
	"image"
)

// tesseract expects a scan: large dark letters on one light ground. A screen has
// small letters of any colour on many grounds, among boxes and rules.

const (
	// retinaWidth is the width from which a capture's letters are large enough.
	retinaWidth = 2200
	// The ground of a pixel is the commonest shade in the tile around it.
	tile, tileMargin = 8, 8
	// ruleLength, in pixels of a plain screen, is longer than any letter's stroke.
	ruleLength = 40
)

// prepare returns the image as a PGM file of dark text on white, and how many
// times larger that is.
func prepare(img *image.RGBA) (page []byte, zoom int) {
	zoom, density := 2, 1
	if img.Rect.Dx() >= retinaWidth {
		zoom, density = 1, 2
	}
	ink := inkOf(shadesOf(img), density)
	eraseRules(ink, ruleLength*density)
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

// inkOf is how far each pixel stands out from its ground, lighter or darker.
// Faint text is strengthened, up to a point that leaves gradients blank.
func inkOf(shades *image.Gray, density int) *image.Gray {
	const faintest = 80
	ink := image.NewGray(shades.Rect)
	side := tile * density
	for top := 0; top < shades.Rect.Dy(); top += side {
		for left := 0; left < shades.Rect.Dx(); left += side {
			area := image.Rect(left, top, left+side, top+side).Intersect(shades.Rect)
			ground, contrast := groundOf(shades, area.Inset(-tileMargin*density).Intersect(shades.Rect))
			for y := area.Min.Y; y < area.Max.Y; y++ {
				for i := y*shades.Stride + area.Min.X; i < y*shades.Stride+area.Max.X; i++ {
					difference := int(shades.Pix[i]) - ground
					ink.Pix[i] = uint8(min(255, max(difference, -difference)*255/max(contrast, faintest)))
				}
			}
		}
	}
	return ink
}

// groundOf returns the commonest shade of an area, and how far the farthest is from it.
func groundOf(shades *image.Gray, area image.Rectangle) (ground, contrast int) {
	var counts [256]int
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for _, shade := range shades.Pix[y*shades.Stride:][area.Min.X:area.Max.X] {
			counts[shade]++
		}
	}
	darkest, lightest := 255, 0
	for shade, count := range counts {
		if count > 0 {
			darkest, lightest = min(darkest, shade), shade
		}
		if count > counts[ground] {
			ground = shade
		}
	}
	return ground, max(ground-darkest, lightest-ground)
}

// eraseRules removes the straight lines of boxes, which tesseract reads as
// letters, or as a picture with no text in it.
func eraseRules(ink *image.Gray, length int) {
	const visible = 24
	original := append([]byte(nil), ink.Pix...)
	sweep := func(start, step, count int) {
		run := 0
		for n := 0; n <= count; n++ {
			if n < count && original[start+n*step] >= visible {
				run++
				continue
			}
			for back := 1; run >= length && back <= run; back++ {
				ink.Pix[start+(n-back)*step] = 0
			}
			run = 0
		}
	}
	for y := range ink.Rect.Dy() {
		sweep(y*ink.Stride, 1, ink.Rect.Dx())
	}
	for x := range ink.Rect.Dx() {
		sweep(x, ink.Stride, ink.Rect.Dy())
	}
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

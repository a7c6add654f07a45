// Package picture scales, compares and encodes captures of a screen. Its images
// are opaque, and have their origin at 0,0.
package picture

import (
	"bytes"
	"hash/maphash"
	"image"
	"image/jpeg"
	"slices"
	"sync"

	"tart-remote/pkg/api"
)

const (
	// jpegQuality keeps small text easy to read.
	jpegQuality = 85
	// remembered lets an agent and a viewer each see both states of a caret.
	remembered = 4
)

// Encoder encodes images, and gives a still screen its last encoding again.
type Encoder struct {
	seed maphash.Seed

	mu     sync.Mutex
	recent []encoding
	// bands are those of the last PNG.
	bands []band
}

type encoding struct {
	order
	data []byte
}

type order struct {
	image  Fingerprint
	size   api.Size
	format api.Format
}

// Fingerprint is the same for images with the same pixels, and only for them.
type Fingerprint uint64

// NewEncoder makes an Encoder, which is safe to use from several goroutines.
func NewEncoder() *Encoder { return &Encoder{seed: maphash.MakeSeed()} }

// Fingerprint stands in for an image that is too large to keep.
func (e *Encoder) Fingerprint(img *image.RGBA) Fingerprint {
	return e.fingerprintRows(img, 0, img.Rect.Dy())
}

func (e *Encoder) fingerprintRows(img *image.RGBA, top, bottom int) Fingerprint {
	sum := maphash.Comparable(e.seed, img.Rect)
	for y := top; y < bottom; y++ {
		sum = maphash.Comparable(e.seed, [2]uint64{sum, maphash.Bytes(e.seed, row(img, y))})
	}
	return Fingerprint(sum)
}

// Encode scales an image to size and encodes it. The result must not be changed.
func (e *Encoder) Encode(img *image.RGBA, size api.Size, format api.Format) ([]byte, error) {
	wanted := order{e.Fingerprint(img), size, format}
	if data := e.recall(wanted); data != nil {
		return data, nil
	}
	var out bytes.Buffer
	var err error
	if scaled := Scale(img, size); format == api.JPEG {
		err = jpeg.Encode(&out, scaled, &jpeg.Options{Quality: jpegQuality})
	} else {
		err = e.encodePNG(&out, scaled)
	}
	if err != nil {
		return nil, api.Errorf(api.Failed, "cannot encode the screenshot: %w", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.recent = slices.Insert(e.recent[:min(len(e.recent), remembered-1)], 0, encoding{wanted, out.Bytes()})
	return out.Bytes(), nil
}

func (e *Encoder) recall(wanted order) []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, known := range e.recent {
		if known.order == wanted {
			return known.data
		}
	}
	return nil
}

// SizeOf is an image's size in pixels.
func SizeOf(img *image.RGBA) api.Size { return api.Size{Width: img.Rect.Dx(), Height: img.Rect.Dy()} }

// Changed is the smallest rectangle that holds every pixel in which two images differ.
func Changed(a, b *image.RGBA) image.Rectangle {
	if a.Rect != b.Rect {
		return a.Rect.Union(b.Rect)
	}
	var changed image.Rectangle
	for y := range a.Rect.Dy() {
		rowA, rowB := row(a, y), row(b, y)
		if bytes.Equal(rowA, rowB) {
			continue
		}
		first, last := 0, len(rowA)-1
		for rowA[first] == rowB[first] {
			first++
		}
		for rowA[last] == rowB[last] {
			last--
		}
		changed = changed.Union(image.Rect(first/4, y, last/4+1, y+1))
	}
	return changed
}

func row(img *image.RGBA, y int) []byte { return img.Pix[y*img.Stride:][:4*img.Rect.Dx()] }

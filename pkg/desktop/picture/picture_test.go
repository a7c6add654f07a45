package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"tart-remote/pkg/api"
)

// photo is smooth shapes with grain.
func photo(width, height int) *image.RGBA {
	random := rand.New(rand.NewPCG(1, 2))
	img := image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range img.Pix {
		x, y, channel := float64(i/4%width), float64(i/4/width), float64(i%4)
		img.Pix[i] = uint8(124+120*math.Sin(x/90+channel)*math.Cos(y/70)) + uint8(random.IntN(8))
		if channel == 3 {
			img.Pix[i] = 255
		}
	}
	return img
}

// withWindow puts a window full of text over the lower two thirds.
func withWindow(img *image.RGBA) *image.RGBA {
	random := rand.New(rand.NewPCG(3, 4))
	window := img.Rect
	window.Min.Y = window.Max.Y / 3
	draw.Draw(img, window, image.White, image.Point{}, draw.Src)
	for y := window.Min.Y + 13; y < window.Max.Y; y += 18 {
		pen := font.Drawer{Dst: img, Src: image.Black, Face: basicfont.Face7x13, Dot: fixed.P(4, y)}
		for range random.IntN(100) {
			pen.DrawString(string(rune(' ' + random.IntN(90))))
		}
	}
	return img
}

func TestAPNGHoldsEveryPixelHoweverItIsBanded(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	noise := photo(257, 300)
	for i := range noise.Pix {
		noise.Pix[i] = uint8(i*i/7) | uint8(i%4/3*255)
	}
	padded := photo(40, 9).SubImage(image.Rect(0, 0, 31, 9)).(*image.RGBA)
	for _, img := range []*image.RGBA{photo(1, 1), photo(3, 700), withWindow(photo(333, 643)), noise, padded} {
		data, err := NewEncoder().Encode(img, SizeOf(img), api.PNG)
		require.NoError(t, err)
		decoded, err := png.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		assert.Empty(t, Changed(img, decoded.(*image.RGBA)), "%v", img.Rect)
	}
}

func TestAPNGShowsAChangeInAnyRowAndKeepsTheOtherBands(t *testing.T) {
	encoder, img := NewEncoder(), photo(20, 2*bandRows+5)
	for y := range img.Rect.Dy() {
		before := encoder.bands
		img.Pix[img.PixOffset(7, y)]++
		data, err := encoder.Encode(img, SizeOf(img), api.PNG)
		require.NoError(t, err)
		decoded, err := png.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		require.Empty(t, Changed(img, decoded.(*image.RGBA)), "row %d", y)
		if y >= bandRows {
			require.Same(t, &before[0].deflated[0], &encoder.bands[0].deflated[0])
		}
	}
}

func TestOnlyAnUnchangedFrameGetsItsLastEncoding(t *testing.T) {
	encoder, size := NewEncoder(), api.Size{Width: 60, Height: 40}
	encode := func(img *image.RGBA, size api.Size, format api.Format) *byte {
		data, err := encoder.Encode(img, size, format)
		require.NoError(t, err)
		return &data[0]
	}
	first, changed := encode(photo(60, 40), size, api.PNG), photo(60, 40)
	changed.Pix[len(changed.Pix)-2]++
	assert.NotSame(t, first, encode(changed, size, api.PNG))
	assert.NotSame(t, first, encode(photo(60, 40), size, api.JPEG))
	assert.NotSame(t, first, encode(photo(60, 40), api.Size{Width: 30, Height: 20}, api.PNG))
	assert.Same(t, first, encode(photo(60, 40), size, api.PNG))
}

func TestHalvingAveragesFourPixels(t *testing.T) {
	img := withWindow(photo(64, 48))
	small := Scale(img, api.Size{Width: 32, Height: 24})
	for i, got := range small.Pix {
		at := img.PixOffset(i/4%32*2, i/4/32*2) + i%4
		sum := int(img.Pix[at]) + int(img.Pix[at+4]) + int(img.Pix[at+img.Stride]) + int(img.Pix[at+img.Stride+4])
		require.EqualValues(t, (sum+2)/4, got)
	}
}

func TestAThinLineSurvivesAnyShrinking(t *testing.T) {
	for column := 100; column < 110; column++ {
		img := image.NewRGBA(image.Rect(0, 0, 400, 40))
		draw.Draw(img, image.Rect(column, 0, column+1, 40), image.White, image.Point{}, draw.Src)
		small := Scale(img, api.Size{Width: 70, Height: 7})
		assert.NotEmpty(t, Changed(small, image.NewRGBA(small.Rect)), column)
	}
}

func TestFitShrinksAndKeepsTheShape(t *testing.T) {
	screen := api.Size{Width: 1600, Height: 900}
	for bounds, want := range map[api.Size]string{
		{}: "1600x900", {Width: 1280, Height: 800}: "1280x720", {Height: 450}: "800x450", {Width: 4000, Height: 4000}: "1600x900", {Width: 1}: "1x1",
	} {
		assert.Equal(t, want, Fit(screen, bounds).String())
	}
}

func TestChangedBoundsTheDifference(t *testing.T) {
	img := photo(30, 30)
	img.Set(3, 20, color.White)
	img.Set(29, 4, color.White)
	assert.Equal(t, image.Rect(3, 4, 30, 21), Changed(img, photo(30, 30)))
	assert.Equal(t, image.Rect(0, 0, 30, 40), Changed(img, photo(20, 40)))
}

func BenchmarkPNG(b *testing.B) {
	for name, img := range map[string]*image.RGBA{
		"window": withWindow(image.NewRGBA(image.Rect(0, 0, 1280, 800))), "photo": photo(1600, 900),
	} {
		for i := 3; i < len(img.Pix); i += 4 {
			img.Pix[i] = 255
		}
		for encoder, encode := range map[string]func(*bytes.Buffer) error{
			"ours":      func(out *bytes.Buffer) error { return NewEncoder().encodePNG(out, img) },
			"image-png": func(out *bytes.Buffer) error { return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(out, img) },
		} {
			b.Run(name+"/"+encoder, func(b *testing.B) {
				var out bytes.Buffer
				for b.Loop() {
					out.Reset()
					require.NoError(b, encode(&out))
				}
				b.ReportMetric(float64(out.Len()), "bytes")
			})
		}
	}
}

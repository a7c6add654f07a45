package desktop_test

import (
	"bytes"
	"image"
	"image/color"
	_ "image/png"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func decode(t *testing.T, picture *api.Picture) image.Image {
	t.Helper()
	img, format, err := image.Decode(bytes.NewReader(picture.Data))
	require.NoError(t, err)
	require.EqualValues(t, picture.Format, format)
	require.Equal(t, image.Rect(0, 0, picture.Size.Width, picture.Size.Height), img.Bounds())
	return img
}

func shade(img image.Image, x, y int) uint8 {
	return color.GrayModel.Convert(img.At(x, y)).(color.Gray).Y
}

func TestAPixelOfAScreenshotIsAPoint(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.scale = 2
		r.paint = func(img *image.RGBA, _ time.Duration) { fill(img, image.Rect(100, 60, 102, 62), 0) }
		region := &api.Rect{X: 40, Y: 20, Width: 30, Height: 20}
		for _, c := range []struct {
			shot api.Screenshot
			size string
			dot  image.Point
		}{
			{api.Screenshot{}, "200x120", image.Pt(50, 30)},
			{api.Screenshot{Fit: api.Size{Width: 1280, Height: 800}}, "200x120", image.Pt(50, 30)},
			{api.Screenshot{Native: true}, "400x240", image.Pt(101, 61)},
			{api.Screenshot{Region: region}, "30x20", image.Pt(10, 10)},
			{api.Screenshot{Region: region, Native: true}, "60x40", image.Pt(21, 21)},
		} {
			picture := r.outcome(shooting(c.shot)).Picture
			img := decode(t, picture)
			assert.Equal(t, c.size, picture.Size.String())
			assert.Equal(t, r.size, picture.Screen)
			assert.Zero(t, shade(img, c.dot.X, c.dot.Y))
			assert.EqualValues(t, 255, shade(img, c.dot.X+1, c.dot.Y+1))
		}
		small := r.outcome(shooting(api.Screenshot{Fit: api.Size{Width: 50, Height: 50}, Format: api.JPEG})).Picture
		assert.Equal(t, image.Pt(50, 30), decode(t, small).Bounds().Max)
	})
}

func TestSettlingShowsALateAnswerAndGivesUpOnAnAnimation(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.paint = func(img *image.RGBA, elapsed time.Duration) {
			if elapsed > 200*time.Millisecond {
				fill(img, img.Rect, uint8(min(elapsed.Milliseconds(), 600)/10))
			}
		}
		assert.EqualValues(t, 60, shade(decode(t, r.outcome(shooting(api.Screenshot{Settle: true})).Picture), 5, 5))
		assert.Less(t, r.elapsed(), time.Second)

		r.paint = func(img *image.RGBA, elapsed time.Duration) { fill(img, img.Rect, uint8(elapsed.Milliseconds()/10)) }
		assert.NotNil(t, r.outcome(shooting(api.Screenshot{Settle: true})).Picture)
		assert.Less(t, r.elapsed(), 3*time.Second)
	})
}

func TestStableIgnoresACaretAndNothingElse(t *testing.T) {
	type painter = func(img *image.RGBA, tick int)
	for name, c := range map[string]struct {
		paint  painter
		stable bool
	}{
		"still":        {func(*image.RGBA, int) {}, true},
		"block caret":  {func(img *image.RGBA, tick int) { fill(img, image.Rect(10, 10, 30, 50), uint8(tick/2%2*255)) }, true},
		"fading caret": {func(img *image.RGBA, tick int) { fill(img, image.Rect(10, 10, 14, 50), uint8(tick*40)) }, true},
		"spinner":      {func(img *image.RGBA, tick int) { fill(img, image.Rect(10, 10, 42, 42), uint8(tick*40)) }, false},
		"progress bar": {func(img *image.RGBA, tick int) { fill(img, image.Rect(0, 10, 4*tick, 20), 0) }, false},
		"flashing":     {func(img *image.RGBA, tick int) { fill(img, img.Rect, uint8(tick/2%2*255)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(t *testing.T, r *rig) {
				r.scale = 2
				r.paint = func(img *image.RGBA, elapsed time.Duration) { c.paint(img, int(elapsed.Milliseconds()/100)) }
				err := r.do(waiting(api.Wait{Stable: true, Timeout: 3 * time.Second}))
				if !c.stable {
					fails(t, err, api.TimedOut, "still changing after 3s")
					return
				}
				require.NoError(t, err)
				assert.Less(t, r.elapsed(), 600*time.Millisecond)
			})
		})
	}
}

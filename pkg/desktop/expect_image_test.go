package desktop_test

import (
	"bytes"
	"image"
	"image/png"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

// draws paints black rectangles, in points, on the white screen.
func (r *rig) draws(shapes func(since time.Duration) []image.Rectangle) {
	began := r.elapsed()
	r.paint = func(img *image.RGBA, now time.Duration) {
		for _, shape := range shapes(now - began) {
			fill(img, image.Rectangle{Min: shape.Min.Mul(r.scale), Max: shape.Max.Mul(r.scale)}, 0)
		}
	}
}

func (r *rig) drawsStill(shapes ...image.Rectangle) {
	r.draws(func(time.Duration) []image.Rectangle { return shapes })
}

// drawsWhile draws a shape while a condition holds.
func (r *rig) drawsWhile(shape image.Rectangle, shows func(since time.Duration) bool) {
	r.draws(func(since time.Duration) []image.Rectangle {
		if shows(since) {
			return []image.Rectangle{shape}
		}
		return nil
	})
}

func (r *rig) screenshotOf(region *api.Rect) api.ExpectedImage {
	return api.ExpectedImage{Path: "a.png", Region: region, Data: r.outcome(api.Step{Screenshot: &api.Screenshot{Region: region}}).Picture.Data}
}

func imageStep(expected api.ExpectedImage, masks ...api.Mask) api.Step {
	expected.Masks = masks
	return api.Step{Expect: &api.Expect{Image: expected, Locator: api.Locator{Timeout: 2 * time.Second}}}
}

var (
	caretBar = image.Rect(50, 20, 51, 36)
	dot      = image.Rect(60, 70, 62, 72)
)

func TestAPictureThatDiffersSaysWhereAndShowsIt(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.scale = 2
		expected := r.screenshotOf(&api.Rect{X: 40, Y: 50, Width: 60, Height: 40})
		require.NoError(t, r.do(imageStep(expected)))

		r.drawsStill(dot)
		err := r.do(imageStep(expected))
		fails(t, err, api.TimedOut, "4 pixels differ, in the region 60,70,2,2")
		mismatch := api.AsError(err).Mismatch
		assert.Equal(t, api.Point{X: 40, Y: 50}, mismatch.Origin)
		assert.Equal(t, expected.Data, mismatch.Expected)
		for _, data := range [][]byte{mismatch.Actual, mismatch.Difference} {
			img, err := png.Decode(bytes.NewReader(data))
			require.NoError(t, err)
			assert.NotEqual(t, img.At(19, 19), img.At(20, 20))
		}

		expected.Region = nil
		fails(t, r.do(imageStep(expected)), api.TimedOut, "which is 60x40, but after 2s what is compared is 200x120")
	})
}

func TestAPictureIsComparedOnlyAtRest(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		expected := r.screenshotOf(nil)
		for _, late := range []image.Rectangle{dot, caretBar} {
			r.drawsWhile(late, func(since time.Duration) bool { return since > 300*time.Millisecond })
			fails(t, r.do(imageStep(expected)), api.TimedOut, "pixels differ")
		}
		r.drawsWhile(dot, func(since time.Duration) bool { return since < 1500*time.Millisecond })
		require.NoError(t, r.do(imageStep(expected)), "it tries again")

		r.drawsWhile(dot, func(since time.Duration) bool { return since/(200*time.Millisecond)%2 == 0 })
		fails(t, r.do(imageStep(expected)), api.TimedOut, "still changing, in the region 60,70,2,2")
		require.NoError(t, r.do(imageStep(expected, "55,65,10,10")))
		expected.Update = true
		fails(t, r.do(imageStep(expected)), api.TimedOut, "still changing")
	})
}

func TestABarIsACaretOnlyIfItBlinksOrItsFieldHasTheFocus(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		without := r.screenshotOf(nil)
		r.drawsStill(caretBar)
		with := r.screenshotOf(nil)
		fails(t, r.do(imageStep(without)), api.TimedOut, "16 pixels differ")

		field := node("textfield", "Name", 0, 0, api.Focused)
		field.Frame = api.Rect{X: 10, Y: 15, Width: 100, Height: 26}
		r.runs(field)
		require.NoError(t, r.do(imageStep(without)))
		r.drawsStill()
		fails(t, r.do(imageStep(with)), api.TimedOut, "16 pixels differ")

		isOn := func(since time.Duration) bool { return since%(1200*time.Millisecond) < 800*time.Millisecond }
		r.draws(func(since time.Duration) []image.Rectangle {
			if isOn(since) {
				return []image.Rectangle{caretBar, caretBar.Add(image.Pt(4, 0))}
			}
			return []image.Rectangle{caretBar}
		})
		fails(t, r.do(imageStep(without)), api.TimedOut, "pixels differ")

		r.runs()
		r.drawsWhile(caretBar, isOn)
		require.NoError(t, r.do(imageStep(with), imageStep(without)))
	})
}

func TestAMaskNeverHidesNothingOrEverything(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		expected := r.screenshotOf(&api.Rect{X: 40, Y: 50, Width: 60, Height: 40})
		r.runs(node("text", "Clock", 60, 70), node("text", "Clock", 80, 80), node("text", "Far", 150, 10))
		r.drawsStill(dot, dot.Add(image.Pt(20, 10)))
		require.NoError(t, r.do(imageStep(expected, "Clock")))

		fails(t, r.do(imageStep(expected, "Clock", "Clocks")), api.TimedOut, `nothing matches the mask "Clocks"`)
		fails(t, r.do(imageStep(expected, "Clock", "Far")), api.TimedOut, `the mask "Far" covers nothing`)
		fails(t, r.do(imageStep(expected, "Clock", "0,0,30,30")), api.Usage, "lies outside 40,50,60,40")
		fails(t, r.do(imageStep(expected, "0,0,70,120", "70,0,130,120")), api.Usage, "the masks cover all")
	})
}

func TestAControlsPictureFollowsTheControl(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		shows := func(chart desktop.Node) {
			r.runs(chart)
			r.drawsStill(dot.Add(image.Pt(chart.Frame.X-55, chart.Frame.Y-65)))
		}
		shows(node("image", "Chart", 60, 70))
		step := imageStep(api.ExpectedImage{Path: "a.png", Update: true})
		step.Expect.Label = "Chart"
		step.Expect.Image = api.ExpectedImage{Path: "a.png", Data: r.outcome(step).NewImage.Data}

		shows(node("image", "Chart", 120, 30))
		require.NoError(t, r.do(step))
		r.drawsStill()
		fails(t, r.do(step), api.TimedOut, "4 pixels differ, in the region 115,30,2,2")
	})
}

func TestAPictureIsReplacedOnlyIfItNeverMatches(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		expected := r.screenshotOf(nil)
		expected.Update = true
		r.drawsWhile(dot, func(since time.Duration) bool { return since < 1900*time.Millisecond })
		assert.Nil(t, r.outcome(imageStep(expected)).NewImage)

		r.drawsStill(dot)
		expected.Data, expected.Update = r.outcome(imageStep(expected)).NewImage.Data, false
		require.NoError(t, r.do(imageStep(expected)))
	})
}

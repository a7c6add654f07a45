package desktop_test

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func (r *rig) asPerson(viewer api.ViewerID, steps ...api.Step) error {
	return r.Perform(r.t.Context(), api.Batch{Viewer: viewer, Steps: steps}, nil)
}

func (r *rig) attend(viewer api.ViewerID) (leave func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	ended := background(func() error { return r.Attend(ctx, viewer) })
	return func() { cancel(); <-ended }
}

func (r *rig) next(after api.View) api.View {
	r.t.Helper()
	view, err := r.NextView(r.t.Context(), api.ViewRequest{After: after.Version, Fit: api.Size{Width: 100, Height: 100}})
	require.NoError(r.t, err)
	return view
}

func TestAViewComesOnlyWhenTheScreenOrTheControlChanges(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.paint = func(img *image.RGBA, elapsed time.Duration) {
			if elapsed >= 20*time.Second {
				fill(img, img.Rect, 0)
			}
		}
		first := r.next(api.View{})
		assert.Zero(t, r.elapsed())
		assert.Equal(t, "100x60", first.Picture.Size.String())
		second := r.next(first)
		assert.InDelta(t, 20, r.elapsed().Seconds(), 0.3)
		assert.Zero(t, shade(decode(t, &second.Picture), 5, 5))

		defer r.attend("ann")()
		require.NoError(t, r.asPerson("ann", clickAt(1, 1)))
		third := r.next(second)
		assert.EqualValues(t, "ann", third.Controller)
		assert.Empty(t, r.next(third).Controller)
		assert.InDelta(t, 140, r.elapsed().Seconds(), 0.6)
	})
}

func TestViewersShareCapturesAndStandBackForAnAgent(t *testing.T) {
	captures := func(viewers int, meanwhile func(*rig)) (count int) {
		scenario(t, func(t *testing.T, r *rig) {
			r.paint = func(img *image.RGBA, elapsed time.Duration) { fill(img, img.Rect, uint8(elapsed.Milliseconds()/10)) }
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			for range viewers {
				go func() {
					for view := (api.View{}); ctx.Err() == nil; {
						view, _ = r.NextView(ctx, api.ViewRequest{After: view.Version})
					}
				}()
			}
			meanwhile(r)
			time.Sleep(time.Minute)
			r.with(func() { count = r.captures })
		})
		return count
	}
	assert.InDelta(t, 26, captures(1, func(*rig) {}), 7)
	assert.InDelta(t, 26, captures(5, func(*rig) {}), 7)
	assert.InDelta(t, 36, captures(5, func(r *rig) { require.NoError(r.t, r.asPerson("ann", clickAt(1, 1))) }), 7, "a person waits to see their input")
	assert.InDelta(t, 5, captures(5, func(r *rig) {
		require.NoError(r.t, r.do(typing(strings.Repeat("a", 100))))
		assert.Equal(r.t, time.Second, r.elapsed())
	}), 1)
	assert.InDelta(t, 5, captures(5, func(r *rig) { require.NoError(r.t, r.do(clickAt(1, 1))) }), 1, "the next command may follow")
}

func TestAPersonTakesOverAtOnceAndAgentsMayOnlyLook(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		typist := background(func() error { return r.do(typing(strings.Repeat("a", 1000))) })
		queued := background(func() error { return r.do(clickAt(9, 9)) })
		require.NoError(t, r.asPerson("ann", clickAt(1, 1)))
		for _, err := range []error{<-typist, <-queued, r.do(typing("b")), r.do(clickOn("Save")), r.asPerson("bob", clickAt(2, 2))} {
			fails(t, err, api.Refused, "a person has control")
		}
		require.NoError(t, r.do(shooting(api.Screenshot{}), waiting(api.Wait{Stable: true})))
		assert.Equal(t, []string{"helper 'a'", "helper click 1,1 left 1"}, r.arrived())
	})
}

func TestControlLapsesAfterTwoIdleMinutes(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		defer r.attend("ann")()
		for range 2 {
			require.NoError(t, r.asPerson("ann", clickAt(1, 1)))
			time.Sleep(119 * time.Second)
			fails(t, r.do(clickAt(2, 2)), api.Refused, "a person has control")
		}
		time.Sleep(time.Second)
		require.NoError(t, r.do(clickAt(2, 2)))
	})
}

func TestControlEndsWhenItsViewerLeaves(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		annLeaves, bobLeaves := r.attend("ann"), r.attend("bob")
		require.NoError(t, r.do(clickAt(2, 2)), "watching takes nothing")
		require.NoError(t, r.asPerson("ann", clickAt(1, 1)))
		bobLeaves()
		fails(t, r.do(clickAt(2, 2)), api.Refused, "a person has control")
		annLeaves()
		require.NoError(t, r.do(clickAt(2, 2)))
	})
}

func TestAViewerThatDoesNotAttendSoonLosesControl(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.asPerson("ann", clickAt(1, 1)))
		time.Sleep(2 * time.Second)
		fails(t, r.do(clickAt(2, 2)), api.Refused, "a person has control")
		time.Sleep(3 * time.Second)
		require.NoError(t, r.do(clickAt(2, 2)))
	})
}

func TestControlOutlivesAViewersEarlierConnection(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		earlierEnds := r.attend("ann")
		defer r.attend("ann")()
		require.NoError(t, r.asPerson("ann", clickAt(1, 1)))
		earlierEnds()
		time.Sleep(time.Minute)
		fails(t, r.do(clickAt(2, 2)), api.Refused, "a person has control")
	})
}

func TestPatchesAddUpToTheScreen(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		random := rand.New(rand.NewPCG(1, 2))
		var spots []image.Rectangle
		r.paint = func(img *image.RGBA, _ time.Duration) {
			for i, spot := range spots {
				fill(img, spot, uint8(i))
			}
		}
		patch := func(after uint64) api.View {
			view, err := r.NextView(t.Context(), api.ViewRequest{After: after, Patch: true})
			require.NoError(t, err)
			return view
		}
		view := patch(0)
		require.Equal(t, view.Picture.Screen, view.Picture.Size)
		shown := image.NewRGBA(image.Rect(0, 0, view.Picture.Size.Width, view.Picture.Size.Height))
		for range 50 {
			draw.Draw(shown, shown.Rect.Add(image.Point(view.Origin)), decode(t, &view.Picture), image.Point{}, draw.Src)
			whole := image.NewRGBA(shown.Rect)
			draw.Draw(whole, whole.Rect, decode(t, new(patch(12345).Picture)), image.Point{}, draw.Src)
			require.True(t, bytes.Equal(whole.Pix, shown.Pix), "after %v", spots)

			corner := image.Pt(random.IntN(shown.Rect.Dx()), random.IntN(shown.Rect.Dy()))
			spots = append(spots, image.Rectangle{Min: corner, Max: corner.Add(image.Pt(2+random.IntN(9), 2+random.IntN(9)))})
			view = patch(view.Version)
			require.LessOrEqual(t, max(view.Picture.Size.Width, view.Picture.Size.Height), 128)
		}

		require.NoError(t, r.asPerson("ann"))
		view = patch(view.Version)
		assert.EqualValues(t, "ann", view.Controller, "a batch with no steps takes control")
		assert.Empty(t, view.Picture.Data)
	})
}

func TestAChangeOfControlDoesNotWaitForASlowCapture(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.paint = func(*image.RGBA, time.Duration) { time.Sleep(2 * time.Second) }
		first, err := r.NextView(t.Context(), api.ViewRequest{Patch: true})
		require.NoError(t, err)
		before := r.elapsed()
		require.NoError(t, r.asPerson("ann"))
		second, err := r.NextView(t.Context(), api.ViewRequest{After: first.Version, Patch: true})
		require.NoError(t, err)
		assert.EqualValues(t, "ann", second.Controller)
		assert.Equal(t, first.Picture.Screen, second.Picture.Screen)
		assert.Less(t, r.elapsed()-before, 100*time.Millisecond)
	})
}

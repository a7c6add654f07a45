package desktop

import (
	"context"
	"image"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/picture"
	"tart-remote/pkg/wait"
)

const (
	// stableFor is how long the screen must rest to be stable.
	stableFor = 500 * time.Millisecond
	// A screenshot that settles waits for settledFor of rest once the screen
	// has answered the input, for answerWithin until it has, and for settleLimit in all.
	settledFor   = 100 * time.Millisecond
	answerWithin = 300 * time.Millisecond
	settleLimit  = 2 * time.Second
	// captureGap leaves the guest time to draw.
	captureGap = 40 * time.Millisecond

	// The largest carets, in points.
	caretHeight, barCaretWidth, blockCaretWidth = 48, 4, 24
)

// stillness follows a screen through its captures, and knows since when nothing
// but a caret has changed.
type stillness struct {
	encoder *picture.Encoder
	base    shot
	since   time.Time
	// changed bounds what has differed from base, and looks holds the ways in which it did.
	changed image.Rectangle
	looks   map[picture.Fingerprint]bool
}

func (d *Desktop) stillSince(base shot) *stillness {
	return &stillness{encoder: d.encoder, base: base, since: time.Now(), looks: map[picture.Fingerprint]bool{}}
}

// holds reports whether the screen is still at rest in a later capture. A caret
// is a bar, which may fade, or a block that is on or off; a spinner is neither.
func (s *stillness) holds(next shot) bool {
	changed := picture.Changed(s.base.Image, next.Image)
	if changed.Empty() {
		return true
	}
	s.changed = s.changed.Union(changed)
	width, height := float64(s.changed.Dx())/next.scale(), float64(s.changed.Dy())/next.scale()
	if height > caretHeight || width > blockCaretWidth {
		return false
	}
	s.looks[s.encoder.Fingerprint(next.Image)] = true
	return width <= barCaretWidth || len(s.looks) == 1
}

// watch is a wait for the screen to rest.
type watch struct {
	only   api.DriverName
	region *api.Rect
	// rest is needed at first, and restAfterChange once something has changed.
	rest, restAfterChange time.Duration
	limit                 time.Duration
}

// awaitRest returns the last capture, and whether the screen came to rest in time.
func (d *Desktop) awaitRest(ctx context.Context, w watch, first shot) (shot, bool, error) {
	deadline := time.Now().Add(w.limit)
	still := d.stillSince(first)
	for {
		if err := wait.Sleep(ctx, captureGap); err != nil {
			return shot{}, false, err
		}
		next, err := d.capture(ctx, w.only, w.region)
		if err != nil {
			return shot{}, false, err
		}
		holds := still.holds(next)
		if !holds {
			still, w.rest = d.stillSince(next), w.restAfterChange
		}
		if rested := holds && time.Since(still.since) >= w.rest; rested || time.Now().After(deadline) {
			return next, rested, nil
		}
	}
}

// settle gives the screen a moment to answer the last input, and to stop changing.
func (d *Desktop) settle(ctx context.Context, only api.DriverName, region *api.Rect, first shot) (shot, error) {
	w := watch{only: only, region: region, rest: answerWithin, restAfterChange: settledFor, limit: settleLimit}
	if shown := d.shown.Load(); region == nil && shown != 0 && shown != uint64(d.encoder.Fingerprint(first.Image)) {
		w.rest = settledFor
	}
	last, _, err := d.awaitRest(ctx, w, first)
	return last, err
}

func (d *Desktop) awaitStable(ctx context.Context, only api.DriverName, timeout time.Duration) error {
	first, err := d.capture(ctx, only, nil)
	if err != nil {
		return err
	}
	w := watch{only: only, rest: stableFor, restAfterChange: stableFor, limit: max(timeout, stableFor)}
	if _, rested, err := d.awaitRest(ctx, w, first); err != nil || rested {
		return err
	}
	return api.Errorf(api.TimedOut, "the screen was still changing after %s", timeout).
		WithFix("give a longer --timeout, or wait for a text with --text or --gone")
}

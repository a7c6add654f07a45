package desktop

import (
	"context"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

// These lie above the toolkits' defaults.
const (
	doubleClickDistance = 8
	doubleClickTime     = 550 * time.Millisecond
	// GTK 3 allows 800 ms from the first press to a third.
	tripleClickTime = 850 * time.Millisecond
)

// lastPress keeps an app from counting a press together with the one before. That would
// open a file that was clicked twice, or have a drag select whole words.
type lastPress struct {
	at api.Point
	// until is when a press nearby counts as a first again.
	until time.Time
}

// pressOf is where a step presses a button, and how often. That is zero for most steps.
func pressOf(step api.Step) (at api.Point, count int) {
	switch {
	case step.Click != nil:
		return step.Click.At, step.Click.Count
	case step.Drag != nil:
		return step.Drag.From, 1
	}
	return at, 0
}

// note comes after a step has been sent.
func (p *lastPress) note(step api.Step) {
	switch at, count := pressOf(step); {
	case count == 1:
		*p = lastPress{at, time.Now().Add(doubleClickTime)}
	case count > 1:
		*p = lastPress{at, time.Now().Add(tripleClickTime)}
	}
}

// awaitNewSeries waits until a press at a point would count as a first. If it had to wait,
// something else may lie there by now.
func (p *lastPress) awaitNewSeries(ctx context.Context, at api.Point) (waited bool, err error) {
	delay := time.Until(p.until)
	if delay <= 0 || distance(api.Rect{X: p.at.X, Y: p.at.Y}.Image(), at) > doubleClickDistance {
		return false, nil
	}
	return true, wait.Sleep(ctx, delay)
}

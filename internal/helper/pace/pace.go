// Package pace times the helper's input: pauses, waits and the path of a drag.
package pace

import (
	"context"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/wait"
)

// Until asks, at first often, until the condition holds or fails, and reports
// whether it held within the limit.
func Until(ctx context.Context, limit time.Duration, condition func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for pause := 500 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		late := time.Now().After(deadline) // first, so that a stalled guest gets one more look
		if held, err := condition(); held || err != nil || late {
			return held, err
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return false, err
		}
	}
}

// Glide moves along a drag, with a rest at each end. Apps take a single jump
// for a click, and need a moment to accept a drop.
func Glide(ctx context.Context, drag api.Drag, move func(api.Point) error) error {
	const steps, step, rest = 20, 10 * time.Millisecond, 80 * time.Millisecond
	pause := rest
	for i := 1; i <= steps; i++ {
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
		at := api.Point{X: drag.From.X + (drag.To.X-drag.From.X)*i/steps, Y: drag.From.Y + (drag.To.Y-drag.From.Y)*i/steps}
		if err := move(at); err != nil {
			return err
		}
		pause = step
	}
	return wait.Sleep(ctx, rest)
}

// Beside is a point next to p that lies on the screen if p does.
func Beside(p api.Point) api.Point {
	if p.X > 0 {
		return api.Point{X: p.X - 1, Y: p.Y}
	}
	return api.Point{X: 1, Y: p.Y}
}

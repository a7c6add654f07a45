package desktop

import (
	"context"
	"image"

	"tart-remote/pkg/api"
)

// onScreen brings a window to the front, and turns a point from its top left corner into a point of the
// screen. It keeps the input lock, and fails with notYet.
func (b *batchRun) onScreen(ctx context.Context, title string, offset api.Point) (api.Point, error) {
	if title == "" {
		return offset, nil
	}
	if err := b.lockInput(ctx); err != nil {
		return offset, err
	}
	ctx = b.turn.ctx
	window, err := b.findWindow(ctx, b.batch.Driver, title)
	if err == nil && !window.InFrontWindow {
		if err = b.raise(ctx, window); err == nil {
			window, err = b.findWindow(ctx, b.batch.Driver, title) // it may have been minimized
		}
	}
	if err != nil {
		return offset, err
	}
	if size := (api.Size{Width: window.Frame.Width, Height: window.Frame.Height}); !offset.In(size) {
		return offset, pending(api.Errorf(api.TimedOut, "the point %s is outside the window %q, which is %s", offset, window.Label, size).
			WithFix("with --window, a point counts from that window's top left corner"))
	}
	at := api.Point(image.Point(offset).Add(window.Frame.Image().Min))
	top, err := askNamer(ctx, b, func(namer Namer) (Node, error) { return namer.WindowAt(ctx, at) })
	if err == nil && top.Identity != window.Identity {
		err = pending(api.Errorf(api.TimedOut, "the point %s of the window %q is covered by %q of %s", offset, window.Label, top.Label, top.Value).WithPoint(at))
	}
	return at, err
}

// pressPoint is onScreen for a point at which a button is to go down.
func (b *batchRun) pressPoint(ctx context.Context, title string, offset api.Point) (api.Point, error) {
	at, err := b.onScreen(ctx, title, offset)
	if err == nil {
		err = b.lockInput(ctx)
	}
	if err != nil {
		return at, err
	}
	if waited, err := b.lastPress.awaitNewSeries(b.turn.ctx, at); !waited || err != nil {
		return at, err
	}
	return b.onScreen(ctx, title, offset)
}

func askNamer[Result any](ctx context.Context, b *batchRun, ask func(Namer) (Result, error)) (Result, error) {
	return askDriver(ctx, b.Desktop, need{ability: abilityWindows, only: b.batch.Driver, optional: true}, func(tree Tree) (result Result, err error) {
		if namer, able := tree.(Namer); able {
			return ask(namer)
		}
		return result, api.Errorf(api.Failed, "this guest's driver cannot tell what is at a point")
	})
}

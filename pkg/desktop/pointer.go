package desktop

import (
	"context"

	"tart-remote/pkg/api"
)

func clickInput(click api.Click) input {
	in := newInput(api.Step{Click: &click}, api.AbilityPointer, Pointer.Click, click)
	in.at = &click.At
	return in
}

func moveInput(move api.Move) input {
	in := newInput(api.Step{Move: &move}, api.AbilityPointer, Pointer.Move, move.Point)
	in.at = &move.Point
	return in
}

func dragInput(drag api.Drag) input {
	in := newInput(api.Step{Drag: &drag}, api.AbilityPointer, Pointer.Drag, drag)
	in.at = &drag.From
	return in
}

func scrollInput(scroll api.Scroll) input {
	in := newInput(api.Step{Scroll: &scroll}, api.AbilityPointer, Pointer.Scroll, scroll)
	in.at = scroll.At
	return in
}

// pointerAction is input at a point, or on the control that locator names.
// inputAt gives the same input at that control's point.
func (b *batchRun) pointerAction(in input, locator api.Locator, how Action, inputAt func(api.Point) input) action {
	if !locator.IsSet() && locator.Window == "" {
		return b.inputAction(in)
	}
	return b.controlAction(func(ctx context.Context) (err error) {
		var found target
		if locator.IsSet() {
			found, err = b.aim(ctx, locator, how)
		} else {
			place := b.onScreen
			if how == Aim {
				place = b.pressPoint
			}
			err = b.retry(ctx, locator.Timeout, func(bool) (err error) {
				found.at, err = place(ctx, locator.Window, *in.at)
				return err
			})
		}
		if err != nil {
			return err
		}
		return b.send(ctx, inputAt(found.at))
	}, in)
}

func (b *batchRun) clickAction(click api.Click) action {
	return b.pointerAction(clickInput(click), click.Locator, Aim, func(at api.Point) input {
		click.Locator, click.At = api.Locator{}, at
		return clickInput(click)
	})
}

func (b *batchRun) moveAction(move api.Move) action {
	return b.pointerAction(moveInput(move), move.Locator, Hover, func(at api.Point) input { return moveInput(api.Move{Point: at}) })
}

func (b *batchRun) scrollAction(scroll api.Scroll) action {
	return b.pointerAction(scrollInput(scroll), scroll.Locator, Hover, func(at api.Point) input {
		scroll.Locator, scroll.At = api.Locator{}, &at
		return scrollInput(scroll)
	})
}

func (b *batchRun) dragAction(drag api.Drag) action {
	if drag.ToLabel == "" && drag.Window == "" {
		return b.pointerAction(dragInput(drag), drag.Locator, Aim, func(at api.Point) input { return dragInput(api.Drag{From: at, To: drag.To}) })
	}
	return b.controlAction(func(ctx context.Context) error { return b.dragOnto(ctx, drag) }, dragInput(drag))
}

// dragOnto needs both ends in view at once, and finding one may scroll the other away.
func (b *batchRun) dragOnto(ctx context.Context, drag api.Drag) error {
	source := b.newSearch(drag.Locator, Aim)
	end := b.newSearch(api.Locator{Label: drag.ToLabel, Window: drag.Window, Timeout: drag.Timeout}, Aim)
	source.byOCR, end.byOCR, end.isDropTarget = true, true, true
	var from, to target
	err := b.retry(ctx, drag.Timeout, func(last bool) (err error) {
		if drag.IsSet() {
			from, err = source.attempt(ctx, last)
		} else {
			from.at, err = b.pressPoint(ctx, drag.Window, drag.From)
		}
		if err != nil {
			return err
		}
		if drag.ToLabel == "" {
			to.at, err = b.onScreen(ctx, drag.Window, drag.To)
			return err
		}
		if to, err = end.attempt(ctx, last); err != nil || from.Identity == "" {
			return err
		}
		now, err := source.again(from.Node, "").attempt(ctx, false)
		if err == nil && (now.Frame != from.Frame || now.Is(api.Offscreen)) {
			return pending(api.Errorf(api.TimedOut, "after %s, %s and %s are not in view together", drag.Timeout, source.what, end.what).
				WithFix("make the window larger, with `tart-remote window maximize TITLE`"))
		}
		return err
	})
	if err != nil {
		return err
	}
	return b.send(ctx, dragInput(api.Drag{From: from.at, To: to.at}))
}

// click is a plain click, as a part of a larger step.
func (b *batchRun) click(ctx context.Context, at api.Point) error {
	return b.send(ctx, clickInput(api.Click{At: at, Button: api.Left, Count: 1}))
}

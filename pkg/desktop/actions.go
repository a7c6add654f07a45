package desktop

import (
	"context"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// action is how one checked step is carried out.
type action struct {
	// check, unless nil, finds out whether this guest can do the step, before any
	// step of the batch runs. screen caches the screen's size, and starts as zero.
	check func(ctx context.Context, screen *api.Size) error
	run   func(ctx context.Context) (api.Outcome, error)
}

// actionFor has a case for every kind of step.
func (b *batchRun) actionFor(step api.Step) (action, error) {
	switch {
	case step.Click != nil && step.Click.IsSet():
		return b.clickControlAction(*step.Click), nil
	case step.Click != nil:
		return b.inputAction(clickInput(*step.Click)), nil
	case step.Move != nil:
		return b.inputAction(newInput(step, api.AbilityPointer, Pointer.Move, *step.Move)), nil
	case step.Drag != nil:
		return b.inputAction(newInput(step, api.AbilityPointer, Pointer.Drag, *step.Drag)), nil
	case step.Scroll != nil:
		return b.inputAction(newInput(step, api.AbilityPointer, Pointer.Scroll, *step.Scroll)), nil
	case step.Type != nil:
		return b.inputAction(newInput(step, api.AbilityKeys, typeUnlessEmpty, *step.Type)), nil
	case len(step.Keys) > 0:
		return b.inputAction(newInput(step, api.AbilityKeys, Keyboard.Press, step.Keys)), nil
	case step.SetClipboard != nil:
		return b.inputAction(newInput(step, api.AbilityClipboard, Clipboard.WriteClipboard, step.SetClipboard.Text)), nil
	case step.Screenshot != nil:
		return b.screenshotAction(*step.Screenshot), nil
	case step.Wait != nil:
		return b.waitAction(*step.Wait), nil
	}
	return action{}, api.Errorf(api.Failed, "this build cannot carry out the step `%s`", strings.Join(steps.CommandLine(step), " "))
}

func clickInput(click api.Click) input {
	in := newInput(api.Step{Click: &click}, api.AbilityPointer, Pointer.Click, click)
	in.at = &click.At
	return in
}

func typeUnlessEmpty(keyboard Keyboard, ctx context.Context, typing api.Typing) error { //nolint:revive // it has the shape of Keyboard.Type
	if typing.Text == "" {
		return nil
	}
	return keyboard.Type(ctx, typing)
}

func (b *batchRun) inputAction(in input) action {
	return action{
		check: func(ctx context.Context, screen *api.Size) error {
			_, err := b.pickDriver(ctx, in, screen)
			return err
		},
		run: func(ctx context.Context) (api.Outcome, error) { return b.send(ctx, in) },
	}
}

func (b *batchRun) clickControlAction(click api.Click) action {
	check := b.inputAction(clickInput(click)).check
	return action{check: check, run: func(ctx context.Context) (api.Outcome, error) {
		b.unlockInput()
		if err := check(ctx, &api.Size{}); err != nil {
			return api.Outcome{}, err
		}
		found, at, err := b.locate(ctx, click.Locator)
		if err != nil {
			return api.Outcome{}, err
		}
		atPoint := click
		atPoint.Locator, atPoint.At = api.Locator{}, at
		outcome, err := b.send(ctx, clickInput(atPoint))
		outcome.Label, outcome.Role = found.label, found.role
		return outcome, err
	}}
}

func (b *batchRun) screenshotAction(req api.Screenshot) action {
	return action{
		check: func(ctx context.Context, _ *api.Size) error { return b.checkScreenshot(ctx, b.batch.Driver, req) },
		run: func(ctx context.Context) (api.Outcome, error) {
			b.unlockInput()
			shot, err := b.screenshot(ctx, b.batch.Driver, req)
			return api.Outcome{Picture: shot}, err
		},
	}
}

func (b *batchRun) waitAction(wait api.Wait) action {
	return action{run: func(ctx context.Context) (api.Outcome, error) {
		b.unlockInput()
		if err := b.wait(ctx, b.batch.Driver, wait); err != nil {
			return api.Outcome{}, err
		}
		return api.Outcome{Picture: b.stepPicture(ctx)}, nil
	}}
}

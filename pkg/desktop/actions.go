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
	// run leaves its result in batchRun.outcome.
	run func(ctx context.Context) error
}

// actionFor has a case for every kind of step.
func (b *batchRun) actionFor(step api.Step) (action, error) {
	tree, pointer, keys := input{ability: api.AbilityTree}, input{ability: api.AbilityPointer}, input{ability: api.AbilityKeys}
	switch {
	case step.Click != nil:
		return b.clickAction(*step.Click), nil
	case step.Move != nil:
		return b.moveAction(*step.Move), nil
	case step.Drag != nil:
		return b.dragAction(*step.Drag), nil
	case step.Scroll != nil:
		return b.scrollAction(*step.Scroll), nil
	case step.Type != nil:
		return b.inputAction(typeInput(*step.Type)), nil
	case len(step.Keys) > 0:
		return b.inputAction(keysInput(step.Keys)), nil
	case step.SetClipboard != nil:
		return b.inputAction(newInput(step, api.AbilityClipboard, Clipboard.WriteClipboard, step.SetClipboard.Text)), nil
	case step.Fill != nil:
		return b.controlAction(with(b.fill, *step.Fill), tree, pointer, typeInput(b.fillTyping(*step.Fill))), nil
	case step.Select != nil:
		return b.controlAction(with(b.selectOption, *step.Select), tree, pointer, keys), nil
	case step.Check != nil:
		return b.controlAction(func(ctx context.Context) error { return b.setChecked(ctx, *step.Check, true) }, tree, pointer), nil
	case step.Uncheck != nil:
		return b.controlAction(func(ctx context.Context) error { return b.setChecked(ctx, *step.Uncheck, false) }, tree, pointer), nil
	case step.Menu != nil:
		return b.controlAction(with(b.pickFromMenu, *step.Menu), tree, pointer, keys), nil
	case step.ChooseFile != nil:
		return b.controlAction(with(b.chooseFile, *step.ChooseFile), tree, keys), nil
	case step.Window != nil:
		return b.controlAction(with(b.changeWindow, *step.Window), input{ability: abilityWindows}), nil
	case step.Quit != nil:
		return b.controlAction(with(b.quit, *step.Quit), input{ability: abilityWindows}), nil
	case step.Get != nil:
		return b.readAction(with(b.get, *step.Get)), nil
	case step.Expect != nil && step.Expect.Image.Path != "":
		return b.readAction(with(b.expectImage, *step.Expect)), nil
	case step.Expect != nil:
		return b.readAction(with(b.expect, *step.Expect)), nil
	case step.Wait != nil:
		return b.readAction(with(b.wait, *step.Wait)), nil
	case step.Screenshot != nil:
		return b.screenshotAction(*step.Screenshot), nil
	}
	return action{}, api.Errorf(api.Failed, "this build cannot carry out the step `%s`", strings.Join(steps.CommandLine(step), " "))
}

func with[Arg any](run func(context.Context, Arg) error, arg Arg) func(context.Context) error {
	return func(ctx context.Context) error { return run(ctx, arg) }
}

func (b *batchRun) inputAction(in input) action {
	return action{check: b.checkInputs(in), run: with(b.send, in)}
}

// controlAction is input that first has to find its control. needs are the kinds of input that it may send.
func (b *batchRun) controlAction(run func(context.Context) error, needs ...input) action {
	check := b.checkInputs(needs...)
	return action{check: check, run: func(ctx context.Context) error {
		b.unlockInput() // proving a driver takes the lock
		if err := check(ctx, &api.Size{}); err != nil {
			return err
		}
		return run(ctx)
	}}
}

func (b *batchRun) checkInputs(inputs ...input) func(context.Context, *api.Size) error {
	return func(ctx context.Context, screen *api.Size) error {
		for _, in := range inputs {
			if _, err := b.pickDriver(ctx, in, screen); err != nil {
				return err
			}
		}
		return nil
	}
}

// readAction sends no input, and lets other callers send theirs meanwhile.
func (b *batchRun) readAction(run func(context.Context) error) action {
	return action{run: func(ctx context.Context) error {
		b.unlockInput()
		return run(ctx)
	}}
}

func (b *batchRun) screenshotAction(req api.Screenshot) action {
	shoot := b.readAction(func(ctx context.Context) (err error) {
		b.outcome.Picture, err = b.screenshot(ctx, b.batch.Driver, req)
		return err
	})
	shoot.check = func(ctx context.Context, _ *api.Size) error { return b.checkScreenshot(ctx, b.batch.Driver, req) }
	return shoot
}

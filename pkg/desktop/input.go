package desktop

import (
	"cmp"
	"context"
	"errors"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// input is one call of a driver's pointer, keyboard or clipboard.
type input struct {
	// step is what a driver may refuse, and has the points that must be on the screen.
	step    api.Step
	ability api.Ability
	// at is reported as the outcome's point.
	at      *api.Point
	deliver func(context.Context, Driver) error
}

// newInput takes a method of the interface that goes with ability, and its argument.
func newInput[Interface, Arg any](step api.Step, ability api.Ability, method func(Interface, context.Context, Arg) error, arg Arg) input {
	return input{step: step, ability: ability, deliver: func(ctx context.Context, driver Driver) error {
		return method(driver.(Interface), ctx, arg)
	}}
}

// pickDriver checks input against the guest, and picks its driver. It measures
// the screen if the input has points and screen is still zero. screen is nil
// for input that is about to be sent.
func (b *batchRun) pickDriver(ctx context.Context, in input, screen *api.Size) (*candidate, error) {
	if person := b.inputLock.controller(); person != "" && person != b.batch.Viewer {
		return nil, errPersonHasControl()
	}
	wanted := need{ability: in.ability, only: b.batch.Driver, step: &in.step}
	driver, err := b.drivers.pick(ctx, wanted)
	if err != nil || len(steps.Points(in.step)) == 0 {
		return driver, err
	}
	if screen == nil {
		if pointer, ok := driver.driver.(Bounded); ok && pointer.ChecksPoints() {
			return driver, nil
		}
		screen = &api.Size{}
	}
	if *screen == (api.Size{}) {
		if *screen, err = b.pointerRange(ctx, driver); err != nil {
			return nil, err
		}
		if driver, err = b.drivers.pick(ctx, wanted); err != nil { // the first may just have broken
			return nil, err
		}
	}
	return driver, b.fits(ctx, screen, func(size api.Size) error { return CheckOnScreen(in.step, size) })
}

// pointerRange is the screen's size. It asks the pointer's own driver first, so
// that a click does not depend on the permission to capture.
func (b *batchRun) pointerRange(ctx context.Context, pointer *candidate) (api.Size, error) {
	if screen, ok := pointer.driver.(Screen); ok {
		size, err := screen.Size(ctx)
		if err == nil {
			return size, nil
		}
		pointer.demoteIfBroken(ctx, err)
	}
	return b.size(ctx, "")
}

// send delivers input once, through one driver. It takes the input lock, and keeps it to the end of the step at least.
func (b *batchRun) send(ctx context.Context, in input) error {
	b.sentInput = true
	return b.deliver(ctx, in)
}

// deliver is send for input after which the step may release the lock.
func (b *batchRun) deliver(ctx context.Context, in input) error {
	if err := b.lockInput(ctx); err != nil {
		return err
	}
	ctx = b.turn.ctx
	driver, err := b.pickDriver(ctx, in, nil)
	if err != nil {
		return err
	}
	if in.ability != api.AbilityPointer { // whose target could move meanwhile
		if err := b.switchTo(ctx, driver.driver); err != nil {
			return err
		}
	}
	// A person's two clicks may be a slow double click.
	if at, count := pressOf(in.step); count > 1 || in.step.Drag != nil || count == 1 && b.batch.Viewer == "" {
		if _, err := b.lastPress.awaitNewSeries(ctx, at); err != nil {
			return err
		}
	}
	if err := b.announceInput(ctx, in.at); err != nil {
		return err
	}
	if err := b.guardInput(ctx, in.step, driver.driver); err != nil {
		driver.demoteIfBroken(ctx, err)
		return err
	}
	err = in.deliver(ctx, driver.driver)
	b.lastSender = driver.driver
	b.lastPress.note(in.step)
	b.inputLock.noteInput()
	b.noteTyped(in.step)
	switch {
	case err != nil && ctx.Err() != nil:
		return api.Errorf(api.AsError(context.Cause(ctx)).Kind, "the input was cut short: %w", context.Cause(ctx))
	case driver.demoteIfBroken(ctx, err):
		return api.Errorf(api.Failed, "the %s driver failed, and part of the input may have arrived: %w", driver.driver.Name(), err).
			WithFix("look at the screen before you repeat it; the next action uses the best driver that still works")
	}
	return err
}

// switchTo waits for the app to finish with another driver's input, of which the next knows nothing.
// On macOS the helper sends a shortcut, and the stock tools the paste that follows it.
func (d *Desktop) switchTo(ctx context.Context, next Driver) error {
	if !d.config.MacOS || d.lastSender == next {
		return nil
	}
	return d.settleLastSender(ctx)
}

// awaitLastInput comes before any reading of the focus, which that input may yet move.
func (b *batchRun) awaitLastInput(ctx context.Context) error {
	if b.turn == nil {
		turn, err := b.inputLock.acquireIgnoringControl(ctx)
		if err != nil {
			return err
		}
		defer turn.end()
	}
	return b.settleLastSender(ctx)
}

// settleLastSender needs the input lock.
func (d *Desktop) settleLastSender(ctx context.Context) error {
	last, settles := d.lastSender.(Settler)
	if !settles {
		return nil
	}
	if err := last.Settle(ctx); !errors.Is(err, ErrBroken) {
		return err
	}
	return nil
}

// announceInput comes right before input. A step's outcome has the point and the picture of its first.
func (b *batchRun) announceInput(ctx context.Context, at *api.Point) (err error) {
	b.outcome.At = cmp.Or(b.outcome.At, at)
	b.illustrate(ctx)
	if b.config.BeforeInput != nil && b.batch.Viewer == "" {
		err = b.config.BeforeInput(ctx)
	}
	return cmp.Or(context.Cause(ctx), err)
}

package desktop

import (
	"cmp"
	"context"

	"tart-remote/pkg/api"
)

// performance is one batch under way. It keeps its turn from one input step to
// the next, and gives it up for anything that waits.
type performance struct {
	*Desktop
	batch api.Batch
	turn  *turn
}

// Perform checks every step, and then runs them in order.
func (d *Desktop) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	if done == nil {
		done = func(api.Outcome) error { return nil }
	}
	if batch.Viewer == "" {
		defer d.agents.begin()()
	}
	defer d.drivers.retryDemoted(d.life)
	p := &performance{Desktop: d, batch: batch}
	defer p.yield()

	steps, err := p.check(ctx)
	if err != nil {
		return err
	}
	for i, step := range steps {
		outcome, err := p.run(ctx, step)
		if err != nil {
			return errInStep(i, outcome, err)
		}
		if err := done(outcome); err != nil {
			return err
		}
	}
	return nil
}

// errInStep adds the step's number to its error, and the point that it was aimed at.
func errInStep(index int, outcome api.Outcome, err error) error {
	failure := api.AsError(err).WithStep(index + 1)
	if failure.Point == nil && failure.Kind != api.Usage {
		failure.Point = outcome.At
	}
	return failure
}

// check returns the steps with their defaults filled in.
func (p *performance) check(ctx context.Context) ([]api.Step, error) {
	if err := within("the number of steps", len(p.batch.Steps), 0, MaxSteps); err != nil {
		return nil, err
	}
	var steps []api.Step
	for i, step := range p.batch.Steps {
		step, err := Check(step)
		if err != nil {
			return nil, api.AsError(err).WithStep(i + 1)
		}
		steps = append(steps, step)
	}
	if len(steps) == 1 {
		return steps, nil // running it checks the same
	}
	var screen api.Size
	for i, step := range steps {
		if _, err := p.prepare(ctx, step, &screen); err != nil {
			return nil, api.AsError(err).WithStep(i + 1)
		}
	}
	return steps, nil
}

// inputAbility is the ability that a step's input takes, if it is input.
func inputAbility(step api.Step) (api.Ability, bool) {
	switch {
	case step.Wait != nil, step.Screenshot != nil:
		return "", false
	case step.Type != nil, len(step.Keys) > 0:
		return api.AbilityKeys, true
	case step.SetClipboard != nil:
		return api.AbilityClipboard, true
	}
	return api.AbilityPointer, true
}

// prepare checks a step against the guest, and picks the driver for its input.
// It measures the screen if the step needs that and it is still zero. screen is
// nil for a step that is about to be sent.
func (p *performance) prepare(ctx context.Context, step api.Step, screen *api.Size) (*candidate, error) {
	if step.Screenshot != nil {
		return nil, p.checkScreenshot(ctx, p.batch.Driver, *step.Screenshot)
	}
	ability, isInput := inputAbility(step)
	if !isInput {
		return nil, nil
	}
	if person := p.hands.controller(); person != "" && person != p.batch.Viewer {
		return nil, errPersonHasControl()
	}
	wanted := need{ability: ability, only: p.batch.Driver, step: &step}
	driver, err := p.drivers.pick(ctx, wanted)
	if err != nil || len(points(step)) == 0 {
		return driver, err
	}
	if screen == nil {
		if pointer, ok := driver.driver.(Bounded); ok && pointer.ChecksPoints() {
			return driver, nil
		}
		screen = &api.Size{}
	}
	if *screen == (api.Size{}) {
		if *screen, err = p.pointerRange(ctx, driver); err != nil {
			return nil, err
		}
		if driver, err = p.drivers.pick(ctx, wanted); err != nil { // the first may just have broken
			return nil, err
		}
	}
	return driver, p.fits(ctx, screen, func(size api.Size) error { return CheckOnScreen(step, size) })
}

// pointerRange is the screen's size, from the pointer's own driver if it can
// say, so that a click does not depend on being allowed to capture.
func (p *performance) pointerRange(ctx context.Context, pointer *candidate) (api.Size, error) {
	if screen, ok := pointer.driver.(Screen); ok {
		size, err := screen.Size(ctx)
		if err == nil {
			return size, nil
		}
		pointer.demoteIfBroken(ctx, err)
	}
	return p.size(ctx, "")
}

func (p *performance) run(ctx context.Context, step api.Step) (api.Outcome, error) {
	switch {
	case ctx.Err() != nil:
		return api.Outcome{}, context.Cause(ctx)
	case step.Screenshot != nil:
		p.yield()
		shot, err := p.screenshot(ctx, p.batch.Driver, *step.Screenshot)
		return api.Outcome{Picture: shot}, err
	case step.Wait != nil:
		p.yield()
		if err := p.wait(ctx, p.batch.Driver, *step.Wait); err != nil {
			return api.Outcome{}, err
		}
		return api.Outcome{Picture: p.illustration(ctx)}, nil
	case step.Click != nil && isByName(*step.Click):
		return p.clickByName(ctx, *step.Click)
	}
	return p.send(ctx, step)
}

// illustration is nil unless it was asked for and could be taken.
func (p *performance) illustration(ctx context.Context) *api.Picture {
	if !p.batch.Illustrate {
		return nil
	}
	shot, _ := p.screenshot(ctx, "", api.Screenshot{Format: api.JPEG})
	return shot
}

func (p *performance) hold(ctx context.Context) (err error) {
	if p.turn == nil {
		p.turn, err = p.hands.take(ctx, p.batch.Viewer)
	}
	return err
}

func (p *performance) yield() {
	if p.turn != nil {
		p.turn.end()
		p.turn = nil
	}
}

// send delivers a step of input once, through one driver.
func (p *performance) send(ctx context.Context, step api.Step) (api.Outcome, error) {
	if err := p.hold(ctx); err != nil {
		return api.Outcome{}, err
	}
	ctx = p.turn.ctx
	driver, err := p.prepare(ctx, step, nil)
	if err != nil {
		return api.Outcome{}, err
	}
	outcome := api.Outcome{Picture: p.illustration(ctx)}
	if step.Click != nil {
		outcome.At = &step.Click.At
	}
	if p.config.BeforeInput != nil && p.batch.Viewer == "" {
		err = p.config.BeforeInput(ctx)
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return outcome, err
	}
	err = deliver(ctx, driver.driver, step)
	p.hands.noteInput()
	switch {
	case err != nil && ctx.Err() != nil:
		return outcome, api.Errorf(api.AsError(context.Cause(ctx)).Kind, "the input was cut short: %w", context.Cause(ctx))
	case driver.demoteIfBroken(ctx, err):
		return outcome, api.Errorf(api.Failed, "the %s driver failed, and part of the input may have arrived: %w", driver.driver.Name(), err).
			WithFix("look at the screen before you repeat it; the next action uses the best driver that still works")
	}
	return outcome, err
}

func deliver(ctx context.Context, driver Driver, step api.Step) error {
	switch {
	case step.Click != nil:
		return driver.(Pointer).Click(ctx, *step.Click)
	case step.Move != nil:
		return driver.(Pointer).Move(ctx, *step.Move)
	case step.Drag != nil:
		return driver.(Pointer).Drag(ctx, *step.Drag)
	case step.Scroll != nil:
		return driver.(Pointer).Scroll(ctx, *step.Scroll)
	case step.SetClipboard != nil:
		return driver.(Clipboard).WriteClipboard(ctx, step.SetClipboard.Text)
	case step.Type == nil:
		return driver.(Keyboard).Press(ctx, step.Keys)
	case step.Type.Text == "":
		return nil
	}
	return driver.(Keyboard).Type(ctx, *step.Type)
}

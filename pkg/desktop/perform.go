package desktop

import (
	"context"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// MaxSteps is the limit of a batch.
const MaxSteps = 10_000

// batchRun is one batch that is running. It keeps the input lock from one input
// step to the next, and releases it for any step that waits.
type batchRun struct {
	*Desktop
	batch api.Batch
	turn  *turn
	// approvals matter only with a Guard.
	approvals approvals

	// These belong to the step that is running.
	outcome   api.Outcome
	sentInput bool
	// textOfRef names the text that OCR has found for a ref.
	textOfRef api.Locator
}

// Perform checks every step, and then runs them in order.
func (d *Desktop) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	if len(batch.Steps) == 0 {
		return d.awaitEarlierInput(ctx, batch.Viewer)
	}
	if done == nil {
		done = func(api.Outcome) error { return nil }
	}
	if batch.Viewer == "" {
		defer d.agents.begin()()
	} else if batch.Replayable { // or an agent could change the screen while it is read
		if err := d.awaitEarlierInput(ctx, batch.Viewer); err != nil {
			return err
		}
	}
	defer d.drivers.retryDemoted(d.life)
	b := &batchRun{Desktop: d, batch: batch, approvals: newApprovals(batch.Guard)}
	defer b.unlockInput()

	actions, err := b.plan(ctx)
	if err != nil {
		return err
	}
	for i, action := range actions {
		if ctx.Err() != nil {
			return errInStep(i, api.Outcome{}, context.Cause(ctx))
		}
		b.outcome, b.sentInput, b.textOfRef = api.Outcome{}, false, api.Locator{}
		b.approvals = approvals{unused: b.approvals.unused}
		var plan *replayPlan
		if batch.Replayable {
			plan = b.planReplay(ctx, batch.Steps[i])
		}
		if err := action.run(ctx); err != nil {
			return errInStep(i, b.outcome, err)
		}
		b.illustrate(ctx)
		if plan != nil {
			b.outcome.Replay = plan.finish(ctx)
		}
		if err := done(b.outcome); err != nil {
			return err
		}
	}
	return nil
}

// awaitEarlierInput first gives control to the viewer, if there is one.
func (d *Desktop) awaitEarlierInput(ctx context.Context, viewer api.ViewerID) error {
	if viewer != "" {
		if err := d.inputLock.admit(viewer); err != nil {
			return err
		}
	}
	turn, err := d.inputLock.acquireIgnoringControl(ctx)
	if err == nil {
		turn.end()
	}
	return err
}

// errInStep adds the step's number to its error, and the point that it was aimed at.
func errInStep(index int, outcome api.Outcome, err error) error {
	failure := api.AsError(err).WithStep(index + 1)
	if failure.Point == nil && failure.Kind != api.Usage {
		failure.Point = outcome.At
	}
	return failure
}

// plan checks every step, first by itself and then against the guest.
func (b *batchRun) plan(ctx context.Context) ([]action, error) {
	if err := api.CheckRange("the number of steps", len(b.batch.Steps), 0, MaxSteps); err != nil {
		return nil, err
	}
	actions := make([]action, len(b.batch.Steps))
	for i, step := range b.batch.Steps {
		step, err := steps.Check(step)
		if err == nil {
			err = b.checkSplit(step)
		}
		if err == nil {
			actions[i], err = b.actionFor(step)
		}
		if err != nil {
			return nil, api.AsError(err).WithStep(i + 1)
		}
	}
	if len(actions) == 1 {
		return actions, nil // running it makes the same checks
	}
	var screen api.Size
	for i, action := range actions {
		if action.check == nil {
			continue
		}
		if err := action.check(ctx, &screen); err != nil {
			return nil, api.AsError(err).WithStep(i + 1)
		}
	}
	return actions, nil
}

// illustrate gives the step its picture, if the batch asks for pictures and it has none yet.
func (b *batchRun) illustrate(ctx context.Context) {
	if b.batch.Illustrate && b.outcome.Picture == nil {
		b.outcome.Picture, _ = b.screenshot(ctx, "", api.Screenshot{Format: api.JPEG})
	}
}

func (b *batchRun) lockInput(ctx context.Context) (err error) {
	if b.turn == nil {
		b.turn, err = b.inputLock.acquire(ctx, b.batch.Viewer)
	}
	return err
}

func (b *batchRun) unlockInput() {
	if b.turn != nil {
		b.turn.end()
		b.turn = nil
	}
}

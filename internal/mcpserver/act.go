package mcpserver

import (
	"context"
	"fmt"
	"slices"

	"tart-remote/pkg/api"
)

const maxSteps = 100

type actArgs struct {
	onVM
	Steps []step `json:"steps"`
}

func (c *call) act(ctx context.Context, args actArgs) error {
	steps, planned, err := c.plan(ctx, args.Steps)
	if err != nil {
		return err
	}
	var outcomes []api.Outcome
	batch := api.Batch{Steps: append(steps, api.Step{Screenshot: new(c.forModel(true))})}
	err = c.machine().Perform(ctx, batch, func(outcome api.Outcome) error {
		outcomes = append(outcomes, outcome)
		return nil
	})
	c.say("%d of %d steps done.", min(len(outcomes), len(steps)), len(steps))
	if err == nil {
		c.show(outcomes[len(steps)].Picture)
		return nil
	}
	failure := api.AsError(err)
	if len(outcomes) == len(steps) {
		return api.Errorf(failure.Kind, "only the screenshot failed, so do not repeat the steps: %w", err)
	}
	if failure.Point != nil && failure.Kind == api.Usage { // plan saw it on the screen
		failure.Message = fmt.Sprintf("%s is off the screen, whose size has changed", planned.pixel(*failure.Point))
		failure.Fix = "take coordinates from the new screenshot"
	}
	if failed := batch.FailedStep(err, len(outcomes)); failed < len(steps) && (failure.Step > 0 || failed > 0) {
		failure.Message = fmt.Sprintf("step %d: %s", failed+1, failure.Message)
	}
	// A screenshot is the best explanation of why a step failed.
	if shot, err := c.capture(ctx, c.forModel(false)); err == nil {
		c.show(shot)
	}
	return failure
}

// plan converts all the steps before any of them runs.
func (c *call) plan(ctx context.Context, given []step) (steps []api.Step, s scale, err error) {
	if len(given) == 0 || len(given) > maxSteps {
		return nil, s, api.Errorf(api.Usage, "act takes 1 to %d steps, not %d", maxSteps, len(given))
	}
	if slices.ContainsFunc(given, func(one step) bool { return len(one.At) > 0 }) {
		if s, err = c.scale(ctx); err != nil {
			return nil, s, err
		}
	}
	for i, one := range given {
		converted, err := one.convert(s)
		if err != nil {
			return nil, s, fmt.Errorf("nothing was done, because of step %d: %w", i+1, err)
		}
		steps = append(steps, converted)
	}
	return steps, s, nil
}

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
	steps, err := c.plan(ctx, args.Steps)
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
	if len(outcomes) > 0 {
		failure.Message = fmt.Sprintf("step %d: %s", len(outcomes)+1, failure.Message)
	}
	// What the screen shows is the best account of why a step failed.
	if shot, err := c.capture(ctx, c.forModel(false)); err == nil {
		c.show(shot)
		s := c.saw(shot.Screen)
		failure.Message, failure.Fix = s.centres(failure.Message), s.centres(failure.Fix)
	}
	return failure
}

// plan converts all the steps before any of them runs.
func (c *call) plan(ctx context.Context, given []step) (steps []api.Step, err error) {
	if len(given) == 0 || len(given) > maxSteps {
		return nil, api.Errorf(api.Usage, "act takes 1 to %d steps, not %d", maxSteps, len(given))
	}
	var s scale
	if slices.ContainsFunc(given, func(one step) bool { return len(one.At) > 0 }) {
		if s, err = c.scale(ctx); err != nil {
			return nil, err
		}
	}
	for i, one := range given {
		converted, err := one.convert(s)
		if err != nil {
			return nil, fmt.Errorf("nothing was done, because of step %d: %w", i+1, err)
		}
		steps = append(steps, converted)
	}
	return steps, nil
}

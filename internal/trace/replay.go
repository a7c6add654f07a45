package trace

import (
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// replayOf says how to repeat an entry's step. An entry of the first release has only a ref's label or point.
func replayOf(entry api.TraceEntry) api.Replay {
	step, found := *entry.Step, entry.Outcome
	hasRef := steps.LocatorOf(step).Ref != ""
	switch {
	case found.Replay != nil:
		return *found.Replay
	case entry.Failure != "":
	case hasRef && found.Label != "":
		step = steps.WithLocator(step, api.Locator{Label: found.Label, Role: found.Role})
	case hasRef && found.At != nil && step.Click != nil:
		step = steps.WithPoint(steps.WithLocator(step, api.Locator{}), *found.At)
	case steps.HasRef(step):
		return api.Replay{Fragile: "the trace has no name for its ref"}
	}
	if entry.Failure == "" && isAtPoint(step) {
		return api.Replay{Step: &step, Fragile: "a point of the screen"}
	}
	return api.Replay{Step: &step}
}

func isAtPoint(step api.Step) bool { return step.Window == nil && len(steps.Points(step)) > 0 }

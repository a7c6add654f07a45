package trace

import (
	"slices"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
	"tart-remote/pkg/desktop/steps"
)

// thinkingTime is a gap between two actions in which the guest may have caught
// up. A replay, which has no such gaps, waits there for the screen to stop changing.
const thinkingTime = 200 * time.Millisecond

// pacer adds the waits that take the place of a trace's pauses.
type pacer struct {
	// acted is when the last action ended.
	acted time.Time
	// launched says that the last action may have started an app.
	launched bool
	// waited is the last wait of the trace's own since then, or nil.
	waited *api.Step
	// arrivals are the waits that have been added since then.
	arrivals []api.Step
}

func (p *pacer) hasAwaited(arrival api.Step) bool {
	return awaitsSame(p.waited, arrival) || slices.ContainsFunc(p.arrivals, func(added api.Step) bool { return awaitsSame(&added, arrival) })
}

// before lists the waits that come before an entry.
func (p *pacer) before(entry api.TraceEntry, replay api.Replay, effect steps.Effect) (waits []api.Step) {
	if arrival := replay.Arrival; arrival != nil && !p.acted.IsZero() && !p.hasAwaited(*arrival) {
		waits, p.arrivals = append(waits, *arrival), append(p.arrivals, *arrival)
	}
	if (effect != steps.Waits || replay.Redrawn) && p.needsRest(entry, replay) {
		waits = append(waits, api.Step{Wait: &api.Wait{Stable: true}})
	}
	if effect == steps.Waits {
		p.waited = entry.Step
	} else {
		*p = pacer{acted: entry.Time.Add(entry.Took), launched: entry.Step == nil}
	}
	if replay.Guard != nil {
		waits = append(waits, *replay.Guard)
	}
	return waits
}

// needsRest reports whether an action must wait for the screen to stop changing.
func (p *pacer) needsRest(entry api.TraceEntry, replay api.Replay) bool {
	step := entry.Step
	hadTime := entry.Time.Sub(p.acted) > thinkingTime || p.launched || replay.Arrival != nil
	switch {
	case p.acted.IsZero(), p.waited != nil && p.waited.Wait != nil && p.waited.Wait.Stable:
		return false
	case step == nil: // two shell commands in a row need no screen, and the guest may have none
		return hadTime && !p.launched && p.waited == nil
	case isAtPoint(*step), steps.LocatorOf(*step).Nth > 0: // a page that has its text may still be laying itself out
		return hadTime
	case steps.LocatorOf(*step).HasName():
		return replay.Redrawn
	}
	return hadTime && p.waited == nil
}

// awaitsSame reports whether a wait, which may be nil, is for the text or title of another.
func awaitsSame(wait *api.Step, other api.Step) bool {
	awaited := func(step api.Step) string {
		if step.Wait != nil {
			return step.Wait.Text + step.Wait.Window
		}
		return steps.LocatorOf(step).Label
	}
	return wait != nil && label.Equal(awaited(*wait), awaited(other))
}

package codegen

import (
	"cmp"
	"context"
	"time"

	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
)

// trialTimeout is for an expect of what has just been read.
const trialTimeout = 2 * time.Second

// Expect records a check of a control as it is now, or of how many match a locator. It first runs the check.
func (r *Recorder) Expect(ctx context.Context, viewer api.ViewerID, query api.InspectQuery) error {
	return r.act(ctx, func() error {
		found, err := r.guest.Inspect(ctx, query)
		if err := cmp.Or(err, r.checkRoom()); err != nil {
			return err
		}
		expect, replay := api.Expect{Locator: query.Locator, Count: found.Count, Absent: found.Count == 0}, api.Replay{}
		if found.Count == 1 {
			control := found.Controls[0]
			control.HoldsValue = control.HoldsValue && !r.isRevealed(control)
			expect, replay = expectation(control), api.Replay{Fragile: control.Fragile, Guard: control.Guard}
		}
		switch {
		case !expect.HasName():
			return api.Errorf(api.Failed, "no expect was added: %s", cmp.Or(replay.Fragile, found.Gap, "that has no locator"))
		case r.wouldShowSecret(api.Step{Expect: &expect}):
			return api.Errorf(api.Failed, "no expect was added, because it would hold a secret")
		}
		trial := expect
		trial.Timeout = trialTimeout
		tried, err := r.send(ctx, viewer, api.Step{Expect: &trial}, true)
		if err != nil {
			return api.Errorf(api.Failed, "no expect was added, because it does not hold: %w", err)
		}
		waits := replayOf(tried)
		replay.Step, replay.Arrival, replay.Redrawn = &api.Step{Expect: &expect}, waits.Arrival, waits.Redrawn
		replay.Fragile = cmp.Or(replay.Fragile, waits.Fragile)
		r.add(action{entry: api.TraceEntry{Step: replay.Step, Outcome: api.Outcome{Replay: &replay}}})
		return nil
	})
}

func (r *Recorder) wouldShowSecret(step api.Step) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return showsSecret(step, r.secretsLocked())
}

func expectation(control api.InspectedControl) api.Expect {
	expect := api.Expect{Locator: control.Locator, Disabled: control.Is(api.Disabled)}
	switch {
	case control.Checkable && !control.Is(api.Mixed):
		expect.Checked, expect.Unchecked = control.Is(api.Checked), !control.Is(api.Checked)
	case control.HoldsValue && !control.Shortened:
		expect.Value, expect.HasValue = control.Value, true
	}
	return expect
}

// Commands are lines of a script for a control, the most likely first. There are none if it has no locator.
func Commands(control api.InspectedControl) (lines []string) {
	locator := control.Locator
	if !locator.HasName() {
		return nil
	}
	add := func(step api.Step) { lines = append(lines, trace.Line(api.TraceEntry{Step: &step})) }
	switch role := control.Role; {
	case role == api.RolePassword:
		add(api.Step{Fill: &api.Fill{Locator: locator, Secret: true, Variable: "PASSWORD"}})
	case role == api.RoleTextField, role == api.RoleTextArea, role == api.RoleSpinButton, role == api.RoleSlider:
		add(api.Step{Fill: &api.Fill{Locator: locator, Value: "VALUE"}})
	case role == api.RoleComboBox:
		add(api.Step{Select: &api.Select{Locator: locator, Option: "OPTION"}})
	case role == api.RoleCheckBox && control.Is(api.Checked):
		add(api.Step{Uncheck: &locator})
	case role == api.RoleCheckBox, role == api.RoleRadio:
		add(api.Step{Check: &locator})
	}
	add(api.Step{Click: &api.Click{Locator: locator}})
	add(api.Step{Expect: new(expectation(control))})
	return lines
}

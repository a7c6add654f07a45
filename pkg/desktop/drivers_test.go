package desktop_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
)

var errCrash = fmt.Errorf("it crashed: %w", desktop.ErrBroken)

func TestTheBestDriverIsProvedOnceAndUsed(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		require.Empty(t, r.Choices())
		r.helper.proofTakes = time.Second
		first := background(func() error { return r.do(clickAt(1, 2)) })
		require.NoError(t, r.do(clickAt(3, 4)))
		require.NoError(t, <-first)
		assert.ElementsMatch(t, []string{"helper click 1,2 left 1", "helper click 3,4 left 1"}, r.arrived())
		assert.Equal(t, 1, r.helper.proofs)
		assert.Zero(t, r.console.proofs)
		assert.Equal(t, []api.DriverChoice{{Ability: api.AbilityPointer, Driver: api.DriverHelper}}, r.Choices())
	})
}

func TestADriverThatFailsItsProofIsPassedOverWithTheReason(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.helper.unproven = errors.New("no grant")
		require.NoError(t, r.do(clickAt(1, 2), clickAt(3, 4)))
		assert.Equal(t, []string{"console click 1,2 left 1", "console click 3,4 left 1"}, r.arrived())
		assert.Equal(t, 1, r.helper.proofs)
		assert.Equal(t, []api.DriverChoice{{Ability: api.AbilityPointer, Driver: api.DriverConsole, Why: "helper: no grant"}}, r.Choices())

		r.helper.unproven = nil
		r.Reset()
		require.NoError(t, r.do(clickAt(5, 6)))
		assert.Contains(t, r.arrived(), "helper click 5,6 left 1")
	})
}

func TestInputThatBreaksItsDriverIsNotSentAgain(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.helper.failure = errCrash
		fails(t, r.do(clickAt(1, 2), clickAt(9, 9)), api.Failed, "it crashed")
		require.NoError(t, r.do(clickAt(3, 4)))
		assert.Equal(t, []string{"helper click 1,2 left 1", "console click 3,4 left 1"}, r.arrived())
		assert.Contains(t, r.Choices()[0].Why, "it crashed")
	})
}

func TestAnOrdinaryFailureDemotesNobody(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.helper.failure = errors.New("busy")
		fails(t, r.do(clickAt(1, 2)), api.Failed, "busy")
		assert.Equal(t, api.DriverHelper, r.Choices()[0].Driver)
	})
}

func TestADriverThatDiedBetweenActionsCostsNoAction(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.do(clickAt(1, 2)))
		r.helper.refuse = func(api.Step) error { return errCrash }
		assert.Equal(t, api.DriverConsole, r.Choices()[0].Driver)
		require.NoError(t, r.do(clickAt(3, 4)))
		assert.Equal(t, "console click 3,4 left 1", r.arrived()[1])
	})
}

func TestACaptureGoesOnToTheNextDriver(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.helper.failure = errCrash
		assert.NotNil(t, r.outcome(shooting(api.Screenshot{})).Picture)
		assert.Equal(t, api.DriverConsole, r.Choices()[0].Driver)
	})
}

func TestADemotedDriverComesBackWithoutSlowingAnAction(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.helper.unproven = errors.New("not yet")
		require.NoError(t, r.do(clickAt(1, 1)))
		r.with(func() { r.helper.unproven, r.helper.proofTakes = nil, 5*time.Second })
		for _, rest := range []time.Duration{time.Minute, 3 * time.Second} { // the second ends in mid-proof
			time.Sleep(rest)
			before := r.elapsed()
			require.NoError(t, r.do(clickAt(2, 2)))
			assert.Equal(t, before, r.elapsed())
		}
		time.Sleep(time.Minute)
		require.NoError(t, r.do(clickAt(3, 3)))
		time.Sleep(time.Minute)
		require.NoError(t, r.do(clickAt(4, 4)))
		assert.Equal(t, "console click 2,2 left 1", r.arrived()[2])
		assert.Equal(t, "helper click 4,4 left 1", r.arrived()[4])
	})
}

func TestWithNoDriverTheErrorHasEveryReasonAndAFix(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.helper.unproven = errors.New("cannot start")
		r.console.unproven = api.Errorf(api.Failed, "no tablet").WithFix("add one")
		err := r.do(clickAt(1, 2))
		fails(t, err, api.Failed, "\n  console: no tablet\n  helper: cannot start")
		assert.Equal(t, "add one", api.AsError(err).Fix)
		require.Error(t, r.Prove(t.Context(), api.AbilityPointer))

		r.console.unproven = nil
		require.NoError(t, r.do(clickAt(1, 2)), "the last resort is proved again at once")
	})
}

func TestProveAsksAfresh(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.Prove(t.Context(), api.AbilityTree))
		r.helper.unproven = errors.New("logged out")
		require.ErrorContains(t, r.Prove(t.Context(), api.AbilityTree), "logged out")
	})
}

func TestACallerWhoLeavesDuringAProofDemotesNobody(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		r.helper.proofTakes = time.Minute
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.Error(t, r.Perform(ctx, api.Batch{Steps: []api.Step{clickAt(1, 2)}}, nil))
		require.NoError(t, r.do(clickAt(3, 4)))
		assert.Equal(t, []string{"helper click 3,4 left 1"}, r.arrived())
	})
}

func TestAStepGoesToTheDriverThatCanDoIt(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		noScrolling := func(step api.Step) error {
			if step.Scroll != nil {
				return errors.New("no wheel")
			}
			return nil
		}
		scroll := api.Step{Scroll: &api.Scroll{Direction: api.ScrollUp}}
		r.helper.refuse = noScrolling
		require.NoError(t, r.do(scroll, clickAt(1, 2)))
		r.console.refuse = noScrolling
		fails(t, r.do(clickAt(3, 4), scroll), api.Failed, "no wheel")
		assert.Equal(t, []string{"console scroll up 3", "helper click 1,2 left 1"}, r.arrived())
	})
}

func TestAForcedDriverIsTheOnlyOne(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig) {
		force := func(name api.DriverName) error {
			return r.Perform(t.Context(), api.Batch{Driver: name, Steps: []api.Step{clickAt(1, 2)}}, nil)
		}
		require.NoError(t, force(api.DriverConsole))
		fails(t, force(api.DriverStock), api.Failed, "no stock driver")
		r.helper.unproven = errors.New("cannot start")
		fails(t, force(api.DriverHelper), api.Failed, "cannot start")

		only := desktop.New(desktop.Config{Drivers: []desktop.Driver{r.console, r.helper}, Only: api.DriverHelper})
		require.ErrorContains(t, only.Prove(t.Context(), api.AbilityKeys), "cannot start")
		assert.Equal(t, []string{"console click 1,2 left 1"}, r.arrived())
	})
}

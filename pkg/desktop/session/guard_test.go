package session_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/session"
	"tart-remote/pkg/wait"
)

// lockable is a desktop whose screen locks as soon as its first step begins.
type lockable struct {
	api.Desktop
	stepTime time.Duration
	stepErr  error
	locked   atomic.Bool
}

func (d *lockable) Perform(ctx context.Context, batch api.Batch, done func(api.Outcome) error) error {
	for i := range batch.Steps {
		d.locked.Store(true)
		if err := wait.Sleep(ctx, d.stepTime); err != nil {
			return api.AsError(err).WithStep(i + 1)
		}
		if d.stepErr != nil {
			return api.AsError(d.stepErr).WithStep(i + 1)
		}
		if err := done(api.Outcome{}); err != nil {
			return err
		}
	}
	return nil
}

func (d *lockable) perform(ctx context.Context, batch api.Batch) error {
	check := func(context.Context) error {
		if d.locked.Load() {
			return session.Locked("")
		}
		return nil
	}
	return session.Guard{Desktop: d, Check: check}.Perform(ctx, batch, func(api.Outcome) error { return nil })
}

var (
	typing     = api.Step{Type: &api.Typing{Text: "text"}}
	screenshot = api.Step{Screenshot: &api.Screenshot{}}
)

func steps(steps ...api.Step) api.Batch { return api.Batch{Steps: steps} }

func TestAStepDuringWhichTheScreenLocksFails(t *testing.T) {
	for name, step := range map[string]api.Step{
		"type": typing,
		"wait": {Wait: &api.Wait{Gone: "text"}},
		"keys": {Keys: []api.Stroke{{Kind: api.KeyPause, Pause: time.Millisecond}, {Kind: api.KeyTap, Key: "a"}}},
	} {
		err := new(lockable).perform(t.Context(), steps(screenshot, step))
		require.ErrorContains(t, err, "screen is locked", name)
		assert.Equal(t, 2, api.AsError(err).Step, name)
	}
}

func TestALockEndsALongStepEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		assert.EqualError(t, (&lockable{stepTime: time.Hour}).perform(t.Context(), steps(typing)), "the machine's screen is locked")
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestAChordAViewerAndAScreenshotDoNotNeedAnUnlockedScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var warnings []string
		ctx := api.WithReporter(t.Context(), func(event api.Event) { warnings = append(warnings, event.Message) })
		assert.NoError(t, new(lockable).perform(ctx, steps(api.Step{Keys: []api.Stroke{{Kind: api.KeyTap, Key: "q"}}})))
		assert.NoError(t, (&lockable{stepTime: time.Hour}).perform(ctx, api.Batch{Steps: []api.Step{typing}, Viewer: "person"}))
		assert.NoError(t, (&lockable{stepTime: time.Minute}).perform(ctx, steps(screenshot)))
		assert.Equal(t, []string{"the machine's screen is locked"}, warnings)
	})
}

func TestAFailureOnALockedScreenNamesTheLockOnce(t *testing.T) {
	for want, stepErr := range map[string]error{
		"the machine's screen is locked: no such label": api.Errorf(api.TimedOut, "no such label").WithFix("look"),
		"the machine's screen is locked (by a locker)":  session.Locked("by a locker"),
	} {
		err := api.AsError((&lockable{stepErr: stepErr}).perform(t.Context(), steps(typing)))
		assert.Equal(t, want, err.Message)
		assert.Equal(t, api.Failed, err.Kind)
		assert.Equal(t, 1, err.Step)
		assert.Contains(t, err.Fix, "unlock")
	}
	assert.EqualError(t, (&lockable{stepErr: api.Errorf(api.Usage, "bad point")}).perform(t.Context(), steps(typing)), "bad point")
}

func TestACheckThatCannotRunLeavesTheStepsOwnError(t *testing.T) {
	guard := session.Guard{
		Desktop: &lockable{stepErr: api.Errorf(api.TimedOut, "no such label").WithFix("look")},
		Check:   func(context.Context) error { return assert.AnError },
	}
	err := api.AsError(guard.Perform(t.Context(), steps(typing), nil))
	assert.Equal(t, "no such label", err.Message)
	assert.Equal(t, api.TimedOut, err.Kind)
	assert.Equal(t, "look", err.Fix)
}

package suite

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

func TestEachTestStartsFromTheSetUp(t *testing.T) {
	const setUp, a, b = "setup", "a after setup", "b after setup"
	attach := api.UpRequest{Settings: api.Settings{SSH: "spare"}}
	notReset := []string{setUp, a, "setup after setup,a", "b after setup,a,setup"}
	for name, c := range map[string]struct {
		host    *fakeHost
		request api.UpRequest
		played  []string
		boots   int
		note    string
	}{
		"by snapshot":                {host: &fakeHost{}, played: []string{setUp, a, b}, boots: 1},
		"without snapshots":          {host: &fakeHost{saveErr: api.Errorf(api.Usage, "none")}, played: []string{setUp, a, setUp, b}, boots: 2, note: "new VM"},
		"after a save that broke":    {host: &fakeHost{saveErr: errors.New("full")}, played: []string{setUp, setUp, a, setUp, b}, boots: 3, note: "full"},
		"after a restore that broke": {host: &fakeHost{failedRestores: 1}, played: []string{setUp, a, setUp, b}, boots: 2},
		"attaching a machine":        {host: &fakeHost{}, request: attach, played: notReset, boots: 1, note: "nothing is reset"},
		"on an attached machine":     {host: &fakeHost{attachedAs: "mine"}, played: notReset, note: "nothing is reset"},
		"asked for it again":         {host: &fakeHost{attachedAs: "mine"}, request: attach, played: notReset, note: "nothing is reset"},
		"asked for a VM instead":     {host: &fakeHost{attachedAs: "mine"}, request: api.UpRequest{From: "ready"}, played: []string{setUp, a, b}, boots: 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				run := c.host.run(t.Context(), t, Suite{Setup: "setup", Tests: []string{"a", "b"}, Request: c.request})
				assert.Equal(t, c.played, c.host.played)
				assert.Equal(t, c.boots, c.host.boots)
				assert.Equal(t, []string{"a passed", "b passed"}, verdicts(run))
				assert.Nil(t, run.Stopped)
				if c.note == "" {
					assert.Empty(t, run.Notes)
				} else if assert.Len(t, run.Notes, 1) {
					assert.Contains(t, run.Notes[0], c.note)
				}
			})
		})
	}
}

func TestATestThatFailedOnceIsNeverPlainlyPassed(t *testing.T) {
	for name, c := range map[string]struct {
		retries, repeat int
		fails, want     string
		attempts        int
	}{
		"no retries":                  {fails: "x", want: "a failed!", attempts: 1},
		"nothing to retry":            {retries: 2, want: "a passed", attempts: 1},
		"saved by a retry":            {retries: 2, fails: "xx", want: "a flaky", attempts: 3},
		"out of retries":              {retries: 1, fails: "xx", want: "a failed!", attempts: 2},
		"steady":                      {repeat: 3, want: "a passed", attempts: 3},
		"one repetition fails":        {repeat: 3, fails: ".x.", want: "a flaky!", attempts: 3},
		"each repetition is saved":    {repeat: 2, retries: 1, fails: "x.x.", want: "a flaky", attempts: 4},
		"one repetition is not saved": {repeat: 2, retries: 1, fails: "xx.", want: "a flaky!", attempts: 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				host := &fakeHost{fails: map[string]string{"a": c.fails}}
				run := host.run(t.Context(), t, Suite{Tests: []string{"a"}, Retries: c.retries, Repeat: c.repeat})
				assert.Equal(t, []string{c.want}, verdicts(run))
				assert.Len(t, run.Tests[0].Attempts, c.attempts)
				for _, played := range host.played {
					assert.Equal(t, "a", played, "each attempt starts clean")
				}
			})
		})
	}
}

func TestJobsUseAsManyVMsAsThereAreSlots(t *testing.T) {
	tests := []string{"a", "b", "c", "d", "e", "f"}
	for _, c := range []struct {
		jobs, slots, vms int
		saveErr          error
	}{{3, 9, 3, nil}, {3, 2, 2, nil}, {3, 1, 1, nil}, {9, 9, 6, nil}, {3, 2, 2, api.Errorf(api.Usage, "none")}} {
		synctest.Test(t, func(t *testing.T) {
			host := &fakeHost{slots: c.slots, saveErr: c.saveErr}
			run := host.run(t.Context(), t, Suite{Setup: "setup", Tests: tests, Jobs: c.jobs})
			assert.Equal(t, c.vms, host.mostAtOnce, c)
			for i, test := range tests {
				assert.Contains(t, host.played, test+" after setup", c)
				assert.Equal(t, test+" passed", verdicts(run)[i], c)
			}
			if c.saveErr == nil {
				assert.Equal(t, time.Duration(1+len(tests)/c.vms)*time.Minute, run.Took, c)
			}
		})
	}
}

func TestASetUpIsRetriedOnANewVMAndStopsTheRunIfItFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := &fakeHost{fails: map[string]string{"setup": "x"}}
		run := host.run(t.Context(), t, Suite{Setup: "setup", Tests: []string{"a"}, Retries: 1})
		assert.Equal(t, []string{"setup", "setup", "a after setup"}, host.played)
		assert.Equal(t, []string{"setup flaky", "a passed"}, verdicts(run))

		run = host.run(t.Context(), t, Suite{Setup: "setup", Tests: []string{"a"}, Jobs: 2, Repeat: 2})
		assert.Equal(t, []string{"setup failed!", "a not-run"}, verdicts(run))
		require.ErrorIs(t, run.Stopped, errSetupFailed)
	})
}

func TestARunThatEndsEarlySaysWhyAndBlamesNoTest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Suite{Tests: []string{"a", "b", "c"}, Repeat: 2}
		run := (&fakeHost{upErr: api.Errorf(api.Refused, "full")}).run(t.Context(), t, s)
		assert.Equal(t, []string{"a not-run", "b not-run", "c not-run"}, verdicts(run))
		assert.Equal(t, api.Refused, run.Stopped.Kind)

		interrupt := errors.New("interrupted")
		ctx, cancel := context.WithTimeoutCause(t.Context(), 210*time.Second, interrupt)
		defer cancel()
		run = (&fakeHost{}).run(ctx, t, s)
		assert.Equal(t, []string{"a passed", "b not-run", "c not-run"}, verdicts(run))
		require.ErrorIs(t, run.Stopped, interrupt)
	})
}

package provision

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

func TestATimeoutNamesTheStuckCheckAndItsError(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	err := api.AsError(await(ctx, "the session", "log in", func(context.Context) error { return errors.New("Dock is not running") }))
	assert.Equal(t, api.TimedOut, err.Kind)
	assert.Equal(t, "gave up waiting for the session: Dock is not running", err.Message)
	assert.Equal(t, "log in", err.Fix)
}

func TestAWaitEndsAtOnceWhenItCannotSucceed(t *testing.T) {
	assert.Equal(t, guest.ErrPassword, await(t.Context(), "", "", func(context.Context) error { return guest.ErrPassword }))
}

// brokenDesktop fails the first step of every batch.
type brokenDesktop struct{ Desktop }

func (brokenDesktop) Perform(context.Context, api.Batch, func(api.Outcome) error) error {
	return api.Errorf(api.Failed, "no screen").WithStep(1)
}

func TestAFailedCaptureNamesNoStep(t *testing.T) {
	_, err := New(Config{Desktop: brokenDesktop{}}).capture(t.Context())
	assert.EqualError(t, err, "no screen")
	assert.Zero(t, api.AsError(err).Step)
}

func TestABadPermissionIsRefusedWithoutAGuest(t *testing.T) {
	for message, change := range map[string]api.PermissionChange{
		"not a service":        {Verdict: api.Grant, Service: "location", BundleID: "a.b"},
		"is not a service":     {Verdict: api.Grant, Service: "camera:a.b", BundleID: "a.b"},
		"to be controlled":     {Verdict: api.Grant, Service: "automation", BundleID: "a.b"},
		"not a bundle ID":      {Verdict: api.Grant, Service: "camera", BundleID: "Joe's App"},
		"grant, deny or reset": {Verdict: "maybe", Service: "camera", BundleID: "a.b"},
	} {
		err := New(Config{}).SetPermission(t.Context(), change)
		assert.ErrorContains(t, err, message)
		assert.True(t, api.Usage.Is(err), message)
	}
}

func TestAnUnusableScriptIsRefusedBeforeAnyStep(t *testing.T) {
	for message, script := range map[string][]byte{"limit": make([]byte, MaxScript+1), "NUL": []byte("\xff\xfel\x00s\x00")} {
		assert.ErrorContains(t, New(Config{}).Provision(t.Context(), api.ProvisionRequest{Script: script}), message)
	}
}

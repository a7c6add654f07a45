package helper_test

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/guest"
)

// holdShift starts a step that keeps Shift down, and returns once it is.
func (r *rig) holdShift(ctx context.Context, t *testing.T) <-chan error {
	require.NoError(t, r.Prove(ctx, api.AbilityKeys))
	result := make(chan error, 1)
	go func() {
		result <- r.Press(ctx, []api.Stroke{{Kind: api.KeyDown, Key: api.Shift}, {Kind: api.KeyPause, Pause: time.Hour}, {Kind: api.KeyUp, Key: api.Shift}})
	}()
	testkit.Eventually(t, "Shift is down", func() bool { return r.down(t) })
	return result
}

func (d linuxDesktop) TestNoKeyIsDownWhenACancelledCallReturns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	result := d.holdShift(ctx, t)
	pid := d.helperPID(t)
	_, err := d.Capture(t.Context(), nil)
	require.NoError(t, err, "a reading overlaps with input")
	cancel()
	require.ErrorIs(t, <-result, context.Canceled)
	assert.False(t, d.down(t))
	assert.Equal(t, pid, d.helperPID(t))
}

func (d linuxDesktop) TestNoButtonIsDownAfterACancelledDrag(t *testing.T) {
	d.cover(t, wholeScreen)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond) // a drag takes longer
	defer cancel()
	require.ErrorIs(t, d.Drag(ctx, api.Drag{To: api.Point{X: 99, Y: 99}}), context.DeadlineExceeded)
	assert.False(t, d.down(t))
}

func (d linuxDesktop) TestAHelperEndedBySignalIsBrokenAndLeavesNoKeyDown(t *testing.T) {
	// At SIGTERM the helper's last reply races with its exit, and either names the cause.
	for signal, why := range map[syscall.Signal]string{syscall.SIGKILL: "exit 137", syscall.SIGTERM: "stopped by a signal|exit 143"} {
		result := d.holdShift(t.Context(), t)
		require.NoError(t, syscall.Kill(d.helperPID(t), signal))
		err := <-result
		require.Error(t, err)
		assert.Regexp(t, why, err.Error())
		assert.False(t, d.down(t), signal)
		testkit.Eventually(t, "the helper is known to be broken", func() bool { return d.Refuse(api.Step{}) != nil })
		require.ErrorIs(t, d.Move(t.Context(), api.Point{}), desktop.ErrBroken)
		require.NoError(t, d.Prove(t.Context(), api.AbilityPointer))
	}
}

func (d linuxDesktop) TestALostConnectionReleasesTheKeysAndIsNoFaultOfTheHelper(t *testing.T) {
	result := d.holdShift(t.Context(), t)
	require.NoError(t, d.conn.Close())
	err := <-result
	require.ErrorIs(t, err, guest.ErrLost)
	assert.NotErrorIs(t, err, desktop.ErrBroken)
	testkit.Eventually(t, "Shift is up", func() bool { return !d.down(t) })
	assert.NoError(t, d.Move(t.Context(), api.Point{}))
}

func (d linuxDesktop) TestANewHelperUndoesWhatAKilledTypistLeft(t *testing.T) {
	d.openForm(t)
	d.press(t, "caps-lock")
	result := make(chan error)
	go func() { result <- d.Type(t.Context(), api.Typing{Text: scripts(100_000)}) }()
	testkit.Eventually(t, "typing has begun", func() bool { return len(d.find(t, "textarea", "Notes").Value) > 100 })
	require.NoError(t, syscall.Kill(d.helperPID(t), syscall.SIGKILL))
	require.ErrorIs(t, <-result, desktop.ErrBroken)
	assert.False(t, d.down(t))
	assert.Regexp(t, `(?s)auto repeat:  on.*Caps Lock: +on`, d.run(t, "xset", "q"))

	require.NoError(t, d.Prove(t.Context(), api.AbilityKeys))
	d.press(t, "caps-lock")
	d.typeNotes(t, api.Typing{Text: greeting}) // on keys that the other had borrowed
}

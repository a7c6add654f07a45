package trace_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/trace"
	"tart-remote/pkg/api"
	running "tart-remote/pkg/trace"
)

// blankDesktop has no picture to give.
type blankDesktop struct{ api.Desktop }

func (blankDesktop) Perform(context.Context, api.Batch, func(api.Outcome) error) error { return nil }

func TestWhatIsDoneDuringADownloadIsNeitherBlockedNorLost(t *testing.T) {
	for name, during := range map[string]int{"a few steps": 2, "a caller that never pauses": 1000} {
		t.Run(name, func(t *testing.T) {
			dir, ctx := t.TempDir(), t.Context()
			vm := running.NewRecorder(dir, blankDesktop{})
			require.NoError(t, vm.StartTrace(ctx))
			vm.Omit(ctx, "step")
			done, saved := 1, 0
			end, err := trace.Download(ctx, vm, func(api.TraceEntry) error {
				if saved++; done <= during {
					vm.Omit(ctx, "step")
					done++
				}
				return nil
			})
			require.NoError(t, err)
			require.NoError(t, vm.EndTrace(ctx, end))

			vm = running.NewRecorder(dir, blankDesktop{})
			vm.Omit(ctx, "after the stop")
			_, err = trace.Download(ctx, vm, func(api.TraceEntry) error { saved++; return nil })
			assert.Equal(t, done <= during, err == nil, "only a caller that did not pause leaves steps for a second stop: %v", err)
			assert.Equal(t, done, saved)
		})
	}
}

func TestASlowStopLeavesTheNextTraceAlone(t *testing.T) {
	vm, ctx := running.NewRecorder(t.TempDir(), blankDesktop{}), t.Context()
	require.NoError(t, vm.StartTrace(ctx))
	end, err := trace.Download(ctx, vm, nil)
	require.NoError(t, err)
	require.NoError(t, vm.EndTrace(ctx, end))
	require.NoError(t, vm.StartTrace(ctx))

	require.NoError(t, vm.EndTrace(ctx, end))

	assert.ErrorContains(t, vm.StartTrace(ctx), "already running")
}

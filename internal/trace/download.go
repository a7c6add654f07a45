package trace

import (
	"context"

	"tart-remote/pkg/api"
)

// maxReads ends a download even if another caller never pauses.
const maxReads = 5

// Download passes each entry of a running trace, also those that are made
// meanwhile, and returns the position to end the trace at.
func Download(ctx context.Context, vm api.Tracing, each func(api.TraceEntry) error) (position api.TracePosition, err error) {
	for range maxReads {
		before := position
		if position, err = vm.ReadTrace(ctx, before, each); err != nil || position == before {
			break
		}
	}
	return position, err
}

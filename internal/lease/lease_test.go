package lease

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
)

// fullHost makes no VM.
type fullHost struct {
	api.Host
	deleted []api.Name
}

func (*fullHost) Up(context.Context, api.UpRequest) (api.Status, error) {
	return api.Status{}, api.Errorf(api.Refused, "the host is full")
}

func (*fullHost) Machine(api.Target) api.Machine { return nil }

func (h *fullHost) Delete(ctx context.Context, target api.Target) error {
	h.deleted = append(h.deleted, target.VM)
	api.Logf(ctx, "there is no VM %s to delete", target.VM)
	return nil
}

func TestAVMThatDidNotStartIsDeletedSilently(t *testing.T) {
	ctx := api.WithReporter(t.Context(), func(event api.Event) { t.Errorf("it logged: %s", event) })
	host := &fullHost{}
	vm, err := Start(ctx, host, api.UpRequest{Target: api.Target{VM: "ci"}}, nil)
	require.Error(t, err)

	vm.Delete(ctx)

	assert.Equal(t, []api.Name{vm.VM}, host.deleted, "it may have been made in part")
}

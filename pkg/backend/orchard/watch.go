package orchard

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/wait"
)

// Watch implements backend.Cluster.
func (b Backend) Watch(ctx context.Context, spec backend.Spec, each func(backend.Info)) error {
	return b.watch(ctx, spec, func(v vm) { each(b.infoOf(v)) })
}

// watch asks for the VM before each stream, since the stream of an absent one is silent.
func (c *client) watch(ctx context.Context, spec backend.Spec, each func(vm)) error {
	for pause := retryEvery; ; pause = min(2*pause, requestLimit) {
		v, err := c.vmOf(ctx, spec)
		if err == nil {
			pause = retryEvery
			if each(v); v.state() != api.Absent {
				err = c.stream(ctx, v, each)
			}
		}
		if err != nil && !isOutage(err) {
			return err
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// stream returns nil when the VM may have gone.
func (c *client) stream(ctx context.Context, of vm, each func(vm)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// The first message comes at once. After that only TCP's keepalive tells that the controller is there.
	first := time.AfterFunc(requestLimit, func() { cancel(c.errSilent()) })
	defer first.Stop()
	body, err := c.open(ctx, http.MethodGet, vmPath(of.Name)+"?watch=true", nil)
	if err != nil {
		return c.errDown(err) // the next request for the VM tells whether this will pass
	}
	defer body.Close()
	for messages := json.NewDecoder(body); ; first.Stop() {
		var message struct {
			Object vm `json:"object"`
		}
		if err := messages.Decode(&message); err != nil {
			return c.errUnreachable(ctx, err)
		}
		if message.Object.UID != of.UID { // as after a deletion
			return nil
		}
		each(message.Object)
	}
}

package orchard

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/wait"
)

// hasLapsed reports whether a VM of ours has gone without a note for too long.
func (b Backend) hasLapsed(ctx context.Context, v vm) (bool, error) {
	lease := v.lease()
	limit := lease + backend.NoteUseEvery(lease) + renewalGrace
	if lease <= 0 || b.now().Sub(v.Created) < limit || b.isKnownAlive(v) {
		return false, nil
	}
	idle, err := b.idle(ctx, v)
	if err == nil && !v.isQueued() { // whose lease gets shorter when it is placed
		b.aliveUntil.Store(v.UID, b.now().Add(limit-idle))
	}
	return err == nil && idle >= limit && !b.hasJustRecovered(), err
}

func (b Backend) isKnownAlive(v vm) bool {
	until, known := b.aliveUntil.Load(v.UID)
	return known && b.now().Before(until.(time.Time))
}

// isStillLapsed is the second look, renewalGrace after the first.
func (b Backend) isStillLapsed(ctx context.Context, first vm) (bool, error) {
	v, err := b.vmOf(ctx, backend.Spec{Name: first.Name, ID: first.id()})
	if err != nil {
		return false, err
	}
	return b.hasLapsed(ctx, v)
}

// HasExpired implements backend.Cluster.
func (b Backend) HasExpired(ctx context.Context, spec backend.Spec) bool {
	v, _ := b.vmOf(ctx, spec)
	if lapsed, _ := b.hasLapsed(ctx, v); !lapsed || wait.Sleep(ctx, renewalGrace) != nil {
		return false
	}
	lapsed, _ := b.isStillLapsed(ctx, v)
	return lapsed
}

// Reap implements backend.Cluster.
func (b Backend) Reap(ctx context.Context) error {
	vms, err := b.vms(ctx)
	if err == nil {
		vms, err = keep(ctx, vms, b.hasLapsed)
	}
	if err == nil {
		_, err = b.deleteLapsed(ctx, vms, func(ctx context.Context, spec backend.Spec) (bool, error) { return true, b.Delete(ctx, spec) })
	}
	return err
}

// reapFor makes room for a VM, and returns those that have gone. A live waiter ahead does that
// every few seconds, so a caller who queues leaves it to them. Otherwise each job of a long
// queue would ask about every VM.
func (b Backend) reapFor(ctx context.Context, own vm, queues bool, oldestFirst []vm) ([]vm, error) {
	var lapsed []vm
	isFirst := true
	for _, v := range oldestFirst {
		if !isFirst || !v.isQueued() || !v.Created.Before(own.Created) || v.lease() == 0 {
			continue
		}
		dead, err := b.hasLapsed(ctx, v)
		if err != nil {
			return nil, err
		}
		if isFirst = dead; dead {
			lapsed = append(lapsed, v)
		}
	}
	if isFirst || !queues {
		placed, err := keep(ctx, only(oldestFirst, func(v vm) bool { return !v.isQueued() && v.UID != own.UID }), b.hasLapsed)
		if err != nil {
			return nil, err
		}
		lapsed = append(lapsed, placed...)
	}
	return b.deleteLapsed(ctx, lapsed, b.tryDelete)
}

// deleteLapsed looks again before it removes a VM, and returns those that have gone.
func (b Backend) deleteLapsed(ctx context.Context, lapsed []vm, remove func(context.Context, backend.Spec) (gone bool, err error)) ([]vm, error) {
	if len(lapsed) == 0 {
		return nil, nil
	}
	if err := wait.Sleep(ctx, renewalGrace); err != nil {
		return nil, err
	}
	reap := func(ctx context.Context, v vm) (bool, error) {
		if lapsed, err := b.isStillLapsed(ctx, v); !lapsed {
			return false, err
		}
		api.Logf(ctx, "deleting %s, which nobody has used for %s", v.describe(), v.lease())
		return remove(ctx, backend.Spec{Name: v.Name, ID: v.id()})
	}
	// The queued go first, or they would get the others' slots, and a new lease with them.
	queued, queuedErr := keep(ctx, only(lapsed, vm.isQueued), reap)
	placed, placedErr := keep(ctx, only(lapsed, func(v vm) bool { return !v.isQueued() }), reap)
	return append(queued, placed...), errors.Join(queuedErr, placedErr)
}

// keep returns the VMs for which a request says true.
func keep(ctx context.Context, vms []vm, ask func(context.Context, vm) (bool, error)) (kept []vm, err error) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for _, v := range vms {
		group.Go(func() error {
			yes, err := ask(ctx, v)
			mu.Lock()
			defer mu.Unlock()
			if yes && err == nil {
				kept = append(kept, v)
			}
			return err
		})
	}
	err = group.Wait()
	return kept, err
}

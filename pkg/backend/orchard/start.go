package orchard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

const (
	// lookEvery is how often the first in the queue looks at the cluster. It hears of its own VM at once.
	lookEvery = 5 * time.Second
	// The controller schedules when a VM is created, and then every 5 s. So a caller who will
	// not queue still waits for the first, and longer if there seems to be room.
	firstScheduling, laterScheduling = 2 * time.Second, 15 * time.Second
	// cloneLimit includes the worker's pull of the image.
	cloneLimit = 12 * time.Hour
)

// Start implements backend.Backend. The controller starts the VM, so this only waits.
func (b Backend) Start(ctx context.Context, spec backend.Spec) error {
	v, err := b.vmOf(ctx, spec)
	if err != nil {
		return err
	}
	w := &waiter{Backend: b, spec: spec, vm: v, began: time.Now()}
	if v.state() == api.Pending || v.state() == api.Running {
		if err := w.look(ctx, true); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, spec.Wait+cloneLimit, api.Errorf(api.TimedOut, "no worker has started %s in %s", spec.Name, cloneLimit))
	defer cancel()
	if w.vm.state() == api.Pending {
		if err := w.whilePending(ctx); err != nil {
			return err
		}
	}
	if w.vm.state() != api.Running {
		return b.errEnded(ctx, spec.Name, w.vm)
	}
	return w.renew(ctx)
}

// waiter waits for a pending VM, and keeps its lease.
type waiter struct {
	Backend
	spec  backend.Spec
	began time.Time

	vm       vm
	position position
	// told is the last line that the caller got.
	told string
}

func (w *waiter) whilePending(ctx context.Context) error {
	changes, ended := make(chan vm), make(chan error, 1)
	go func() {
		ended <- w.watch(ctx, w.spec, func(v vm) {
			select {
			case changes <- v:
			case <-ctx.Done():
			}
		})
	}()
	next := time.NewTimer(w.pause())
	defer next.Stop()
	for w.vm.state() == api.Pending {
		select {
		case err := <-ended:
			return err
		case v := <-changes:
			wasQueued := w.vm.isQueued()
			if w.vm = v; wasQueued && !v.isQueued() {
				next.Reset(w.pause())
			}
			w.tellProgress(ctx)
		case <-next.C:
			switch err := w.look(ctx, w.vm.isQueued()); {
			case isOutage(err) && time.Since(w.began) < w.spec.Wait:
				next.Reset(retryEvery) // the lease must be renewed before anyone reaps
			case err != nil || w.checkWait() != nil:
				return cmp.Or(err, w.checkWait())
			default:
				next.Reset(w.pause())
			}
		}
	}
	return nil
}

func (w *waiter) renew(ctx context.Context) error {
	if !w.vm.marks().isOurs() {
		return nil
	}
	return w.retry(ctx, func() error { return w.NoteUse(ctx, w.spec, 0) })
}

// look renews the lease, and says what the wait is for. It also reads the VM, in case the watch has stalled.
func (w *waiter) look(ctx context.Context, reaps bool) error {
	if err := w.renew(ctx); err != nil {
		return err
	}
	cluster, err := w.survey(ctx)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(cluster.vms, func(v vm) bool { return v.UID == w.vm.UID }); at >= 0 {
		w.vm = cluster.vms[at]
	} else {
		v, err := w.vmOf(ctx, w.spec) // a list may be older than the VM
		if err != nil {
			return err
		}
		w.vm = v
	}
	if reaps {
		reaped, err := w.reapFor(ctx, w.vm, w.vm.isQueued() && w.spec.Wait > 0, cluster.vms)
		if err != nil && ctx.Err() == nil {
			api.Warnf(ctx, "cannot delete the VMs that have expired: %v", err)
		}
		cluster.vms = only(cluster.vms, func(v vm) bool { return !slices.ContainsFunc(reaped, func(gone vm) bool { return gone.UID == v.UID }) })
	}
	switch why := cluster.whyWaiting(w.vm); {
	case w.vm.isQueued():
		if w.position = cluster.positionOf(w.vm); w.spec.Wait > 0 && !w.position.hasRoom {
			w.tell(ctx, why)
		}
	case why != "":
		w.tell(ctx, why)
	default:
		w.tellProgress(ctx)
	}
	return nil
}

func (w *waiter) tellProgress(ctx context.Context) {
	if w.vm.state() == api.Pending && w.vm.Message != "" {
		w.tell(ctx, fmt.Sprintf("%s is on the worker %s: %s", w.vm.Name, w.vm.Worker, w.vm.Message))
	}
}

func (w *waiter) tell(ctx context.Context, line string) {
	if line != w.told {
		w.told = line
		api.Logf(ctx, "%s", line)
	}
}

// timeLeft is how much longer the VM may stay queued.
func (w *waiter) timeLeft() time.Duration {
	least := firstScheduling
	if w.position.hasRoom {
		least = laterScheduling
	}
	return max(w.spec.Wait, least) - time.Since(w.began)
}

func (w *waiter) checkWait() error {
	switch {
	case !w.vm.isQueued() || w.timeLeft() > 0:
		return nil
	case w.spec.Wait > 0:
		return api.Errorf(api.TimedOut, "no slot came free in %s: %s", w.spec.Wait, w.position.why).WithFix("give a longer --wait")
	case !w.position.isFull:
		return api.Errorf(api.Refused, "no worker that fits is available: %s", w.position.why).WithFix("queue with --wait 20m, or see `tart-remote doctor`")
	}
	return api.Errorf(api.Refused, "the cluster is full: %s", w.position.why).WithFix("queue with --wait 20m, or delete a VM of yours with `tart-remote vm-gc`")
}

// pause is the time until the next look. It grows with the place in the queue and the time
// waited, as the lease does, so that a long queue costs the controller little.
func (w *waiter) pause() time.Duration {
	if !w.vm.isQueued() {
		return backend.NoteUseEvery(w.spec.TTL)
	}
	renewal := max(cmp.Or(w.spec.TTL, queueLease)/3, time.Since(w.began)/4)
	return max(retryEvery, min(time.Duration(w.position.number)*lookEvery, renewal, w.timeLeft()))
}

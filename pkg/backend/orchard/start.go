package orchard

import (
	"cmp"
	"context"
	"fmt"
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
	if v.state() != api.Pending && v.state() != api.Running {
		return b.errEnded(ctx, spec.Name, v)
	}
	w := &waiter{Backend: b, spec: spec, vm: v, began: time.Now()}
	if err := w.look(ctx); err != nil || v.state() == api.Running {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, spec.Wait+cloneLimit, api.Errorf(api.TimedOut, "no worker has started %s in %s", spec.Name, cloneLimit))
	defer cancel()
	return w.await(ctx)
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

func (w *waiter) await(ctx context.Context) error {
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
	for {
		select {
		case err := <-ended:
			return err
		case v := <-changes:
			wasQueued := w.vm.isQueued()
			switch w.vm = v; {
			case v.state() == api.Running:
				return w.NoteUse(ctx, w.spec, 0)
			case v.state() != api.Pending:
				return w.errEnded(ctx, w.spec.Name, v)
			case wasQueued && !v.isQueued():
				next.Reset(w.pause())
			}
			w.tellProgress(ctx)
		case <-next.C:
			// A place in the queue outlasts an outage, for as long as the caller would have queued.
			if err := w.look(ctx); err != nil && (!isOutage(err) || time.Since(w.began) > w.spec.Wait) {
				return err
			}
			if err := w.checkWait(); err != nil {
				return err
			}
			next.Reset(w.pause())
		}
	}
}

// look renews the lease, frees the slots of expired VMs, and says what the wait is for.
func (w *waiter) look(ctx context.Context) error {
	if err := w.NoteUse(ctx, w.spec, 0); err != nil {
		return err
	}
	cluster, err := w.survey(ctx)
	if err != nil {
		return err
	}
	others := only(cluster.vms, func(v vm) bool { return v.UID != w.vm.UID })
	reaped, err := w.reap(ctx, others, false)
	if err != nil {
		api.Warnf(ctx, "cannot delete the VMs that have expired: %v", err)
	}
	cluster.vms = only(cluster.vms, func(v vm) bool { return !reaped[v.UID] })
	for _, v := range cluster.vms {
		if v.UID == w.vm.UID && v.state() == api.Pending {
			w.vm = v
		}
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
	}
	return api.Errorf(api.Refused, "the cluster is full: %s", w.position.why).WithFix("queue with --wait 20m, or delete a VM of yours with `tart-remote vm-gc`")
}

// pause is the time until the next look. It grows with the place in the queue and the time
// waited, as the lease does, so that a long queue costs the controller little.
func (w *waiter) pause() time.Duration {
	if !w.vm.isQueued() {
		return backend.NoteUseEvery(w.spec.TTL)
	}
	renewal := max(cmp.Or(w.spec.TTL/3, time.Minute), time.Since(w.began)/4)
	return max(retryEvery, min(time.Duration(w.position.number)*lookEvery, renewal, w.timeLeft()))
}

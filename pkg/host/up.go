package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/supervisor"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wire"
)

const defaultBootLimit = 10 * time.Minute

// Create implements api.Lifecycle.
func (h *Host) Create(ctx context.Context, req api.UpRequest) error {
	return h.withPlan(ctx, req, func(f found, p plan) error {
		if refusal := checkStops(p.backend); refusal != nil {
			return refusal.WithFix("run `tart-remote vm-up`, which makes the VM and boots it")
		}
		if !p.create {
			if p.resize {
				api.Warn(ctx, api.Errorf(api.Usage, "%s exists and keeps its size", f.Name).WithFix("`tart-remote vm-up` would change it"))
			}
			return nil
		}
		if err := unlock(ctx, p.backend, req.Keychain); err != nil {
			return err
		}
		return h.create(ctx, p, req)
	})
}

// Up implements api.Lifecycle.
func (h *Host) Up(ctx context.Context, req api.UpRequest) (status api.Status, err error) {
	err = h.withPlan(ctx, req, func(f found, p plan) error {
		if err := h.bringUp(ctx, f, p, req); err != nil {
			return h.undo(ctx, f, p, err)
		}
		status, err = h.Status(ctx, req.VM)
		status.New = p.create
		return err
	})
	return status, err
}

// withPlan gets the image, locks the VM and plans the request.
func (h *Host) withPlan(ctx context.Context, req api.UpRequest, carryOut func(before found, p plan) error) error {
	if err := h.pullAhead(ctx, req); err != nil {
		return err
	}
	return h.withLock(ctx, req.VM, func(f found) (err error) {
		switch {
		case h.expired(ctx, f):
			api.Logf(ctx, "the time to live of %s has run out; making a new one", f.Name)
			if err = h.destroy(ctx, f); err == nil {
				f, err = h.find(ctx, req.VM)
			}
		case f.exists() && f.mayUse(req.Target) == nil:
			f, err = h.recover(ctx, f)
		}
		if err != nil {
			return err
		}
		p, err := h.plan(ctx, f, req)
		if err != nil {
			return err
		}
		if p.record.Leased && !p.inCluster() {
			if err := h.reaper(req.VM).Start(ctx); err != nil {
				return err
			}
		}
		if p.fromTemporary {
			release, err := h.lockSnapshot(ctx, req.From, lock.WaitShared)
			if err != nil {
				return err
			}
			defer release()
			if p, err = h.plan(ctx, f, req); err != nil { // it may have gone before the lock was taken
				return err
			}
		}
		return carryOut(f, p)
	})
}

func (h *Host) bringUp(ctx context.Context, f found, p plan, req api.UpRequest) error {
	spec := p.spec()
	spec.Force = req.Force
	slot, err := h.awaitSlot(ctx, p.backend, spec, req.Wait)
	if err != nil {
		return err
	}
	defer slot.leave()
	if err := unlock(ctx, p.backend, req.Keychain); err != nil {
		return err
	}
	if err := h.apply(ctx, f, p, req); err != nil {
		return err
	}
	if console, ok := p.backend.(backend.Console); ok && len(p.isos) > 0 {
		if err := console.Insert(ctx, p.Name, p.isos); err != nil {
			return err
		}
	}
	for {
		err := h.boot(ctx, req)
		if _, full := errors.AsType[backend.NoSlotError](err); !full {
			return cmp.Or(context.Cause(ctx), err)
		}
		if err := slot.awaitRetry(ctx, err); err != nil {
			return err
		}
	}
}

func unlock(ctx context.Context, b backend.Backend, password api.Secret) error {
	if unlocker, ok := b.(backend.Unlocker); ok {
		return unlocker.Unlock(ctx, password)
	}
	return nil
}

// apply creates or changes the VM as planned, without booting it.
func (h *Host) apply(ctx context.Context, before found, p plan, req api.UpRequest) error {
	if p.create {
		return h.create(ctx, p, req)
	}
	if resizer, ok := p.backend.(backend.Resizer); ok && p.resize {
		if err := resizer.Resize(ctx, p.resizeSpec()); err != nil {
			return err
		}
	}
	if !before.stored() {
		if err := before.clearEarlier(); err != nil {
			return err
		}
	}
	if err := p.writeRecord(ctx, p.record); err != nil || !p.newLogin {
		return err
	}
	return h.supervisor(p.Name).Stop(ctx)
}

func (h *Host) create(ctx context.Context, p plan, req api.UpRequest) error {
	// The image may have been pruned, or the VM deleted, while this command waited.
	if err := h.pull(ctx, p, req); err != nil {
		return err
	}
	if err := p.removeDraft(ctx); err != nil {
		return err
	}
	if err := cmp.Or(recoverIn(ctx, p.backend, p.spec()), h.forget(ctx, p.Name)); err != nil {
		return err
	}
	// The record comes first, so that no VM of ours is ever without its owner.
	p.record.Created = time.Now() // the time in the queue is not idleness
	if err := p.writeRecord(ctx, p.record); err != nil {
		return err
	}
	var err error
	if snapshotter, ok := p.backend.(backend.Snapshotter); ok && p.record.From != "" {
		api.Logf(ctx, "creating %s from the snapshot %s", p.Name, p.record.From)
		err = snapshotter.Restore(ctx, p.resizeSpec(), p.record.From, func() error { return nil })
	} else {
		if source := cmp.Or(p.record.Settings.Image, p.record.Settings.ISO); source != "" {
			api.Logf(ctx, "creating %s from %s", p.Name, source)
		}
		err = p.backend.Create(ctx, p.spec())
	}
	if err != nil {
		return errors.Join(err, h.abandon(ctx, p))
	}
	return cmp.Or(p.folder.MarkUsed(0), p.folder.SetProvisioned(p.provisioned), p.writeRecord(ctx, p.record))
}

// boot starts the VM unless it runs, and waits until it is usable.
func (h *Host) boot(ctx context.Context, req api.UpRequest) error {
	name := req.VM
	f, err := h.find(ctx, name)
	if err != nil {
		return err
	} else if !f.exists() {
		return api.ErrNotRunning(name, f.State)
	}
	if !f.running() {
		if !f.Attached && !f.inCluster() { // whose Start says what it waits for
			api.Logf(ctx, "booting %s", f.Name)
		}
		// Again, since the VM may have stopped only while this command waited or worked.
		if err := cmp.Or(h.supervisor(name).Stop(ctx), recoverIn(ctx, f.backend, f.spec())); err != nil {
			return err
		}
	}
	spec := f.spec()
	spec.Force, spec.Wait = req.Force, req.Wait
	ctx, done := f.untilInterrupted(ctx)
	defer done()
	if err := f.backend.Start(ctx, spec); err != nil {
		return err
	}
	_ = f.folder.MarkUsed(0) // the supervisor notes it again
	readiness := supervisor.Readiness{Timeout: cmp.Or(req.Timeout, defaultBootLimit), TTL: f.record.TTL.Duration()}
	err = h.awaitReady(ctx, name, readiness)
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, wire.ErrBroken):
		err = h.awaitReady(ctx, name, readiness) // waiting is safe to repeat
	case api.NotRunning.Is(err) && !h.hasStopped(ctx, name): // an earlier boot's supervisor answered
		if err = h.supervisor(name).Stop(ctx); err == nil {
			err = h.awaitReady(ctx, name, readiness)
		}
	}
	if err != nil && h.hasStopped(ctx, name) {
		return errors.Join(backend.WhyStopped(ctx, f.backend, spec), h.supervisor(name).Stop(ctx))
	}
	return err
}

func (h *Host) awaitReady(ctx context.Context, name api.Name, readiness supervisor.Readiness) error {
	// A VM with a time to live needs its supervisor even if this caller has gone.
	if err := h.supervisor(name).Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return h.supervisor(name).AwaitReady(ctx, readiness)
}

func (h *Host) hasStopped(ctx context.Context, name api.Name) bool {
	f, err := h.find(context.WithoutCancel(ctx), name)
	return err == nil && !f.running()
}

// undo tidies up after a failed Up. A VM that runs is kept, so that the caller
// can look at it or go on waiting. Someone's own machine is left free for others.
func (h *Host) undo(ctx context.Context, before found, p plan, failure error) error {
	if ctx.Err() != nil && p.create && p.inCluster() {
		defer time.AfterFunc(2*time.Second, func() {
			api.Logf(ctx, "waiting for the cluster, to clean up; a second Ctrl-C may leave %s there", p.Name)
		}).Stop()
	}
	ctx = context.WithoutCancel(ctx)
	now, err := h.find(ctx, p.Name)
	switch {
	case err != nil:
		if p.create && !p.record.Leased {
			api.Warn(ctx, api.Errorf(api.Failed, "%s may have been made all the same", p.Name).WithFix("delete it with `tart-remote vm-gc --vm %s`", p.Name))
		}
		return failure
	case p.create && (!now.running() || now.Attached):
		return errors.Join(failure, h.abandon(ctx, p))
	case now.State == api.FailedState && now.ID == p.ID && now.managed():
		return errors.Join(failure, h.destroy(ctx, now))
	case p.newLogin && before.recorded():
		// A login or a driver that does not work must not replace one that may.
		if report, err := h.supervisor(p.Name).Report(ctx); err != nil || report.Address == "" {
			now.record.Password, now.record.Settings.User = before.record.Password, before.record.Settings.User
			now.record.Settings.Dial = before.record.Settings.Dial
		}
		now.record.Settings.Driver, now.record.Settings.XDisplay = before.record.Settings.Driver, before.record.Settings.XDisplay
		failure = errors.Join(failure, now.folder.Write(now.record), h.supervisor(p.Name).Stop(ctx))
		_ = h.supervisor(p.Name).Start(ctx) // for the time to live; the next command tries again
	}
	switch {
	case !now.running() || before.running():
	case now.Attached:
		return errors.Join(failure, h.stop(ctx, now))
	case !lock.Held(now.folder.StopLock):
		api.Report(ctx, api.Event{Message: string(p.Name) + " is kept running",
			Fix: fmt.Sprintf("`tart-remote vm-up --vm %[1]s` goes on waiting, and `tart-remote vm-gc --vm %[1]s` deletes it", p.Name)})
	}
	return failure
}

// abandon removes a VM that this command has made and that never became usable.
func (h *Host) abandon(ctx context.Context, p plan) error {
	ctx = context.WithoutCancel(ctx)
	now, err := h.find(ctx, p.Name)
	switch {
	case err != nil:
		return err
	case now.exists() && now.ID == p.ID:
		return h.destroy(ctx, now)
	case now.draftIn != nil:
		return h.removeLeftovers(ctx, now)
	case now.stored():
		return nil
	default:
		return h.forget(ctx, p.Name)
	}
}

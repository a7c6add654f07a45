package host

import (
	"cmp"
	"context"
	"errors"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend/tart"
	"tart-remote/pkg/host/supervisor"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wire"
)

const defaultBootLimit = 10 * time.Minute

// Create implements api.Lifecycle.
func (h *Host) Create(ctx context.Context, req api.UpRequest) error {
	return h.planning(ctx, req, func(f found, p plan) error {
		if !p.create {
			if p.resize {
				api.Warnf(ctx, "%s exists and keeps its size; `tart-remote vm-up` would change it", f.Name)
			}
			return nil
		}
		if err := h.unlock(ctx, p.found, req.Keychain); err != nil {
			return err
		}
		return h.create(ctx, p)
	})
}

// Up implements api.Lifecycle.
func (h *Host) Up(ctx context.Context, req api.UpRequest) (status api.Status, err error) {
	err = h.planning(ctx, req, func(f found, p plan) error {
		if err := h.bringUp(ctx, f, p, req); err != nil {
			return h.undo(ctx, f, p, err)
		}
		status, err = h.Status(ctx, req.VM)
		return err
	})
	return status, err
}

// planning locks the VM and plans the request.
func (h *Host) planning(ctx context.Context, req api.UpRequest, carryOut func(before found, p plan) error) error {
	return h.changing(ctx, req.VM, func(f found) (err error) {
		if h.expired(ctx, f) {
			api.Logf(ctx, "%s has outlived its time to live; making it anew", f.Name)
			if err := h.destroy(ctx, f); err != nil {
				return err
			}
			if f, err = h.find(req.VM); err != nil {
				return err
			}
		}
		p, err := h.plan(f, req)
		if err != nil {
			return err
		}
		return carryOut(f, p)
	})
}

func (h *Host) bringUp(ctx context.Context, f found, p plan, req api.UpRequest) error {
	slot, err := h.awaitSlot(ctx, p.found, req.Wait)
	if err != nil {
		return err
	}
	defer slot.leave()
	if err := h.unlock(ctx, p.found, req.Keychain); err != nil {
		return err
	}
	if err := h.apply(ctx, f, p); err != nil {
		return err
	}
	for {
		err := h.boot(ctx, p.Name, req.Timeout)
		if !errors.Is(err, tart.ErrHostFull) || !slot.awaitRetry(ctx) {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

// unlock unlocks the keychain if Tart is about to need it.
func (*Host) unlock(ctx context.Context, f found, password api.Secret) error {
	if f.hypervisor.Backend() != api.Tart {
		return nil
	}
	return tart.UnlockKeychain(ctx, password)
}

// apply creates or changes the VM as planned, without booting it.
func (h *Host) apply(ctx context.Context, before found, p plan) error {
	if p.create {
		return h.create(ctx, p)
	}
	if p.resize {
		if err := p.hypervisor.Resize(ctx, p.spec()); err != nil {
			return err
		}
	}
	if !before.recorded() {
		if err := p.folder.SetProvisioned(false); err != nil {
			return err
		}
	}
	if err := p.folder.Write(p.record); err != nil || !p.newLogin {
		return err
	}
	return h.supervisor(p.Name).Stop(ctx)
}

func (h *Host) create(ctx context.Context, p plan) error {
	// The record comes first, so that no VM of ours is ever without its owner.
	if err := h.forget(ctx, p.Name); err != nil {
		return err
	}
	if err := p.folder.Write(p.record); err != nil {
		return err
	}
	var err error
	if p.record.From == "" {
		api.Logf(ctx, "creating %s from %s", p.Name, cmp.Or(p.record.Settings.Image, p.record.Settings.ISO))
		err = p.hypervisor.Create(ctx, p.spec())
	} else {
		api.Logf(ctx, "creating %s from the snapshot %s", p.Name, p.record.From)
		err = p.hypervisor.Restore(ctx, p.spec(), p.record.From)
	}
	if err != nil {
		return errors.Join(err, h.abandon(ctx, p))
	}
	return cmp.Or(p.folder.SetProvisioned(p.provisioned), p.folder.MarkUsed(0))
}

// boot starts the VM unless it runs, and waits until it is usable.
func (h *Host) boot(ctx context.Context, name api.Name, limit time.Duration) error {
	f, err := h.find(name)
	if err != nil {
		return err
	}
	if !f.running() {
		api.Logf(ctx, "booting %s", f.Name)
		if err := h.supervisor(name).Stop(ctx); err != nil {
			return err
		}
	}
	if err := f.hypervisor.Start(ctx, f.spec()); err != nil {
		return err
	}
	_ = f.folder.MarkUsed(0) // the supervisor notes it again
	ctx, done := f.untilInterrupted(ctx)
	defer done()
	readiness := supervisor.Readiness{Timeout: cmp.Or(limit, defaultBootLimit), TTL: f.record.TTL.Duration()}
	err = h.awaitReady(ctx, name, readiness)
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, wire.ErrBroken):
		err = h.awaitReady(ctx, name, readiness) // waiting is safe to repeat
	case api.NotRunning.Is(err) && !h.hasStopped(name): // an earlier boot's supervisor answered
		if err = h.supervisor(name).Stop(ctx); err == nil {
			err = h.awaitReady(ctx, name, readiness)
		}
	}
	if err != nil && h.hasStopped(name) {
		return errors.Join(f.hypervisor.WhyStopped(f.spec()), h.supervisor(name).Stop(ctx))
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

func (h *Host) hasStopped(name api.Name) bool {
	f, err := h.find(name)
	return err == nil && !f.running()
}

// undo tidies up after a failed Up. A VM that runs is kept, so that the caller
// can look at it or go on waiting.
func (h *Host) undo(ctx context.Context, before found, p plan, failure error) error {
	ctx = context.WithoutCancel(ctx)
	now, err := h.find(p.Name)
	switch {
	case err != nil:
		return failure
	case p.create && !now.running():
		return errors.Join(failure, h.abandon(ctx, p))
	case p.newLogin && before.recorded():
		// A login or a driver that does not work must not replace one that may.
		if report, err := h.supervisor(p.Name).Report(ctx); err != nil || report.Address == "" {
			now.record.Password, now.record.Settings.User = before.record.Password, before.record.Settings.User
			now.record.Settings.Dial = before.record.Settings.Dial
		}
		now.record.Settings.Driver = before.record.Settings.Driver
		failure = errors.Join(failure, now.folder.Write(now.record), h.supervisor(p.Name).Stop(ctx))
		_ = h.supervisor(p.Name).Start(ctx) // for the time to live; the next command tries again
	}
	if now.running() && !before.running() && !lock.Held(now.folder.StopLock) {
		api.Logf(ctx, "%s is kept running; `tart-remote vm-up` goes on waiting, and `tart-remote vm-gc` deletes it", p.Name)
	}
	return failure
}

// abandon removes a VM that this command has made and that never came to life.
func (h *Host) abandon(ctx context.Context, p plan) error {
	ctx = context.WithoutCancel(ctx)
	now, err := h.find(p.Name)
	switch {
	case err != nil:
		return err
	case now.exists() && now.ID == p.ID:
		return h.destroy(ctx, now)
	case now.recorded():
		return nil
	default:
		return h.forget(ctx, p.Name)
	}
}

package host

import (
	"cmp"
	"context"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/wait"
)

const (
	// How long a guest gets to react to the power button; --force waits less.
	shutdownLimit = 2 * time.Minute
	forcedLimit   = 3 * time.Second
	// With --force, and before deleting, a sync is worth only this long.
	briefSyncLimit = 15 * time.Second
)

func checkStops(b backend.Backend) *api.Error {
	if _, ok := b.(backend.Stopper); ok {
		return nil
	}
	return api.Errorf(api.Usage, "the back end %s cannot keep a stopped VM and start it later", b.Name())
}

// Down implements api.Lifecycle.
func (h *Host) Down(ctx context.Context, target api.Target) error {
	// Before the lock, whose holder --force would interrupt.
	if f, err := h.find(ctx, target.VM); err == nil && f.exists() {
		if refusal := checkStops(f.backend); refusal != nil {
			return refusal.WithFix("leave it running, or delete it with `tart-remote vm-gc --vm %s`", f.Name)
		}
	}
	return h.withLockToStop(ctx, target, target.Force, func(f found) error {
		if !f.exists() {
			return f.mayErase(api.Target{})
		}
		if err := f.mayErase(target); err != nil {
			return err
		}
		if !f.running() {
			if err := target.MayUse(f.Name, f.record.Owner); err != nil || !f.managed() {
				return err
			}
			return h.stop(ctx, f) // a crash leaves sockets behind
		}
		if err := f.mayDisturb(target); err != nil {
			return err
		}
		if err := h.saveRecording(ctx, f, target); err != nil {
			return err
		}
		if err := h.flush(ctx, f, target); err != nil {
			return err
		}
		return h.stop(ctx, f)
	})
}

// flush gets the guest's writes onto its disk. --force goes on without.
func (h *Host) flush(ctx context.Context, f found, target api.Target) error {
	if f.Attached { // its power stays on
		return nil
	}
	var err error
	if console, ok := f.backend.(backend.Console); ok && f.record.Settings.NoSSH {
		err = shutDown(ctx, f, console, target.Force)
	} else {
		err = h.sync(ctx, f, target)
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return context.Cause(ctx)
	case target.Force:
		api.Warnf(ctx, "cutting the power, so recent writes may be lost: %v", err)
		return nil
	default:
		return api.Errorf(api.AsError(err).Kind, "%s was left running, because its recent writes could be lost: %w", f.Name, err).
			WithFix("add --force to cut the power")
	}
}

// flushShares is for a VM whose disk is about to go: what it wrote to a share stays.
func (h *Host) flushShares(ctx context.Context, f found) error {
	if !anyWritable(f.record.Settings.Shares) {
		return nil
	}
	return h.flushBriefly(ctx, f)
}

// flushBriefly syncs a guest that can be asked to, and goes on without otherwise.
func (h *Host) flushBriefly(ctx context.Context, f found) error {
	if !f.running() || f.record.Settings.NoSSH {
		return nil
	}
	return h.flush(ctx, f, api.Target{Force: true})
}

func briefIfForced(ctx context.Context, target api.Target) (context.Context, context.CancelFunc) {
	if target.Force {
		return context.WithTimeout(ctx, briefSyncLimit)
	}
	return context.WithCancel(ctx)
}

func (h *Host) sync(ctx context.Context, f found, target api.Target) error {
	ctx, cancel := briefIfForced(ctx, target)
	defer cancel()
	if err := f.adopt(ctx, target); err != nil {
		// A supervisor from before the damage can still reach the guest.
		if _, silent := h.supervisor(f.Name).Report(ctx); silent != nil {
			return err
		}
	}
	return h.supervisor(f.Name).Sync(ctx)
}

func shutDown(ctx context.Context, f found, console backend.Console, force bool) error {
	limit := shutdownLimit
	if force {
		limit = forcedLimit
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, api.Errorf(api.TimedOut, "the guest did not shut down within %s of the power button", limit))
	defer cancel()
	if err := console.PressPowerButton(ctx, f.Name); err != nil {
		return err
	}
	defer time.AfterFunc(forcedLimit+time.Second, func() {
		api.Logf(ctx, "waiting up to %s for %s to shut down; --force cuts the power", limit, f.Name)
	}).Stop()
	return wait.Poll(ctx, 50*time.Millisecond, func() (bool, error) {
		info, err := f.backend.Inspect(ctx, f.Name)
		return info.State != api.Running, err
	})
}

// stop ends the supervisor first, so that its callers learn why, and again
// afterwards, since one of them may have started another.
func (h *Host) stop(ctx context.Context, f found) error {
	supervisor := h.supervisor(f.Name)
	stopper, ok := f.backend.(backend.Stopper)
	if err := supervisor.Stop(ctx); !ok {
		return err
	}
	return cmp.Or(stopper.Stop(ctx, f.spec()), supervisor.Stop(ctx))
}

// Delete implements api.Lifecycle.
func (h *Host) Delete(ctx context.Context, target api.Target) error {
	err := h.withLockToStop(ctx, target, true, func(f found) error {
		if err := f.mayErase(target); err != nil {
			return err
		}
		if !f.exists() {
			api.Logf(ctx, "there is no VM %s to delete", f.Name)
			return h.removeLeftovers(ctx, f)
		}
		if err := f.mayDisturb(target); err != nil {
			return err
		}
		if err := h.flushShares(ctx, f); err != nil {
			return err
		}
		return h.destroy(ctx, f)
	})
	switch {
	case api.Usage.Is(err):
	case target.Leaseholder: // each job of a cluster's long queue would otherwise look at every other
		h.reap(ctx)
	default:
		err = cmp.Or(err, h.Reap(ctx))
	}
	return err
}

// destroy deletes a VM and all that we know of it. Once begun, it is finished.
func (h *Host) destroy(ctx context.Context, f found) error {
	ctx = context.WithoutCancel(ctx)
	h.discardRecording(ctx, f)
	if err := h.stop(ctx, f); err != nil {
		return err
	}
	if err := recoverIn(ctx, f.backend, f.spec()); err != nil {
		return err
	}
	if err := f.folder.ClearUse(); err != nil {
		return err
	}
	if err := f.backend.Delete(ctx, f.spec()); err != nil {
		return err
	}
	return h.forget(ctx, f.Name)
}

// removeLeftovers removes what is left of a VM that does not exist: its record, and
// any draft of a creation that was killed.
func (h *Host) removeLeftovers(ctx context.Context, f found) error {
	if err := f.removeDraft(ctx); err != nil {
		return err
	}
	for _, b := range h.backends {
		if err := recoverIn(ctx, b, f.spec()); err != nil {
			return err
		}
	}
	return h.forget(ctx, f.Name)
}

// removeDraft must come before the record goes, which proves what the files are.
func (f found) removeDraft(ctx context.Context) error {
	if f.draftIn == nil {
		return nil
	}
	return f.draftIn.Delete(ctx, f.spec())
}

func (h *Host) forget(ctx context.Context, name api.Name) error {
	return cmp.Or(h.supervisor(name).Stop(ctx), h.store.VM(name).Remove())
}

// Eject implements api.Lifecycle.
func (h *Host) Eject(ctx context.Context, target api.Target) error {
	return h.withLock(ctx, target.VM, func(f found) error {
		console, ok := f.backend.(backend.Console)
		switch {
		case !f.exists():
			return api.ErrNotRunning(f.Name, f.State)
		case !ok:
			return api.Errorf(api.Usage, "%s has no ISO: its back end, %s, takes none", f.Name, f.backend.Name())
		}
		if err := f.mayUse(target); err != nil {
			return err
		}
		return console.Eject(ctx, f.Name)
	})
}

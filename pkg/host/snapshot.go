package host

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"reflect"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/machine"
)

// mayInheritShares keeps a copy of someone's snapshot from writing to their folders.
func mayInheritShares(target api.Target, snapshot store.Record) error {
	if !anyWritable(snapshot.Settings.Shares) || target.MayUse(snapshot.Name, snapshot.Owner) == nil {
		return nil
	}
	return api.Errorf(api.Refused, "the snapshot %s belongs to %s, and its guest can write to the host: it has --dir %s",
		snapshot.Name, snapshot.Owner, backend.DescribeShares(snapshot.Settings.Shares)).
		WithFix("give `tart-remote vm-up --from` a --dir of your own, or if you must, add --force")
}

func snapshotterOf(b backend.Backend) (backend.Snapshotter, error) {
	snapshotter, ok := b.(backend.Snapshotter)
	if !ok {
		return nil, api.Errorf(api.Usage, "the back end %s has no snapshots", b.Name()).
			WithFix("make a new VM from an --image that has what you need, or reset an attached machine by its own means")
	}
	return snapshotter, nil
}

// lockSnapshot also keeps a temporary snapshot until release is called.
func (h *Host) lockSnapshot(ctx context.Context, name api.Name, mode lockMode) (release func(), err error) {
	held, err := h.lock(ctx, name, h.store.Snapshot(name), mode)
	if err != nil {
		return nil, err
	}
	return func() {
		held.Release()
		h.reapSnapshot(ctx, name)
	}, nil
}

// withBothLocks locks the VM, which must exist and be the caller's, and the snapshot.
func (h *Host) withBothLocks(ctx context.Context, req api.SnapshotRequest, mode lockMode, change func(found, backend.Snapshotter) error) error {
	return h.withLock(ctx, req.VM, func(f found) error {
		if !f.exists() {
			return api.ErrNotRunning(f.Name, f.State)
		}
		snapshotter, err := snapshotterOf(f.backend)
		if err := cmp.Or(err, f.mayUse(req.Target)); err != nil {
			return err
		}
		release, err := h.lockSnapshot(ctx, req.Snapshot, mode)
		if err != nil {
			return err
		}
		defer release()
		if f, err = h.recover(ctx, f); err != nil {
			return err
		}
		return change(f, snapshotter)
	})
}

// SaveSnapshot implements api.Snapshots.
func (h *Host) SaveSnapshot(ctx context.Context, req api.SnapshotRequest) error {
	return h.withBothLocks(ctx, req, lock.Wait, func(f found, snapshotter backend.Snapshotter) error {
		if _, err := h.readSnapshot(ctx, req.Snapshot); !api.NotRunning.Is(err) {
			return cmp.Or[error](err, api.Errorf(api.Failed, "the snapshot %s exists, and snapshots are never overwritten", req.Snapshot).
				WithFix("choose another name, or run `tart-remote snapshot delete %s` first", req.Snapshot))
		}
		if f.running() {
			if err := f.mayDisturb(req.Target); err != nil {
				return err
			}
		}
		if err := cmp.Or(f.adopt(ctx, req.Target), h.dropUnfinished(ctx, req.Snapshot)); err != nil {
			return err
		}
		return h.keepRunning(ctx, f, req, func() error { return h.save(ctx, f, snapshotter, req) })
	})
}

func (h *Host) save(ctx context.Context, f found, snapshotter backend.Snapshotter, req api.SnapshotRequest) (err error) {
	folder := h.store.Snapshot(req.Snapshot)
	record := store.Record{
		Name: req.Snapshot, Backend: f.backend.Name(), ID: f.ID, Owner: req.Owner, Created: time.Now(),
		From: f.Name, FromCreated: f.record.Created, Temporary: req.Temporary,
		Settings: f.settings(), Password: f.record.Password, MacOS: f.MacOS, Unfinished: true,
	}
	if err := noteHome(&record, f.backend); err != nil {
		return err
	}
	if err = cmp.Or(folder.Write(record), folder.SetProvisioned(f.folder.Provisioned())); err == nil {
		record.Memory, err = snapshotter.Save(ctx, f.spec(), req.Snapshot, req.Memory, func() error {
			if err := h.saveRecording(ctx, f, req.Target); err != nil {
				return err
			}
			return h.flush(ctx, f, req.Target)
		})
		if errors.Is(err, fs.ErrExist) { // so it is not ours to remove
			return errors.Join(err, folder.Remove())
		}
	}
	if record.Unfinished = false; err == nil {
		err = folder.Write(record)
	}
	if err != nil {
		return errors.Join(err, h.dropUnfinished(context.WithoutCancel(ctx), req.Snapshot))
	}
	return nil
}

// dropUnfinished removes what a failed or killed save or deletion has left.
func (h *Host) dropUnfinished(ctx context.Context, name api.Name) error {
	s, err := h.findSnapshot(ctx, name)
	if err != nil || s.exists {
		return err
	}
	if record := s.record; record.Unfinished {
		snapshotter, err := h.snapshotterFor(record)
		if err != nil {
			return err
		}
		if err := snapshotter.AbandonSnapshot(ctx, name, record.ID); err != nil {
			return err
		}
	}
	return h.store.Snapshot(name).Remove()
}

func (h *Host) snapshotterFor(snapshot store.Record) (backend.Snapshotter, error) {
	b, err := h.backendOf(snapshot)
	if err != nil {
		return nil, err
	}
	return snapshotterOf(b)
}

// RestoreSnapshot implements api.Snapshots.
func (h *Host) RestoreSnapshot(ctx context.Context, req api.SnapshotRequest) error {
	return h.withBothLocks(ctx, req, lock.WaitShared, func(f found, snapshotter backend.Snapshotter) error {
		snapshot, err := h.readSnapshot(ctx, req.Snapshot)
		if err := cmp.Or(err, f.mayDisturb(req.Target), mayInheritShares(req.Target, snapshot)); err != nil {
			return err
		}
		if snapshot.Backend != f.backend.Name() {
			return api.Errorf(api.Usage, "%s runs under %s, and the snapshot %s is %s's", f.Name, f.backend.Name(), snapshot.Name, snapshot.Backend).
				WithFix("make a new VM of it with `tart-remote vm-up --vm NAME --from %s`", snapshot.Name)
		}
		if err := cmp.Or(checkShares(snapshot.Settings.Shares), f.adopt(ctx, req.Target)); err != nil {
			return err
		}
		// A restore that cuts the power can still fail, and go back to this disk.
		flush := sync.OnceValue(func() error { return h.flushBriefly(ctx, f) })
		if f.isLeasedTo(req.Target) {
			flush = sync.OnceValue(func() error { return h.flushShares(ctx, f) })
		} else if err := h.saveRecording(ctx, f, req.Target); err != nil {
			return err
		}
		return h.keepRunning(ctx, f, req, func() error { return h.restore(ctx, f, snapshotter, snapshot, flush) })
	})
}

// restore gives the VM the snapshot's machine and login. It keeps its name, its
// owner and its time to live.
func (h *Host) restore(ctx context.Context, f found, snapshotter backend.Snapshotter, snapshot store.Record, flush backend.Flush) error {
	record, err := f.prepareRecord(snapshot)
	if err != nil {
		return err
	}
	spec := f.spec()
	spec.ID, spec.Settings = record.ID, record.Settings
	spec.DiskGiB = 0 // the snapshot's disk has its size
	// Even a restore that keeps the power on discards what the guest has yet to write to its shares.
	if anyWritable(f.record.Settings.Shares) {
		if err := flush(); err != nil {
			return err
		}
	}
	was, will := f.folder.Provisioned(), h.store.Snapshot(snapshot.Name).Provisioned()
	if was && !will { // after a kill, provisioning again is the harmless mistake
		if err := f.folder.SetProvisioned(false); err != nil {
			return err
		}
	}
	if err := snapshotter.Restore(ctx, spec, snapshot.Name, flush); err != nil {
		return errors.Join(err, f.folder.SetProvisioned(was))
	}
	// The guest knows nothing of the supervisor's connections now.
	return cmp.Or(f.writeRecord(ctx, record), f.folder.SetProvisioned(will), h.supervisor(f.Name).Stop(ctx))
}

// prepareRecord returns the VM's record for after a restore. If that differs, it
// is stored beside the present one under a new ID. The back end changes machine
// and ID atomically, so whenever a kill comes, the ID picks the true record.
func (f found) prepareRecord(snapshot store.Record) (store.Record, error) {
	record := f.record
	record.Settings, record.Password = snapshot.Settings, snapshot.Password
	record.Settings.Dial, record.Settings.Driver = f.record.Settings.Dial, f.record.Settings.Driver
	if reflect.DeepEqual(record, f.record) {
		return record, nil
	}
	// An earlier kill may have left the present record in the place that is needed.
	if err := f.folder.Write(f.record); err != nil {
		return record, err
	}
	record.ID = newID()
	return record, f.folder.Restored().Write(record)
}

// keepRunning runs work, which may stop the VM. A VM that was running keeps its
// slot meanwhile and runs again afterwards, also when the work has failed. For its
// leaseholder the VM ends up ready, even if it had stopped, and with no earlier state.
func (h *Host) keepRunning(ctx context.Context, f found, req api.SnapshotRequest, work func() error) error {
	reset := f.isLeasedTo(req.Target)
	if (f.running() || reset) && poolOf(f.backend, f.spec()) != nil {
		slot, err := h.awaitSlot(ctx, f.backend, f.spec(), 0)
		if err != nil {
			return err
		}
		defer slot.leave()
	}
	if err := unlock(ctx, f.backend, req.Keychain); err != nil {
		return err
	}
	failure := work()
	if reset && failure == nil {
		failure = h.clearState(ctx, f)
	}
	_ = f.folder.MarkUsed(0) // the supervisor notes it again
	now, err := h.find(context.WithoutCancel(ctx), f.Name)
	switch {
	case err != nil:
	case reset && failure == nil, f.running() && !now.running():
		if err = h.boot(ctx, api.UpRequest{Target: api.Target{VM: f.Name}}); err != nil && failure == nil {
			api.Logf(ctx, "the snapshot command succeeded; only the restart of %s failed", f.Name)
		}
	case now.running():
		err = h.supervisor(f.Name).Start(context.WithoutCancel(ctx))
	}
	return errors.Join(failure, err)
}

// clearState ends the supervisor, and removes what the next one would take over from it.
func (h *Host) clearState(ctx context.Context, f found) error {
	clearFiles := func() error { return machine.ClearState(f.folder.Path, f.folder.Refs()) }
	// Before, since a renewal of the lease can start the next supervisor at any moment,
	// and after, since this one may still write.
	return cmp.Or(clearFiles(), h.supervisor(f.Name).Stop(ctx), clearFiles())
}

// DeleteSnapshot implements api.Snapshots.
func (h *Host) DeleteSnapshot(ctx context.Context, req api.SnapshotRequest) error {
	held, err := h.lock(ctx, req.Snapshot, h.store.Snapshot(req.Snapshot), lock.Wait)
	if err != nil {
		return err
	}
	defer held.Release()
	s, err := h.findSnapshot(ctx, req.Snapshot)
	switch {
	case err != nil:
		return err
	case !s.exists:
		api.Logf(ctx, "there is no snapshot %s to delete", req.Snapshot)
		return h.dropUnfinished(ctx, req.Snapshot)
	case s.keepRecord.refuses(req.Target):
		return s.unusable
	}
	if err := req.MayUse("the snapshot "+req.Snapshot, s.record.Owner); err != nil {
		return err
	}
	return h.destroySnapshot(ctx, req.Snapshot, s.record)
}

func (h *Host) destroySnapshot(ctx context.Context, name api.Name, record store.Record) error {
	folder := h.store.Snapshot(name)
	if record.Unfinished = true; record.Backend != "" {
		// Or a kill would leave it listed, with its disk gone.
		_ = folder.Write(record) // deleting is how a full disk gets room
	}
	for _, b := range h.backends {
		// A record that cannot be read names no back end.
		if snapshotter, ok := b.(backend.Snapshotter); ok && cmp.Or(record.Backend, b.Name()) == b.Name() {
			if err := snapshotter.DeleteSnapshot(ctx, name); err != nil {
				return err
			}
		}
	}
	return folder.Remove()
}

package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/store"
)

// foundSnapshot is what the back ends and our record say about a snapshot.
type foundSnapshot struct {
	// exists is true of a damaged snapshot, and false of an unfinished one.
	exists bool
	// record is zero if it is missing or cannot be read.
	record store.Record
	// unusable is why the snapshot cannot be restored.
	unusable   error
	keepRecord keepRecord
}

func (h *Host) findSnapshot(ctx context.Context, name api.Name) (foundSnapshot, error) {
	if err := name.Check(); err != nil {
		return foundSnapshot{}, err
	}
	record, readErr := h.store.Snapshot(name).Read()
	info, err := inspectSnapshot(ctx, name, record.Backend, h.backends...)
	if err != nil {
		return foundSnapshot{}, err
	}
	s, about := foundSnapshot{exists: true, record: record}, snapshotSubject(name, record.Owner)
	damaged := about.errDamaged
	switch {
	case errors.Is(readErr, fs.ErrNotExist):
		s.exists, s.keepRecord = info.State != api.Absent, keepUnlessForced
		s.unusable = damaged(fmt.Errorf("its record is missing, or is in another state folder: %w", readErr))
	case errors.Is(readErr, store.ErrNewer):
		s.keepRecord, s.unusable = keepAlways, readErr
	case readErr != nil && !errors.Is(readErr, store.ErrNoPassword):
		s.keepRecord, s.unusable = keepUnlessForced, damaged(readErr)
	case info.State == api.Absent:
		s.keepRecord, s.unusable = h.lookFor(search{
			subject: about, record: record, wasWhole: !record.Unfinished,
			inspect: func(b backend.Backend) (backend.Info, error) { return inspectSnapshot(ctx, name, record.Backend, b) },
		})
		if s.unusable == nil {
			s.exists, s.unusable = !record.Unfinished, damaged(fmt.Errorf("the back end %s no longer has it", record.Backend))
		}
	case record.Unfinished:
		s.exists = false
	case info.Problem != "":
		s.unusable = damaged(errors.New(info.Problem))
	case info.MAC != "" && info.ID != record.ID: // it may be another state folder's
		s.keepRecord, s.unusable = keepUnlessForced, damaged(errLostID)
	case readErr != nil:
		s.unusable = damaged(readErr)
	}
	return s, nil
}

// inspectSnapshot asks the back end of this name, or with no name each of them.
func inspectSnapshot(ctx context.Context, name api.Name, in api.Backend, backends ...backend.Backend) (backend.Info, error) {
	for _, b := range backends {
		if snapshotter, ok := b.(backend.Snapshotter); ok && cmp.Or(in, b.Name()) == b.Name() {
			if info, err := snapshotter.InspectSnapshot(ctx, name); err != nil || info.State != api.Absent {
				return info, err
			}
		}
	}
	return backend.Info{Name: name, State: api.Absent}, nil
}

// readSnapshot returns the record of a snapshot that can be restored.
func (h *Host) readSnapshot(ctx context.Context, name api.Name) (store.Record, error) {
	s, err := h.findSnapshot(ctx, name)
	if err == nil && !s.exists {
		err = api.Errorf(api.NotRunning, "there is no snapshot named %s", name).WithFix("see `tart-remote snapshot list`")
	}
	return s.record, cmp.Or(err, s.unusable)
}

// ListSnapshots implements api.Snapshots.
func (h *Host) ListSnapshots(ctx context.Context) ([]api.Snapshot, error) {
	names, err := h.store.Snapshots()
	for _, b := range h.backends {
		if snapshotter, ok := b.(backend.Snapshotter); ok {
			more, failure := snapshotter.SnapshotNames()
			names, err = append(names, more...), cmp.Or(err, failure)
		}
	}
	slices.Sort(names)
	var list []api.Snapshot
	for _, name := range slices.Compact(names) {
		s, failure := h.findSnapshot(ctx, name)
		if failure == nil && !s.exists {
			continue
		}
		listed := api.Snapshot{
			Name: cmp.Or(s.record.Name, name), VM: s.record.From, Backend: s.record.Backend, Owner: s.record.Owner, Created: s.record.Created,
			Memory: s.record.Memory, Provisioned: h.store.Snapshot(name).Provisioned(), Temporary: s.record.Temporary,
		}
		if problem := cmp.Or(failure, s.unusable); problem != nil {
			listed.Problem = problem.Error()
		}
		list = append(list, listed)
	}
	return list, err
}

package host

import (
	"context"
	"errors"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
)

// NewOfCluster makes the Host through which this machine uses a cluster. The store is
// for that cluster alone, and flags make another process of this program open the same Host.
func NewOfCluster(s store.Store, cluster backend.Cluster, flags []string) *Host {
	h := New(s, cluster)
	h.cluster, h.flags = cluster, flags
	return h
}

func (f found) inCluster() bool {
	_, ok := f.backend.(backend.Cluster)
	return ok
}

// withClusterRecord is addRecord for a cluster, which is also the truth about owners.
// This host's record adds only the login, so losing it damages nothing.
func (f found) withClusterRecord() found {
	switch own, err := f.folder.Read(); {
	case errors.Is(err, store.ErrNewer):
		f.keepRecord, f.unusable = keepAlways, err
	case !f.exists():
	case f.Problem != "":
		f.keepRecord, f.unusable = keepUnlessForced, errors.New(f.Problem)
	case err == nil && own.ID == f.ID:
		f.record = own
	case f.Made != nil:
		f.fromCluster, f.record = true, store.Record{
			Format: store.Format, Name: f.Name, Backend: f.backend.Name(), ID: f.ID, Owner: f.Made.Owner, Created: f.Made.Created,
			TTL: lifetime(f.Made.TTL), Leased: f.Made.Leased, Settings: f.Made.Settings, Password: api.DefaultPassword,
		}
	}
	return f
}

// isAttendedTo reports whether a command or a supervisor is looking after a VM. Asking a
// cluster about those too would cost each job of this machine a request for every other.
func (h *Host) isAttendedTo(ctx context.Context, name api.Name) bool {
	if lock.Held(h.store.VM(name).Lock) {
		return true
	}
	_, err := h.supervisor(name).Report(ctx)
	return err == nil
}

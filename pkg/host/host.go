// Package host decides which VMs of this machine exist, whose they are, and who
// waits. It has no daemon: it runs inside the command, and commands agree
// through locks in the state folder. It knows back ends only by their interfaces.
package host

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/cache"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wire"
)

// lockLimit is long, because the lock's holder may be waiting in the queue.
const lockLimit = 2 * time.Hour

// Host is this machine.
type Host struct {
	store    store.Store
	backends []backend.Backend
	// cluster is nil unless the host's one back end is that.
	cluster backend.Cluster
	// flags make another process of this program open this host.
	flags      []string
	supervisor func(api.Name) supervisorClient
	reaper     func(api.Name) reaperClient
	// supervising is the VM whose supervisor this process is, if any.
	supervising api.Name

	mu          sync.Mutex
	connections map[api.Target]wire.Client
}

var _ api.Host = (*Host)(nil)

// New makes a Host, and touches nothing. A new VM goes to the first back end that accepts it.
func New(s store.Store, backends ...backend.Backend) *Host {
	h := &Host{store: s, backends: backends, connections: map[api.Target]wire.Client{}}
	h.flags = []string{"--state-dir", string(s)}
	h.supervisor, h.reaper = h.supervisorProcess, h.reaperProcess
	return h
}

// commandFor is the arguments of a hidden command for a VM. The flags override whatever the caller's variables say.
func (h *Host) commandFor(command string, name api.Name) []string {
	return slices.Concat([]string{command}, h.flags, []string{"--vm", string(name)})
}

// backendOf is the back end that a record names.
func (h *Host) backendOf(record store.Record) (backend.Backend, error) {
	for _, b := range h.backends {
		if b.Name() == record.Backend {
			return b, nil
		}
	}
	return nil, api.Errorf(api.Failed, "%s was made by the back end %q, and this tart-remote has no such back end", record.Name, record.Backend).
		WithFix("use the tart-remote that made it")
}

// backendFor is the back end of a new VM.
func (h *Host) backendFor(settings api.Settings) (backend.Backend, error) {
	for _, b := range h.backends {
		if b.Accepts(settings) {
			return b, nil
		}
	}
	return nil, api.Errorf(api.Usage, "no back end of this host takes these settings")
}

// lockMode is lock.Wait or lock.WaitShared.
type lockMode func(ctx context.Context, path string) (*lock.Lock, error)

// lock waits until no other command is changing the VM or snapshot.
func (h *Host) lock(ctx context.Context, name api.Name, folder store.Folder, take lockMode) (*lock.Lock, error) {
	if err := cmp.Or(checkName(name), h.store.Open()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lockLimit,
		api.Errorf(api.TimedOut, "another command has been changing %s for %s", name, lockLimit))
	defer cancel()
	defer time.AfterFunc(time.Second, func() { api.Logf(ctx, "waiting for another command that is changing %s", name) }).Stop()
	return take(ctx, folder.Lock)
}

// withLock runs change on a VM while it holds the VM's lock.
func (h *Host) withLock(ctx context.Context, name api.Name, change func(found) error) error {
	held, err := h.lock(ctx, name, h.store.VM(name), lock.Wait)
	if err != nil {
		return err
	}
	defer held.Release()
	defer daemon.KeepAwake(os.Getpid())() // a change can wait in the queue, or copy a disk
	defer h.tidyIfGone(ctx, name)
	f, err := h.find(ctx, name)
	if err != nil {
		return err
	}
	return change(f)
}

func (h *Host) cacheIn(dir string) (*cache.Cache, error) {
	if h.cluster != nil {
		return nil, api.Errorf(api.Usage, "the VMs of a cluster share no IDE cache").
			WithFix("run `tart-remote start-ide`, which downloads the IDE in the guest, or use an image that has it")
	}
	dir, err := api.LocalPath(cmp.Or(dir, api.DefaultCacheDir))
	return cache.New(dir), err
}

// SetUpCache implements api.Cache.
func (h *Host) SetUpCache(ctx context.Context, dir string, ide api.IDE) error {
	ides, err := h.cacheIn(dir)
	if err != nil {
		return err
	}
	return ides.SetUp(ctx, ide)
}

// CacheStatus implements api.Cache.
func (h *Host) CacheStatus(ctx context.Context, dir string) (api.CacheStatus, error) {
	ides, err := h.cacheIn(dir)
	if err != nil {
		return api.CacheStatus{}, err
	}
	return ides.Status(ctx)
}

// Package host decides which VMs of this machine exist, whose they are, and who
// waits. It has no daemon: it runs inside the command, and commands agree
// through locks in the state folder.
package host

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/backend/qemu"
	"tart-remote/pkg/backend/tart"
	"tart-remote/pkg/cache"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wire"
)

// lockLimit is long, because the lock's holder may be pulling an image.
const lockLimit = 2 * time.Hour

// Host is this machine.
type Host struct {
	store store.Store
	tart  *tart.Hypervisor
	qemu  *qemu.Hypervisor

	mu          sync.Mutex
	connections map[api.Target]wire.Client
}

var _ api.Host = (*Host)(nil)

// New is the host whose state is in stateDir, an absolute path. It touches nothing.
func New(stateDir string) *Host {
	s := store.Store(stateDir)
	return &Host{store: s, tart: tart.New(), qemu: qemu.New(s.QEMU(), s.Sockets()), connections: map[api.Target]wire.Client{}}
}

func (h *Host) hypervisors() []backend.Hypervisor { return []backend.Hypervisor{h.qemu, h.tart} }

func (h *Host) hypervisor(backend api.Backend) backend.Hypervisor {
	if backend == api.QEMU {
		return h.qemu
	}
	return h.tart
}

// lock waits until no other command is changing the VM or snapshot.
func (h *Host) lock(ctx context.Context, name api.Name, folder store.Folder) (*lock.Lock, error) {
	if err := cmp.Or(checkName(name), h.store.Open()); err != nil {
		return nil, err
	}
	held, err := lock.Try(folder.Lock)
	if !errors.Is(err, lock.ErrHeld) {
		return held, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, lockLimit,
		api.Errorf(api.TimedOut, "another command has been changing %s for %s", name, lockLimit))
	defer cancel()
	defer time.AfterFunc(time.Second, func() { api.Logf(ctx, "waiting for another command that is changing %s", name) }).Stop()
	return lock.Wait(ctx, folder.Lock)
}

// changing runs change on a VM while it holds the VM's lock.
func (h *Host) changing(ctx context.Context, name api.Name, change func(found) error) error {
	held, err := h.lock(ctx, name, h.store.VM(name))
	if err != nil {
		return err
	}
	defer held.Release()
	f, err := h.find(name)
	if err != nil {
		return err
	}
	return change(f)
}

// SetUpCache implements api.Cache.
func (*Host) SetUpCache(ctx context.Context, dir string, ide api.IDE) error {
	dir, err := api.LocalPath(cmp.Or(dir, api.DefaultCacheDir))
	if err != nil {
		return err
	}
	return cache.New(dir).SetUp(ctx, ide)
}

// CacheStatus implements api.Cache.
func (*Host) CacheStatus(ctx context.Context, dir string) (api.CacheStatus, error) {
	dir, err := api.LocalPath(cmp.Or(dir, api.DefaultCacheDir))
	if err != nil {
		return api.CacheStatus{}, err
	}
	return cache.New(dir).Status(ctx)
}

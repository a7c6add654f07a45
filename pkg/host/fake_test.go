package host

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/host/store"
	"tart-remote/pkg/host/supervisor"
)

// minimal is a back end in memory, with no optional interface but Stopper.
type minimal struct {
	attached bool
	reapers  sync.Map
	// whileRestoring, if set, is called once a restore has stopped the VM.
	whileRestoring func()

	mu    sync.Mutex
	vms   map[string]backend.Info
	calls []string
	// failures are what the calls of these names return.
	failures map[string]error
}

func newMinimal() *minimal {
	return &minimal{vms: map[string]backend.Info{}, failures: map[string]error{}}
}

// note records a call, and applies its change unless the call is to fail.
func (m *minimal) note(call string, name api.Name, change func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls = append(m.calls, fmt.Sprintf("%s %s", call, name))
	if m.failures[call] == nil && change != nil {
		change()
	}
	return m.failures[call]
}

func (m *minimal) fail(call string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failures[call] = err
}

// takeCalls returns the calls since the last time.
func (m *minimal) takeCalls() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() { m.calls = nil }()
	return strings.Join(m.calls, ", ")
}

func (m *minimal) set(spec backend.Spec, state api.State) func() {
	return func() {
		m.vms[spec.Name.Key()] = backend.Info{Name: spec.Name, ID: spec.ID, State: state, Attached: m.attached}
	}
}

func (*minimal) Name() api.Backend         { return "fake" }
func (*minimal) Accepts(api.Settings) bool { return true }

func (*minimal) Complete(_ context.Context, spec backend.Spec) (backend.Spec, error) {
	return backend.WithDefaults(spec)
}

func (m *minimal) Inspect(_ context.Context, name api.Name) (backend.Info, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if info, ok := m.vms[name.Key()]; ok {
		return info, nil
	}
	return backend.Info{Name: name, State: api.Absent}, m.failures["inspect"]
}

func (m *minimal) List(context.Context) ([]backend.Info, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.vms)), nil
}

func (m *minimal) Create(_ context.Context, spec backend.Spec) error {
	return m.note("create", spec.Name, m.set(spec, api.Stopped))
}

func (m *minimal) Start(_ context.Context, spec backend.Spec) error {
	return m.note("start", spec.Name, m.set(spec, api.Running))
}

func (*minimal) Connect(context.Context, backend.Spec) (guest.Endpoint, error) {
	return guest.Endpoint{Address: "192.0.2.1"}, nil
}

func (m *minimal) Stop(_ context.Context, spec backend.Spec) error {
	return m.note("stop", spec.Name, m.set(spec, api.Stopped))
}

func (m *minimal) Delete(_ context.Context, spec backend.Spec) error {
	return m.note("delete", spec.Name, func() { delete(m.vms, spec.Name.Key()) })
}

// complete adds one slot, sizes, snapshots and recovery.
type complete struct {
	*minimal
	snapshots map[api.Name]bool
}

func newComplete() complete { return complete{newMinimal(), map[api.Name]bool{}} }

func (c complete) Recover(_ context.Context, spec backend.Spec) error {
	return c.note("recover", spec.Name, nil)
}

func (c complete) Resize(_ context.Context, spec backend.Spec) error {
	return c.note("resize", spec.Name, nil)
}

func (c complete) Pool(backend.Spec) *backend.Pool {
	return &backend.Pool{Name: "fake", Slots: 1, Full: "full", Limit: "one at a time", Running: func(ctx context.Context) (running []api.Name, err error) {
		infos, err := c.List(ctx)
		for _, info := range infos {
			if info.State == api.Running {
				running = append(running, info.Name)
			}
		}
		return running, err
	}}
}

func (c complete) Save(ctx context.Context, spec backend.Spec, snapshot api.Name, _ bool, flush backend.Flush) (bool, error) {
	if c.snapshots[snapshot] {
		return false, fs.ErrExist
	}
	if err := flush(); err != nil {
		return false, err
	}
	_ = c.Stop(ctx, spec)
	return false, c.note("save", snapshot, func() { c.snapshots[snapshot] = true })
}

func (c complete) Restore(_ context.Context, spec backend.Spec, snapshot api.Name, flush backend.Flush) error {
	if err := flush(); err != nil {
		return err
	}
	if c.whileRestoring != nil {
		defer c.whileRestoring()
	}
	return c.note("restore", snapshot, c.set(spec, api.Stopped))
}

func (c complete) InspectSnapshot(_ context.Context, snapshot api.Name) (backend.Info, error) {
	if c.snapshots[snapshot] {
		return backend.Info{Name: snapshot, State: api.Stopped}, nil
	}
	return backend.Info{Name: snapshot, State: api.Absent}, nil
}

func (c complete) SnapshotNames() ([]api.Name, error) {
	return slices.Collect(maps.Keys(c.snapshots)), nil
}

func (c complete) DeleteSnapshot(_ context.Context, snapshot api.Name) error {
	return c.note("delete-snapshot", snapshot, func() { delete(c.snapshots, snapshot) })
}

func (c complete) AbandonSnapshot(_ context.Context, snapshot api.Name, _ backend.ID) error {
	return c.note("abandon-snapshot", snapshot, nil)
}

// fakeSupervisor notes among the back end's calls what reaches the guest.
type fakeSupervisor struct {
	supervisorClient
	backend *minimal
	name    api.Name
}

func (fakeSupervisor) Start(context.Context) error         { return nil }
func (fakeSupervisor) Stop(context.Context) error          { return nil }
func (fakeSupervisor) SaveRecording(context.Context) error { return nil }

func (fakeSupervisor) DiscardRecording(context.Context) error { return nil }

func (s fakeSupervisor) Sync(context.Context) error { return s.backend.note("sync", s.name, nil) }

func (s fakeSupervisor) AwaitReady(context.Context, supervisor.Readiness) error {
	return s.backend.note("await", s.name, nil)
}

func (fakeSupervisor) Report(context.Context) (supervisor.Report, error) {
	return supervisor.Report{}, supervisor.ErrNone
}

// fakeReaper notes among the back end's calls when a reaper starts and ends.
type fakeReaper struct {
	backend *minimal
	name    api.Name
}

func (r fakeReaper) Start(context.Context) error {
	return r.backend.note("start-reaper", r.name, func() { r.backend.reapers.Store(r.name, true) })
}

func (r fakeReaper) Stop(context.Context) {
	if _, ran := r.backend.reapers.LoadAndDelete(r.name); ran {
		_ = r.backend.note("stop-reaper", r.name, nil)
	}
}

func newHost(t *testing.T, b backend.Backend, calls *minimal) *Host {
	h := New(store.Store(testkit.ShortDir(t)), b)
	h.supervisor = func(name api.Name) supervisorClient {
		return fakeSupervisor{backend: calls, name: api.Name(name.Key())}
	}
	h.reaper = func(name api.Name) reaperClient { return fakeReaper{calls, name} }
	return h
}

package host

import (
	"cmp"
	"context"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/host/supervisor"
	"tart-remote/pkg/wire"
)

// SuperviseCommand is the hidden command that calls Supervise.
const SuperviseCommand = "supervise"

// maxConnections bounds what a long-lived process keeps of VMs that come and go.
const maxConnections = 64

// supervisorClient is a supervisor.Client, as far as the host uses it.
type supervisorClient interface {
	Connection(mayStart func(context.Context) error) wire.Client
	Start(ctx context.Context) error
	Stop(ctx context.Context) error
	AwaitReady(ctx context.Context, req supervisor.Readiness) error
	Sync(ctx context.Context) error
	SaveRecording(ctx context.Context) error
	DiscardRecording(ctx context.Context) error
	Report(ctx context.Context) (supervisor.Report, error)
	Probe(ctx context.Context) (guest.System, error)
}

func (h *Host) supervisorProcess(name api.Name) supervisorClient {
	return supervisor.Client{
		Name: name, Folder: h.store.VM(name), Self: name.Key() == h.supervising.Key(),
		Args: h.commandFor(SuperviseCommand, name),
	}
}

// Machine implements api.Host. Its calls go straight to the VM's supervisor.
func (h *Host) Machine(target api.Target) api.Machine {
	h.mu.Lock()
	defer h.mu.Unlock()
	connection, ok := h.connections[target]
	if !ok {
		if len(h.connections) >= maxConnections {
			for _, old := range h.connections {
				old.Close()
			}
			clear(h.connections)
		}
		connection = h.supervisor(target.VM).Connection(func(ctx context.Context) error { return h.readyToSupervise(ctx, target) })
		h.connections[target] = connection
	}
	return wire.Machine(connection, target)
}

func (h *Host) readyToSupervise(ctx context.Context, target api.Target) error {
	f, err := h.find(ctx, target.VM)
	if err != nil {
		return err
	}
	if err := f.mayUse(target); err != nil {
		return err
	}
	if f.stored() && f.record.RenewedBy(target) {
		// Or the VM could be reaped before the call reaches its new supervisor.
		_ = f.folder.MarkUsed(0) // on a full disk the call itself still counts
	}
	if !f.running() {
		return f.status().ErrNotRunning()
	}
	return cmp.Or(h.store.Open(), f.adopt(ctx, target))
}

// Supervise is the body of a VM's supervisor process.
func (h *Host) Supervise(ctx context.Context, name api.Name) error {
	f, err := h.find(ctx, name)
	switch {
	case err != nil || f.unusable != nil:
		return cmp.Or(err, f.unusable)
	case !f.running() || !f.stored():
		return api.ErrNotRunning(f.Name, f.State)
	}
	h.supervising = name
	return supervisor.Run(ctx, supervisor.Config{
		Backend: f.backend, Info: f.Info, Spec: f.spec(), Record: f.record, Folder: f.folder,
		Reap: func(ctx context.Context, isIdle func() bool) { h.reapOne(ctx, name, onlyIf(f.ID, isIdle)) },
	})
}

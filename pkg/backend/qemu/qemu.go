// Package qemu runs VMs under QEMU.
//
// A VM's folder holds its record and the one state folder that the record
// names, so replacing the record switches disk, UEFI variables and TPM at once.
// A snapshot is a copy of a state folder. files.go names every file.
package qemu

import (
	"context"
	"errors"
	"io/fs"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/lock"
)

// Hypervisor is the QEMU back end.
type Hypervisor struct {
	dir, socketDir string
}

var _ interface {
	backend.Backend
	backend.Stopper
	backend.Recoverer
	backend.Resizer
	backend.Snapshotter
	backend.Console
	backend.ExitExplainer
	backend.CrossPlatform
	backend.Doctor
} = (*Hypervisor)(nil)

// New keeps VMs and snapshots in dir, and sockets in socketDir, which must be
// private and short. Both are absolute, and are made when first needed.
func New(dir, socketDir string) *Hypervisor {
	return &Hypervisor{dir: dir, socketDir: socketDir}
}

// Name is api.QEMU.
func (*Hypervisor) Name() api.Backend { return api.QEMU }

// Inspect asks who holds the lock on QEMU's pid file.
func (h *Hypervisor) Inspect(_ context.Context, name api.Name) (backend.Info, error) {
	info := backend.Info{Name: name, State: api.Stopped}
	m := h.machine(name)
	switch rec, err := m.read(); {
	case errors.Is(err, fs.ErrNotExist):
		return backend.Info{Name: name, State: api.Absent}, nil
	case err != nil:
		info.Problem, info.MayBeDraft = err.Error(), errors.Is(err, errNoRecord)
	default:
		info.Name, info.ID = rec.Name, rec.ID
	}
	pid, running, err := lock.Holder(m.pidFile())
	if running {
		info.State, info.PID = api.Running, pid
	}
	return info, err
}

// List is Inspect for every VM.
func (h *Hypervisor) List(ctx context.Context) ([]backend.Info, error) {
	names, err := h.folders(machinesDir)
	if err != nil {
		return nil, err
	}
	var infos []backend.Info
	for _, name := range names {
		info, err := h.Inspect(ctx, name)
		if err != nil {
			return nil, err
		}
		if info.State != api.Absent {
			infos = append(infos, info)
		}
	}
	return infos, nil
}

// Delete removes a VM that is not running.
func (h *Hypervisor) Delete(_ context.Context, spec backend.Spec) error {
	m := h.machine(spec.Name)
	if m.running() {
		return api.Errorf(api.Failed, "cannot delete %s while it runs", spec.Name).WithFix("run `tart-remote vm-down --vm %s`", spec.Name)
	}
	return m.remove()
}

// Recover removes the state folders that a killed Restore has left, each
// of which holds a whole disk, and the TPM and sockets of a QEMU that has died.
func (h *Hypervisor) Recover(ctx context.Context, spec backend.Spec) error {
	m := h.machine(spec.Name)
	_ = m.sweep() // it fails for a damaged record, which must not stop a deletion
	if m.running() {
		return nil
	}
	return m.cleanUp(ctx)
}

// ConsoleSocket is the QMP socket kept for the VM's supervisor. Files whose
// names start with this one's are removed when the VM stops.
func (h *Hypervisor) ConsoleSocket(name api.Name) string { return h.machine(name).consoleSocket() }

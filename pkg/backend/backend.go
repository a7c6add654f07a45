// Package vm is what the host needs from a hypervisor. Its back ends are
// pkg/backend/tart and pkg/backend/qemu.
//
// The hypervisor is the truth about what exists and runs. The host holds a VM's
// lock around every call that changes it, and has checked the name.
package backend

import (
	"context"

	"tart-remote/pkg/api"
)

// Hypervisor keeps VMs. Names that differ only in letter case are one VM.
type Hypervisor interface {
	Backend() api.Backend
	// Inspect starts no process, so it can be polled. A missing VM, or a
	// missing hypervisor, is api.Absent and no error.
	Inspect(name api.Name) (Info, error)
	// List is Inspect for every VM.
	List() ([]Info, error)
	// Complete fills in this back end's defaults, and refuses settings that it
	// cannot honour. The common defaults are already there.
	Complete(settings api.Settings) (api.Settings, error)
	// Create makes a stopped VM whole or not at all, and never replaces one.
	Create(ctx context.Context, spec Spec) error
	// Resize gives a stopped VM the spec's processors, memory, display and disk.
	Resize(ctx context.Context, spec Spec) error
	// Start boots a stopped VM or resumes a suspended one, detached from this
	// process. It returns once the VM runs, or with the hypervisor's own reason.
	// It is safe to call for a running VM.
	Start(ctx context.Context, spec Spec) error
	// WhyStopped explains, from the hypervisor's log, why a VM that should be
	// running is not. It never returns nil.
	WhyStopped(spec Spec) error
	// Locate says where a running VM's SSH server is, or should come up.
	Locate(ctx context.Context, name api.Name) (Endpoint, error)
	// PowerOff pulls the plug and waits until the VM has stopped. It leaves a
	// stopped or suspended VM as it is.
	PowerOff(ctx context.Context, name api.Name) error
	// Delete removes a VM that is not running, and whatever a killed Create
	// left of it.
	Delete(ctx context.Context, name api.Name) error

	// Save copies a VM to a new snapshot, whole or not at all, and says whether
	// that holds the guest's memory. memory demands that it does. Save may leave
	// the VM stopped or suspended. A name that is taken is fs.ErrExist.
	Save(ctx context.Context, spec Spec, snapshot api.Name, memory bool) (bool, error)
	// Restore makes the VM a copy of a snapshot, creating it if it is absent. A
	// failure leaves the VM's disk as it was. Restore may leave the VM in any
	// state; Start brings saved memory back.
	Restore(ctx context.Context, spec Spec, snapshot api.Name) error
	// DeleteSnapshot removes a snapshot, or what a killed Save left of one.
	DeleteSnapshot(ctx context.Context, snapshot api.Name) error
}

// Console is a hypervisor that can reach a guest that has no SSH server.
type Console interface {
	// ConsoleSocket is the QMP socket kept for the VM's supervisor.
	ConsoleSocket(name api.Name) string
	// PressPowerButton asks the guest, through ACPI, to shut down.
	PressPowerButton(ctx context.Context, name api.Name) error
	// Eject removes the ISO for good, from a running or a stopped VM.
	Eject(ctx context.Context, name api.Name) error
}

// ID tells a VM from an earlier or later one of the same name. It is kept with
// the VM itself, and is empty for one that tart-remote did not create.
type ID string

// Spec is a VM as the host wants it. Its settings are complete, and its paths
// absolute.
type Spec struct {
	Name api.Name
	ID   ID
	api.Settings
	// Log is the file for the hypervisor's output. Its folder exists.
	Log string
}

// Info is what the hypervisor knows of a VM.
type Info struct {
	Name  api.Name
	ID    ID
	State api.State
	// PID is the hypervisor's process while the VM runs.
	PID int
	// MacOS says that the guest takes one of the host's two macOS slots.
	MacOS bool
	// CPU, MemoryMiB and Display are zero where only the Spec holds them.
	CPU, MemoryMiB int
	Display        api.Size
	// Problem says what is wrong with a damaged VM.
	Problem string
}

// Endpoint is where a guest's SSH server listens.
type Endpoint struct {
	// Address is an IP address, with a port unless that is 22.
	Address string
	// MAC is the guest's hardware address. Addresses get reused, so it is
	// compared with the guest's own after every login.
	MAC string
}

// Package backend is what a host needs from whatever provides its machines. Each
// back end is a package below this one, and cmd/tart-remote registers them.
//
// A back end is the truth about what exists and runs. The host has checked a VM's
// name, and holds its lock around every call that changes it. This file has what
// every back end must do, and optional.go what it may.
package backend

import (
	"context"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

// Backend keeps VMs. Names that differ only in letter case are one VM.
type Backend interface {
	// Name is stored in records, and so never changes.
	Name() api.Backend
	// Accepts reports whether a new VM with these settings is meant for this back
	// end. The first registered back end that accepts gets it.
	Accepts(settings api.Settings) bool
	// Complete fills in the defaults of the settings and the password, and refuses
	// settings that the back end cannot honour. It changes nothing.
	Complete(ctx context.Context, spec Spec) (Spec, error)

	// Inspect is called for every action, so it must be cheap, except in a Cluster. A
	// missing VM, or a missing hypervisor, is api.Absent and no error.
	Inspect(ctx context.Context, name api.Name) (Info, error)
	// List is Inspect for every VM.
	List(ctx context.Context) ([]Info, error)

	// Create makes a stopped or pending VM whole or not at all, and never replaces one.
	Create(ctx context.Context, spec Spec) error
	// Start boots a stopped VM or resumes a suspended one, detached from this
	// process. It returns once the VM runs, and is safe to call for a running one.
	Start(ctx context.Context, spec Spec) error
	// Connect says how to log in to a running VM, whose SSH server may not be up yet.
	Connect(ctx context.Context, spec Spec) (guest.Endpoint, error)
	// Delete removes a VM, also a damaged one. A Stopper has stopped it.
	Delete(ctx context.Context, spec Spec) error
}

// ReservedPrefix starts the names that back ends may use for their own purposes,
// and users may not.
const ReservedPrefix = "tart-remote."

// ID tells a VM from an earlier or later one of the same name. It is kept with
// the VM itself. For one that tart-remote did not create it is empty, or a cluster's own.
type ID string

// Spec is a VM as the host wants it. Its paths are absolute.
type Spec struct {
	Name api.Name
	ID   ID
	api.Settings
	// Password is the guest's.
	Password api.Secret
	Owner    api.Owner
	// TTL is zero for a VM that stays until it is deleted.
	TTL time.Duration
	// Leased says that only its api.Target.Leaseholder renews the TTL.
	Leased bool
	// From is the snapshot that the VM was or will be made from.
	From api.Name
	// Log is the file for the hypervisor's output. Its folder exists.
	Log string
	// Force and Wait are the caller's --force and --wait, in Start.
	Force bool
	Wait  time.Duration
}

// Info is what a back end knows of a VM.
type Info struct {
	Name  api.Name
	ID    ID
	State api.State
	// PID is the hypervisor's process, if the VM runs in one.
	PID int
	// MacOS says that the guest runs macOS.
	MacOS bool
	// Attached marks someone's own machine. It was running before Start and goes on
	// after Stop, and nothing on it is changed unless a caller asks for that.
	Attached bool
	// CPU, MemoryMiB and Display are zero where only the Spec holds them.
	CPU, MemoryMiB int
	Display        api.Size
	// MAC is set where the ID is a file that can be lost on its own. It then tells
	// that VM from one that was made by hand under its name.
	MAC string
	// Problem says what is wrong with a damaged VM.
	Problem string
	// MayBeDraft says that an unfinished Create or Delete leaves the same Problem.
	// Only the host's record can tell which it is.
	MayBeDraft bool
	ClusterInfo
}

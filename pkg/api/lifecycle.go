package api

import (
	"context"
	"time"
)

// Lifecycle makes, boots, stops and deletes VMs. Every call is safe to repeat.
type Lifecycle interface {
	// Create makes the VM unless it exists.
	Create(ctx context.Context, req UpRequest) error
	// Up creates the VM if need be, boots it, and returns once it is usable.
	Up(ctx context.Context, req UpRequest) (Status, error)
	// Platform says which build of this program the guest of that request will
	// need. It is zero if the guest needs none or the host's own, and until its image is pulled.
	Platform(ctx context.Context, req UpRequest) (Platform, error)
	// CancelPull ends the pull that a Create or Up has left running, and deletes its download.
	CancelPull(ctx context.Context, req CancelPullRequest) error
	// Status reports on a VM, also on an absent one.
	Status(ctx context.Context, vm Name) (Status, error)
	// List reports on every VM of the host, without asking the guests.
	List(ctx context.Context) ([]Status, error)
	// Down syncs the guest and stops it. An attached machine is only detached.
	Down(ctx context.Context, target Target) error
	// Delete stops the VM and deletes it. An attached machine is only detached and forgotten.
	Delete(ctx context.Context, target Target) error
	// Reap deletes every VM whose time to live has run out, as Up and Delete also do.
	Reap(ctx context.Context) error
	// Eject removes a QEMU guest's ISOs.
	Eject(ctx context.Context, target Target) error
}

// Target is a VM, and who asks for it.
type Target struct {
	VM    Name
	Owner Owner
	// Force overrides the VM's owner, and the protection of a VM that
	// tart-remote did not create.
	Force bool
	// Leaseholder ties a VM that this caller creates to it: only a leaseholder's
	// calls then renew the time to live, so nothing that it leaves running can.
	Leaseholder bool
	// User and Password, when given, are the login for a VM that tart-remote
	// has not met yet. Up also stores a changed password.
	User     string
	Password Secret
}

// MayUse refuses a caller who is not the owner of the thing so named.
func (t Target) MayUse(name Name, owner Owner) error {
	if owner == "" || owner.Is(t.Owner) || t.Force {
		return nil
	}
	return Errorf(Refused, "%s belongs to %s", name, owner).
		WithFix("choose another name; if it is yours, give --owner, and if you must, --force")
}

// UpRequest asks for a VM.
type UpRequest struct {
	Target
	Settings Settings
	// From is the snapshot that a new VM starts as a copy of.
	From Name
	// TTL makes a new VM disposable: it is deleted once unused for this long.
	TTL time.Duration
	// Wait is how long to queue on a full host.
	Wait time.Duration
	// Timeout bounds the boot; zero means the default.
	Timeout time.Duration
	// Keychain unlocks the Mac's login keychain.
	Keychain Secret
	// Registry is the login for an image that has to be pulled.
	Registry RegistryLogin
}

// State is what the back end says of a VM.
type State string

// The states.
const (
	Absent    State = "absent"
	Stopped   State = "stopped"
	Suspended State = "suspended"
	Running   State = "running"
	// A cluster's VM is Pending until a worker has started it, and can end as FailedState.
	Pending     State = "pending"
	FailedState State = "failed"
)

// Status describes a VM.
type Status struct {
	VM          Name `json:"vm"`
	Exists      bool `json:"exists"`
	Running     bool `json:"running"`
	Provisioned bool `json:"provisioned"`
	// IP is the guest's address, under QEMU its forwarded SSH port as 127.0.0.1:PORT,
	// for an attached machine its destination, and in a cluster its name there. It is
	// empty in a list, and unless the VM runs.
	IP      string  `json:"ip"`
	State   State   `json:"state"`
	Backend Backend `json:"backend"`
	// Worker is the cluster's machine that has the VM.
	Worker string `json:"worker,omitzero"`
	// Reason says why a cluster's VM is pending, has failed or does not answer.
	Reason string `json:"reason,omitzero"`
	// Attached marks someone's own machine. Running then means that it is attached
	// now, and Stopped that it is detached.
	Attached bool `json:"attached,omitzero"`
	// New is set by an Up that has created the VM.
	New bool `json:"-"`
	// Managed says that tart-remote created the VM.
	Managed  bool      `json:"managed"`
	Owner    Owner     `json:"owner"`
	Created  time.Time `json:"created,omitzero"`
	Idle     Seconds   `json:"idle_seconds"`
	TTL      Seconds   `json:"ttl_seconds"`
	Settings Settings  `json:"settings"`
	// Drivers is empty in a list, and until the desktop has been used.
	Drivers []DriverChoice `json:"drivers,omitzero"`
	// Problem says what is wrong with a damaged VM or record.
	Problem string `json:"problem,omitzero"`
}

// Seconds is a length of time in a report.
type Seconds int64

// SecondsOf rounds d down to whole seconds.
func SecondsOf(d time.Duration) Seconds { return Seconds(d / time.Second) }

// Duration is s as package time writes it.
func (s Seconds) Duration() time.Duration { return time.Duration(s) * time.Second }

// ErrNotRunning is the error for a VM that is needed and is in another state.
func ErrNotRunning(vm Name, state State) error {
	if state == Absent {
		return Errorf(NotRunning, "there is no VM named %s", vm).
			WithFix("make it with `tart-remote vm-up --vm %s`, or see `tart-remote ls`", vm)
	}
	return Errorf(NotRunning, "%s is not running: it is %s", vm, state).WithFix("run `tart-remote vm-up --vm %s`", vm)
}

// ErrNotRunning is the error for a caller who needs this VM to run.
func (s Status) ErrNotRunning() error {
	switch {
	case s.Attached:
		return Errorf(NotRunning, "%s is detached", s.VM).WithFix("run `tart-remote vm-up --vm %s`", s.VM)
	case s.State == Pending:
		return Errorf(NotRunning, "%s is not running yet: it is pending", s.VM).WithFix("wait for it with `tart-remote vm-up --vm %s --wait 20m`", s.VM)
	case s.State == FailedState:
		return Errorf(NotRunning, "%s has failed on the worker %s: %s", s.VM, s.Worker, s.Reason).
			WithFix("delete it with `tart-remote vm-gc --vm %s`, and make a new one", s.VM)
	}
	return ErrNotRunning(s.VM, s.State)
}

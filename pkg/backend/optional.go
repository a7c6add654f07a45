package backend

import (
	"context"
	"errors"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/guest"
)

// Stopper has VMs that can exist without running, and be started later.
type Stopper interface {
	// Stop cuts the power and waits until the VM has stopped. It leaves a stopped or
	// suspended VM as it is. The spec has only a name if the VM's record is lost.
	Stop(ctx context.Context, spec Spec) error
}

// Recoverer is a back end whose work can be left half done by a kill.
type Recoverer interface {
	// Recover finishes or undoes what a killed command left of a VM, which may be
	// absent. The host calls it before it creates, starts, copies or deletes one.
	Recover(ctx context.Context, spec Spec) error
}

// Puller gets images from registries. A pull runs detached, once for all callers.
type Puller interface {
	// NeedsPull reports whether Create would lack the image.
	NeedsPull(image string) bool
	// Pull starts or joins the image's pull, and waits for it. The pull outlives ctx.
	Pull(ctx context.Context, image string, owner api.Owner, login api.RegistryLogin) error
	// CancelPull ends the image's pull and deletes its download. Unless the caller
	// gives force, it is refused while anyone else waits.
	CancelPull(ctx context.Context, image string, caller api.Target) (found bool, err error)
}

// Resizer can change the size of a VM.
type Resizer interface {
	// Resize gives a stopped VM the spec's processors, memory and display. Here and
	// in Restore, DiskGiB is zero unless the disk is to change.
	Resize(ctx context.Context, spec Spec) error
}

// Snapshotter keeps copies of VMs.
type Snapshotter interface {
	// Save copies a VM to a new snapshot, whole or not at all, and says whether
	// that holds the guest's memory. memory demands that it does. Save may leave
	// the VM stopped or suspended. A name that is taken is fs.ErrExist.
	Save(ctx context.Context, spec Spec, snapshot api.Name, memory bool, flush Flush) (bool, error)
	// Restore makes the VM a copy of a snapshot, creating it if it is absent. A
	// failure leaves the VM's disk as it was. Restore may leave the VM in any
	// state; Start brings saved memory back.
	Restore(ctx context.Context, spec Spec, snapshot api.Name, flush Flush) error
	// InspectSnapshot gives a snapshot's State, which is api.Absent if it has no
	// files, its Problem, and if it keeps one the ID of the VM that was saved.
	InspectSnapshot(ctx context.Context, snapshot api.Name) (Info, error)
	// SnapshotNames names every snapshot that has files, whole or not.
	SnapshotNames() ([]api.Name, error)
	DeleteSnapshot(ctx context.Context, snapshot api.Name) error
	// AbandonSnapshot removes what a failed or killed Save of that VM has left. It
	// leaves a snapshot of this name alone if that was saved from another VM.
	AbandonSnapshot(ctx context.Context, snapshot api.Name, of ID) error
}

// Flush gets a guest's writes onto its disk. A Snapshotter calls it before it
// stops a running VM, and gives up if it fails.
type Flush func() error

// Console can reach a guest that has no SSH server.
type Console interface {
	// ConsoleSocket is the QMP socket kept for the VM's supervisor.
	ConsoleSocket(name api.Name) string
	// PressPowerButton asks the guest, through ACPI, to shut down.
	PressPowerButton(ctx context.Context, name api.Name) error
	// Eject removes every ISO, from a running or a stopped VM.
	Eject(ctx context.Context, name api.Name) error
	// Insert puts ejected ISOs back into a stopped VM. isos is the VM's own list, or its start.
	Insert(ctx context.Context, name api.Name, isos []string) error
}

// Limited is a back end that can run only so many VMs at once.
type Limited interface {
	// Pool is the slots of which this VM, which may be yet to be created, takes one
	// while it runs. It is nil if the VM needs no slot.
	Pool(spec Spec) *Pool
}

// Pool is a number of slots, which the host hands out first come first served.
type Pool struct {
	// Name tells a host's pools apart. It is part of file names.
	Name  string
	Slots int
	// Running names the VMs that take a slot now, whoever started them.
	Running func(context.Context) ([]api.Name, error)
	// Full, Limit and Fix make up the error "FULL: LIMIT, and slots are held by NAME".
	Full, Limit, Fix string
}

// NoSlotError is what Start returns if there is no room although the VM's Pool
// had a free slot. The host then tries again for as long as the caller waits.
type NoSlotError struct{ Reason error }

func (e NoSlotError) Error() string { return e.Reason.Error() }
func (e NoSlotError) Unwrap() error { return e.Reason }

// Unlocker needs the caller's password for the host's own credentials.
type Unlocker interface {
	// Unlock is called in the process that goes on to pull an image, or to create,
	// start, save or restore a VM. The password may be empty.
	Unlock(ctx context.Context, password api.Secret) error
}

// Relocatable keeps its VMs in a folder that callers can disagree about, so a VM
// that seems absent may only be out of this caller's sight.
type Relocatable interface {
	// Home is the folder that this process uses.
	Home() string
	// MarkHome returns the ID of that folder, and first gives it one if it has none.
	// A record notes both, since an unmounted disk leaves another folder at its path.
	MarkHome() (ID, error)
	// In is this back end in another Home. It fails if that folder is missing, or
	// lacks the ID. An empty ID is not checked.
	In(home string, id ID) (Backend, error)
	// ErrElsewhere explains to a caller that a VM or snapshot is in another Home.
	ErrElsewhere(home string, name api.Name) error
}

// Renewer holds a lease on a VM that runs out unless it is renewed.
type Renewer interface {
	// Renew is called by the VM's supervisor every RenewEvery. If the lease is lost,
	// Inspect must say from then on that the VM has stopped.
	Renew(ctx context.Context, spec Spec, conn *guest.Conn) error
}

// RenewEvery is how often a Renewer is called.
const RenewEvery = 15 * time.Second

// ExitExplainer can tell why a VM that should be running is not.
type ExitExplainer interface {
	// WhyStopped never returns nil.
	WhyStopped(ctx context.Context, spec Spec) error
}

// WhyStopped is the back end's own explanation, if it has one.
func WhyStopped(ctx context.Context, b Backend, spec Spec) error {
	if explainer, ok := b.(ExitExplainer); ok {
		return explainer.WhyStopped(ctx, spec)
	}
	return errors.New("it was stopped by another command")
}

// CrossPlatform has guests whose system or processor may differ from the host's.
type CrossPlatform interface {
	// Platform says which build a VM's helper will need. The VM may be yet to be
	// created. The zero Platform means none, the host's own, or that only the VM will tell.
	Platform(ctx context.Context, spec Spec) (api.Platform, error)
}

// Doctor can check that the host has what the back end needs.
type Doctor interface {
	// Diagnose changes nothing. The spec is as the caller gave it, without defaults.
	// Unless needed is set, the caller means to use another back end, and no finding
	// may be api.Broken. A default back end that cannot run here returns nothing.
	Diagnose(ctx context.Context, given Spec, needed bool) []api.Finding
}

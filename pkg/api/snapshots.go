package api

import (
	"context"
	"time"
)

// Snapshots keeps copies of VMs. A snapshot belongs to the host, outlives its
// VM and never changes.
type Snapshots interface {
	SaveSnapshot(ctx context.Context, req SnapshotRequest) error
	// RestoreSnapshot replaces the VM's state with the snapshot's.
	RestoreSnapshot(ctx context.Context, req SnapshotRequest) error
	DeleteSnapshot(ctx context.Context, req SnapshotRequest) error
	ListSnapshots(ctx context.Context) ([]Snapshot, error)
}

// SnapshotRequest names a snapshot and the VM to save or restore.
type SnapshotRequest struct {
	Target
	Snapshot Name
	// Memory asks Tart to save the guest's memory too, as QEMU always does.
	Memory bool
	// Temporary makes a saved snapshot go with the last of the VM and its copies.
	Temporary bool
	Keychain  Secret
}

// Snapshot describes a snapshot.
type Snapshot struct {
	Name        Name      `json:"name"`
	VM          Name      `json:"vm"`
	Backend     Backend   `json:"backend"`
	Owner       Owner     `json:"owner"`
	Created     time.Time `json:"created"`
	Memory      bool      `json:"memory"`
	Provisioned bool      `json:"provisioned"`
	Temporary   bool      `json:"temporary,omitzero"`
	Problem     string    `json:"problem,omitzero"`
}

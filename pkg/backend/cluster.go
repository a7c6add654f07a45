package backend

import (
	"context"
	"time"

	"tart-remote/pkg/api"
)

// Cluster is a back end whose VMs run on other machines, and which the hosts of all
// its callers share. It keeps the VMs' owners and leases, and has its own queue, in
// which Start waits for Spec.Wait and deletes expired VMs. A host's locks do not hold
// other hosts back, so a call with a Spec touches no VM that has another ID.
//
// A cluster that cannot be asked is an error, and never an absent VM.
type Cluster interface {
	Backend
	// Detail adds to VMs what costs further requests: Idle, and the Reason of one that
	// is queued or whose worker is silent.
	Detail(ctx context.Context, vms []Info) error
	// Watch tells each change of a VM, through any outage, until ctx ends or the login is refused.
	Watch(ctx context.Context, spec Spec, each func(Info)) error
	// NoteUse tells other hosts that the VM was in use a while ago. A VM in use gets a note
	// every NoteUseEvery. A failure that is not api.Error.Lost will not pass by itself.
	NoteUse(ctx context.Context, spec Spec, ago time.Duration) error
	// HasExpired is true only if it is sure that no host has used the VM within its TTL.
	HasExpired(ctx context.Context, spec Spec) bool
	// Reap deletes every expired VM.
	Reap(ctx context.Context) error
}

// NoteUseEvery is the most by which a cluster's note of a VM's last use lags.
func NoteUseEvery(ttl time.Duration) time.Duration {
	if ttl == 0 {
		return RenewEvery
	}
	return min(ttl/3, RenewEvery)
}

// ClusterInfo is the part of Info that only a Cluster gives.
type ClusterInfo struct {
	// Worker and Reason are api.Status's.
	Worker, Reason string
	Idle           time.Duration
	// Made is nil for a VM that tart-remote did not create.
	Made *Made
}

// Made is what a cluster keeps of the Spec that a VM was created with.
type Made struct {
	// Created is by this machine's clock.
	Created  time.Time
	Owner    api.Owner
	TTL      time.Duration
	Leased   bool
	Settings api.Settings
}

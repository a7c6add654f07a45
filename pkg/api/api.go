// Package api is the one Go API of tart-remote: its interfaces, types and
// kinds of error. The command line, the MCP server and the viewer use it alike,
// on this machine (pkg/host) or over a link (pkg/remote).
//
// A call ends when its context does, and reports logs and progress through that
// context (see WithReporter).
package api

import "context"

// Host is a machine that runs VMs.
type Host interface {
	Lifecycle
	Snapshots
	Cache
	// Doctor inspects the host and changes nothing.
	Doctor(ctx context.Context, req DoctorRequest) (Diagnosis, error)
	// Logs returns the ends of a VM's logs, without passwords. An absent VM has none.
	Logs(ctx context.Context, target Target) ([]Log, error)
	// Machine names a running VM. It does no I/O: whether the VM runs, and
	// whether the caller may use it, is checked by each call.
	Machine(target Target) Machine
}

// Machine is a running VM.
type Machine interface {
	Shell
	Files
	Desktop
	Video
	Setup
	Tracing
	Viewing
	// WatchActivity first passes what callers have done lately, even if that is nothing, and then
	// what begins and ends, until ctx ends. A slow reader misses some, and holds up nobody.
	WatchActivity(ctx context.Context, each func([]Activity) error) error
	// Touch resets the idle timer, which renews the VM's time to live.
	Touch(ctx context.Context) error
}

// None is the request or result of a call that has none.
type None struct{}

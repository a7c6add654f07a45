// Package store is a host's state folder. This file names everything in it;
// docs/internals.md describes the formats.
package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
)

// Store is the state folder's path.
type Store string

// Open makes the folder if need be. What it holds is for its user alone.
func (s Store) Open() error {
	for _, dir := range []string{s.Sockets(), s.path("vms"), s.path("snapshots")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return api.Errorf(api.Failed, "cannot make the state folder: %w", err).WithFix("set TART_STATE_DIR")
		}
	}
	return nil
}

func (s Store) path(parts ...string) string {
	return filepath.Join(append([]string{string(s)}, parts...)...)
}

// Sockets holds every Unix socket, since their paths must be short.
func (s Store) Sockets() string { return s.path("run") }

// Backend is the folder for a back end's own files.
func (s Store) Backend(name api.Backend) string { return s.path(string(name)) }

// Cluster is the state folder for the VMs of one cluster, whose names are their own.
func (s Store) Cluster(key string) Store { return Store(s.path("clusters", key)) }

// Queue holds the tickets of the VMs that wait for a slot or boot in one.
func (s Store) Queue() string { return s.path("queue") }

// Locks holds the locks of VMs and snapshots.
func (s Store) Locks() string { return s.path("locks") }

// PullLog is what the pullers of images print.
func (s Store) PullLog() string { return s.path("pull.log") }

// ReaperLog is what the reapers of leased VMs printed. They outlive their VMs' folders.
func (s Store) ReaperLog() string { return s.path("reaper.log") }

// VM is the folder of what we know about a VM.
func (s Store) VM(name api.Name) Folder {
	return Folder{
		Path:         s.path("vms", name.Key()),
		Lock:         filepath.Join(s.Locks(), "vm."+name.Key()),
		StopLock:     filepath.Join(s.Locks(), "stop."+name.Key()),
		Socket:       daemon.SocketPath(s.Sockets(), "vm "+name.Key()),
		ReaperSocket: daemon.SocketPath(s.Sockets(), "reaper "+name.Key()),
	}
}

// Snapshot is the folder of what we know about a snapshot.
func (s Store) Snapshot(name api.Name) Folder {
	return Folder{Path: s.path("snapshots", name.Key()), Lock: filepath.Join(s.Locks(), "snapshot."+name.Key())}
}

// VMs names the VMs that have a folder.
func (s Store) VMs() ([]api.Name, error) { return s.names("vms") }

// Snapshots names the snapshots that have a folder.
func (s Store) Snapshots() ([]api.Name, error) { return s.names("snapshots") }

func (s Store) names(kind string) ([]api.Name, error) {
	entries, err := os.ReadDir(s.path(kind))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []api.Name
	for _, entry := range entries {
		if name := api.Name(entry.Name()); entry.IsDir() && name.Check() == nil {
			names = append(names, name)
		}
	}
	return names, nil
}

// Folder holds the files of one VM or snapshot.
type Folder struct {
	Path string
	// Lock is held by whoever changes the VM or the snapshot.
	Lock string
	// StopLock is held by whoever waits for Lock to cut the VM's power.
	StopLock string
	// Socket is the VM's supervisor's, and ReaperSocket its reaper's.
	Socket, ReaperSocket string
}

func (f Folder) file(name string) string { return filepath.Join(f.Path, name) }

func (f Folder) record() string      { return f.file("record.json") }
func (f Folder) password() string    { return f.file("password") }
func (f Folder) provisioned() string { return f.file("provisioned") }
func (f Folder) used() string        { return f.file("used") }

// Restored holds the record that a restore is about to give the VM; see ReadFor.
func (f Folder) Restored() Folder { return Folder{Path: f.file("restored")} }

// HypervisorLog is what the hypervisor printed since the last boot.
func (f Folder) HypervisorLog() string { return f.file("hypervisor.log") }

// SupervisorLog is what the VM's supervisors printed.
func (f Folder) SupervisorLog() string { return f.file("supervisor.log") }

// SupervisorVersion names the supervisor's protocol, and is locked while it lives.
func (f Folder) SupervisorVersion() string { return f.file("supervisor") }

// Refs holds the highest ref that the VM's controls may have been given.
func (f Folder) Refs() string { return f.file("refs") }

// Remove deletes the folder.
func (f Folder) Remove() error { return os.RemoveAll(f.Path) }

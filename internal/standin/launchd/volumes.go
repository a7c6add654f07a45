//go:build linux

package launchd

import (
	"syscall"

	"tart-remote/internal/standin/spec"
)

// Mount shows a folder of the host, read-only, at another. Like a real volume, it outlives the
// program that asked for it.
func (*client) Mount(volume spec.Share, _ *spec.None) error {
	disk := &root{dir: spec.HostRoot}
	disk.bind(volume.Name, disk.path(volume.Path), true)
	return disk.err
}

// Unmount fails while a process uses the volume.
func (*client) Unmount(mountPoint string, _ *spec.None) error {
	return syscall.Unmount(spec.HostRoot+mountPoint, 0)
}

// ForceUnmount takes the volume from whoever uses it.
func (*client) ForceUnmount(mountPoint string, _ *spec.None) error {
	return syscall.Unmount(spec.HostRoot+mountPoint, syscall.MNT_DETACH)
}

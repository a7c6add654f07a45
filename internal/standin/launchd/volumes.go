//go:build linux

package launchd

import (
	"syscall"

	"tart-remote/internal/standin/spec"
)

// Mount shows a folder of the host, read-only, at another. Like a real volume, it outlives the
// program that asked for it.
func (*client) Mount(volume spec.Share, _ *spec.None) error {
	return mountVolume(spec.HostRoot, volume)
}

// Unmount fails while a process uses the volume.
func (*client) Unmount(mountPoint string, _ *spec.None) error {
	return syscall.Unmount(spec.HostRoot+mountPoint, 0)
}

// ForceUnmount takes the volume from whoever uses it.
func (*client) ForceUnmount(mountPoint string, _ *spec.None) error {
	return syscall.Unmount(spec.HostRoot+mountPoint, syscall.MNT_DETACH)
}

// Mount is the host's, in a guest.
func (*guest) Mount(volume spec.Share, _ *spec.None) error {
	return mountVolume(spec.GuestRoot, volume)
}

// Unmount is the host's, in a guest.
func (*guest) Unmount(mountPoint string, _ *spec.None) error {
	return syscall.Unmount(spec.GuestRoot+mountPoint, 0)
}

// ForceUnmount is the host's, in a guest.
func (*guest) ForceUnmount(mountPoint string, _ *spec.None) error {
	return syscall.Unmount(spec.GuestRoot+mountPoint, syscall.MNT_DETACH)
}

func mountVolume(dir string, volume spec.Share) error {
	disk := &root{dir: dir}
	disk.bind(volume.Name, disk.path(volume.Path), true)
	return disk.err
}

package cache

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"tart-remote/pkg/api"
)

const (
	// UnpackLimit bounds Unpack.
	UnpackLimit = 30 * time.Minute
	// CleanUpLimit is how long to try to eject and remove what an unpacking has left.
	CleanUpLimit = time.Minute
)

// Mac is where a disk image is unpacked: the host, or a guest.
type Mac interface {
	// Run runs a tool. Its error has what the tool printed.
	Run(ctx context.Context, tool string, args ...string) error
	// AppsIn lists the paths of a folder's app bundles.
	AppsIn(ctx context.Context, dir string) ([]string, error)
	// RemoveMountPoint reports whether the folder has gone, which it cannot while a
	// volume is mounted there.
	RemoveMountPoint(ctx context.Context, mount string) bool
}

// Unpack mounts a disk image on an empty folder, and copies its app to beside that folder.
// Eject must follow, also after an error.
func Unpack(ctx context.Context, mac Mac, image, mount string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, UnpackLimit, api.Errorf(api.TimedOut, "it did not finish within %s", UnpackLimit))
	defer cancel()
	if err := mac.Run(ctx, "hdiutil", "attach", "-readonly", "-nobrowse", "-mountpoint", mount, image); err != nil {
		return "", api.Errorf(api.AsError(err).Kind, "%w", err).WithFix("check that the address leads to a .dmg file, and run the command again")
	}
	apps, err := mac.AppsIn(ctx, mount)
	if err != nil {
		return "", err
	}
	if len(apps) != 1 {
		return "", fmt.Errorf("the disk image must contain exactly one app, and has %d", len(apps))
	}
	staged := filepath.Join(filepath.Dir(mount), filepath.Base(apps[0]))
	if err := mac.Run(ctx, "ditto", apps[0], staged); err != nil {
		return "", err
	}
	if err := mac.Run(ctx, "xattr", "-dr", "com.apple.quarantine", staged); err != nil && ctx.Err() == nil {
		api.Warnf(ctx, "the app may still be quarantined, so a guest with Gatekeeper on may ask before it opens: %v", err)
	}
	return staged, context.Cause(ctx)
}

// Eject unmounts whatever is mounted on a folder, and removes the folder. A
// volume that was just read is often busy, and macOS 27's hdiutil can report it
// as busy forever, while its diskutil works.
func Eject(ctx context.Context, mac Mac, mount string) error {
	var failures []error
	for _, command := range [][]string{
		{"hdiutil", "detach", mount},
		{"hdiutil", "detach", "-force", mount},
		{"diskutil", "eject", mount},
	} {
		if mac.RemoveMountPoint(ctx, mount) {
			return nil
		}
		failures = append(failures, mac.Run(ctx, command[0], command[1:]...))
	}
	if mac.RemoveMountPoint(ctx, mount) {
		return nil
	}
	return errors.Join(append(failures, errors.New("the disk image is still mounted"))...)
}

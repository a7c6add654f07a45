package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/lock"
)

const (
	unpackLimit = 30 * time.Minute
	detachLimit = time.Minute
	// Each unpacking has a folder of its own, because the tools of a killed run
	// may still be writing to the last one.
	unpackPrefix = "unpack-"
	mountName    = "mount"
)

// checkTools fails before the download rather than after it.
func checkTools() error {
	for _, tool := range []string{"hdiutil", "ditto"} {
		if _, err := exec.LookPath(tool); err != nil {
			return api.Errorf(api.Failed, "the IDE cache is for a Mac, and this host has no %s", tool).
				WithFix("run the command on the Mac, or name the Mac with --host")
		}
	}
	return nil
}

// unpack copies the app of a disk image into a new folder under work.
func unpack(ctx context.Context, image, work string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, unpackLimit, api.Errorf(api.TimedOut, "it did not finish within %s", unpackLimit))
	defer cancel()
	dir, err := os.MkdirTemp(work, unpackPrefix)
	if err != nil {
		return "", err
	}
	mount := filepath.Join(dir, mountName)
	if err := os.Mkdir(mount, 0o700); err != nil {
		return "", err
	}
	if err := run(ctx, "hdiutil", "attach", "-readonly", "-nobrowse", "-mountpoint", mount, image); err != nil {
		return "", api.Errorf(api.AsError(err).Kind, "%w", err).WithFix("check that the address leads to a .dmg file, and run the command again")
	}
	apps := appsIn(mount)
	if len(apps) != 1 {
		return "", fmt.Errorf("the disk image must contain exactly one app, and has %d", len(apps))
	}
	staged := filepath.Join(dir, filepath.Base(apps[0]))
	if err := run(ctx, "ditto", apps[0], staged); err != nil {
		return "", err
	}
	if err := run(ctx, "xattr", "-dr", "com.apple.quarantine", staged); err != nil && ctx.Err() == nil {
		api.Warnf(ctx, "the app may still be quarantined, so a guest with Gatekeeper on may ask before it opens: %v", err)
	}
	return staged, context.Cause(ctx)
}

// cleanUp ejects and removes what this run or a killed one left in the work folder,
// except the download named keep. The lock is held. What cannot be removed is
// harmless, and the next run tries again.
func (c *Cache) cleanUp(ctx context.Context, keep string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), detachLimit)
	defer cancel()
	entries, _ := os.ReadDir(c.workDir())
	for _, entry := range entries {
		path := filepath.Join(c.workDir(), entry.Name())
		var err error
		if strings.HasPrefix(entry.Name(), unpackPrefix) {
			if err = eject(ctx, filepath.Join(path, mountName)); err == nil {
				err = os.RemoveAll(path)
			}
		} else if keep == "" || !strings.HasPrefix(entry.Name(), keep) {
			err = os.RemoveAll(path)
		}
		if err != nil {
			api.Warnf(ctx, "cannot remove %s yet: %v", path, err)
		}
	}
	_ = os.Remove(c.workDir()) // fails unless it is empty
}

// cleanUpIfIdle clears up after a run that was killed once it had published its app.
func (c *Cache) cleanUpIfIdle(ctx context.Context) {
	if unpacked, _ := fs.Glob(os.DirFS(c.workDir()), unpackPrefix+"*"); len(unpacked) == 0 {
		return
	}
	if held, err := lock.Try(c.lockFile()); err == nil {
		defer held.Release()
		c.cleanUp(ctx, "")
	}
}

// eject unmounts whatever is mounted on a folder, and removes the folder. A
// volume that was just read is often busy, and macOS 27's hdiutil can report it
// as busy forever, while its diskutil works.
func eject(ctx context.Context, mount string) error {
	var failures []error
	for _, command := range [][]string{
		{"hdiutil", "detach", mount},
		{"hdiutil", "detach", "-force", mount},
		{"diskutil", "eject", mount},
	} {
		if removeMountPoint(mount) {
			return nil
		}
		failures = append(failures, run(ctx, command[0], command[1:]...))
	}
	if removeMountPoint(mount) {
		return nil
	}
	return errors.Join(append(failures, errors.New("the disk image is still mounted"))...)
}

// removeMountPoint cannot succeed while a volume is mounted there.
func removeMountPoint(mount string) bool {
	err := os.Remove(mount)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

func run(ctx context.Context, tool string, args ...string) error {
	cmd := exec.CommandContext(ctx, tool, args...)
	// hdiutil leaves a helper running, which may hold its output open.
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("%s: %s (%w)", tool, bytes.TrimSpace(output), err)
	}
}

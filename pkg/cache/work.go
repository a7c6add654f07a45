package cache

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/lock"
)

const (
	// Each unpacking has a folder of its own, because the tools of a killed run
	// may still be writing to the last one.
	unpackPrefix = "unpack-"
	mountName    = "mount"
)

// unpack copies the app of a disk image into a new folder under the work folder.
func (c *Cache) unpack(ctx context.Context, image string) (string, error) {
	dir, err := os.MkdirTemp(c.workDir(), unpackPrefix)
	if err != nil {
		return "", err
	}
	mount := filepath.Join(dir, mountName)
	if err := os.Mkdir(mount, 0o700); err != nil {
		return "", err
	}
	return Unpack(ctx, thisMac{}, image, mount)
}

// cleanUp ejects and removes what this run or a killed one left in the work folder,
// except the download named keep. The lock is held. What cannot be removed is
// harmless, and the next run tries again.
func (c *Cache) cleanUp(ctx context.Context, keep string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), CleanUpLimit)
	defer cancel()
	entries, _ := os.ReadDir(c.workDir())
	for _, entry := range entries {
		path := filepath.Join(c.workDir(), entry.Name())
		var err error
		if strings.HasPrefix(entry.Name(), unpackPrefix) {
			if err = Eject(ctx, thisMac{}, filepath.Join(path, mountName)); err == nil {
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

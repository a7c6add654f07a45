// Package cache keeps the IDEs that a host shares, read-only, with its macOS guests.
//
//	ide/IIU-2026.1/IntelliJ IDEA.app   a listed release
//	ide/url-3f2a…/IntelliJ IDEA.app    a download from a URL
//	ide/IntelliJ IDEA CE.app           left by tart-skills, and used as it is
//	.lock                              held while an IDE is being added
//	.work/                             that IDE's download, mount and copy
//
// A guest goes on seeing the old bytes of a shared file that the host has
// replaced, so an app arrives by one rename and is never changed afterwards.
//
// A guest that has no cache gets its own IDE with the same parts: Pick, Resolve,
// Unpack and Eject.
package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/download"
	"tart-remote/pkg/lock"
)

// Cache is a folder of IDEs. Any number of processes may use it at once.
type Cache struct {
	dir string
}

// New names the cache in an absolute folder, which need not exist.
func New(dir string) *Cache { return &Cache{dir: dir} }

func (c *Cache) ideDir() string   { return filepath.Join(c.dir, "ide") }
func (c *Cache) workDir() string  { return filepath.Join(c.dir, ".work") }
func (c *Cache) lockFile() string { return filepath.Join(c.dir, ".lock") }

// SetUp adds an IDE to the cache. If that is there, it uses no network.
func (c *Cache) SetUp(ctx context.Context, ide api.IDE) error {
	app, err := c.Get(ctx, ide)
	if err == nil {
		api.Logf(ctx, "cached: %s", app.Path)
	}
	return err
}

// Get returns an IDE's app, which it downloads first if it must.
func (c *Cache) Get(ctx context.Context, ide api.IDE) (App, error) {
	if app, found, err := c.Find(ide); found || err != nil {
		c.cleanUpIfIdle(ctx)
		return app, err
	}
	if err := checkTools(); err != nil {
		return App{}, err
	}
	held, err := c.acquire(ctx)
	if err != nil {
		return App{}, err
	}
	defer held.Release()
	// Whoever held the lock may have added it.
	if app, found, err := c.Find(ide); found || err != nil {
		return app, err
	}
	return c.add(ctx, ide)
}

// acquire needs no limit of its own, since each wait of the lock's holder has one.
func (c *Cache) acquire(ctx context.Context) (*lock.Lock, error) {
	if err := os.MkdirAll(c.ideDir(), 0o755); err != nil {
		return nil, api.Errorf(api.Failed, "cannot make the cache: %w", err).WithFix("set TART_CACHE_DIR to a folder that you can write to")
	}
	held, err := lock.Try(c.lockFile())
	if errors.Is(err, lock.ErrHeld) {
		api.Logf(ctx, "waiting for another command that is adding an IDE to %s", c.dir)
		held, err = lock.Wait(ctx, c.lockFile())
	}
	if err != nil {
		return nil, fmt.Errorf("locking the cache: %w", err)
	}
	return held, nil
}

// add downloads, unpacks and publishes. The lock is held.
func (c *Cache) add(ctx context.Context, ide api.IDE) (App, error) {
	defer daemon.KeepAwake(os.Getpid())()
	build, err := Resolve(ctx, ide)
	if err != nil {
		return App{}, err
	}
	folder := filepath.Join(c.ideDir(), build.Folder)
	if apps := appsIn(folder); len(apps) > 0 {
		return c.describe(apps[0]), nil
	}
	sum, err := build.Checksum(ctx)
	if err != nil {
		return App{}, err
	}
	image := filepath.Join(c.workDir(), build.Folder+".dmg")
	c.cleanUp(ctx, filepath.Base(image))
	if err := os.MkdirAll(c.workDir(), 0o700); err != nil {
		return App{}, err
	}
	if err := download.File(ctx, download.Request{URL: build.URL, Path: image, SHA256: sum, Name: build.Name}); err != nil {
		return App{}, err
	}
	api.Logf(ctx, "unpacking %s", build.Name)
	staged, err := c.unpack(ctx, image)
	if err != nil {
		if sum == "" {
			_ = os.Remove(image) // with no sum, the next run could not trust it
		}
		c.cleanUp(ctx, filepath.Base(image))
		return App{}, fmt.Errorf("cannot unpack %s: %w", build.Name, err)
	}
	defer c.cleanUp(ctx, "")
	published := filepath.Join(folder, filepath.Base(staged))
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.Rename(staged, published)); err != nil {
		return App{}, err
	}
	return c.describe(published), nil
}

// Status describes the cache, and changes nothing.
func (c *Cache) Status(ctx context.Context) (api.CacheStatus, error) {
	status := api.CacheStatus{Dir: c.dir, IDEs: []string{}}
	if _, err := os.Stat(c.dir); errors.Is(err, fs.ErrNotExist) {
		return status, nil
	}
	status.Exists = true
	apps, err := c.apps()
	if err != nil {
		return status, err
	}
	for _, app := range apps {
		status.IDEs = append(status.IDEs, app.Path)
	}
	// Files come and go while another command adds an IDE, so errors count as 0.
	err = fs.WalkDir(os.DirFS(c.dir), ".", func(_ string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				status.SizeBytes += info.Size()
			}
		}
		return ctx.Err()
	})
	return status, err
}

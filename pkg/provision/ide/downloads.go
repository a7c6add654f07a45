package ide

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/cache"
)

// downloads are the IDEs that a guest with no shared cache has fetched for itself.
//
//	IIU-2026.1/IntelliJ IDEA.app   arrives by one rename
//	.lock                          held while an IDE is being added
//	.work/RANDOM/                  that IDE's download, mount and copy
type downloads struct {
	mac guestMac
	dir string
}

const mountName = "mount"

func (d downloads) workDir() string  { return path.Join(d.dir, ".work") }
func (d downloads) lockFile() string { return path.Join(d.dir, ".lock") }

// get returns the path of an IDE's app, which the guest downloads first if it must.
func (d downloads) get(ctx context.Context, ide api.IDE) (string, error) {
	apps, err := d.apps(ctx)
	if err != nil {
		return "", err
	}
	if app, found, err := cache.Pick(apps, ide); err != nil {
		return "", err
	} else if found {
		d.cleanUpIfIdle(ctx)
		return app.Path, nil
	}
	if app, err := findInstalled(ctx, d.mac.conn, ide); err != nil || app != "" {
		return app, err
	}
	build, err := cache.Resolve(ctx, ide)
	if err != nil {
		return "", err
	}
	return d.add(ctx, build)
}

const appsScript = `for app in "$1"/*/*.app; do
	[ -d "$app" ] || continue
	printf '%s\0' "$app"
	cat "$app/$2" 2>/dev/null | tr -d '\0'
	printf '\0'
done`

func (d downloads) apps(ctx context.Context) ([]cache.App, error) {
	fields, err := d.mac.list(ctx, appsScript, d.dir, cache.ProductInfoPath)
	if err != nil {
		return nil, fmt.Errorf("listing the guest's IDEs: %w", err)
	}
	var apps []cache.App
	for pair := range slices.Chunk(fields, 2) {
		apps = append(apps, cache.Describe(pair[0], []byte(pair[len(pair)-1])))
	}
	return apps, nil
}

// add downloads, unpacks and publishes.
func (d downloads) add(ctx context.Context, build cache.Build) (string, error) {
	address, err := webAddress(build)
	if err != nil {
		return "", err
	}
	if d.mac, err = d.mac.lock(ctx, d.lockFile(), true); err != nil {
		return "", err
	}
	defer d.mac.unlock(ctx)
	d.cleanUp(ctx)
	// The latest release may be one that is there, or that the lock's last holder has added.
	folder := path.Join(d.dir, build.Folder)
	if apps, err := d.mac.AppsIn(ctx, folder); err != nil {
		return "", err
	} else if len(apps) > 0 {
		return apps[0], nil
	}
	sum, err := build.Checksum(ctx)
	if err != nil {
		return "", err
	}
	defer d.cleanUp(ctx)
	// The tools of a killed run may still be writing to its folder.
	work := path.Join(d.workDir(), rand.Text()[:8])
	image, mount := path.Join(work, "image.dmg"), path.Join(work, mountName)
	if err := d.mac.Run(ctx, "mkdir", "-p", mount); err != nil {
		return "", err
	}
	if err := (fetch{d.mac.conn, build.Name, address, image}).run(ctx, sum); err != nil {
		return "", err
	}
	api.Logf(ctx, "unpacking %s", build.Name)
	staged, err := cache.Unpack(ctx, d.mac, image, mount)
	if err != nil {
		return "", fmt.Errorf("cannot unpack %s in the guest: %w", build.Name, err)
	}
	if err := d.mac.Run(ctx, "mkdir", "-p", folder); err != nil {
		return "", err
	}
	return path.Join(folder, path.Base(staged)), d.mac.Run(ctx, "mv", staged, folder+"/")
}

func (d downloads) leftovers(ctx context.Context) []string {
	dirs, _ := d.mac.list(ctx, `for dir in "$1"/*; do [ ! -d "$dir" ] || printf '%s\0' "$dir"; done`, d.workDir())
	return dirs
}

// cleanUp ejects and removes what this run or a killed one has left. The lock is held.
// What cannot be removed is harmless, and the next run tries again.
func (d downloads) cleanUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cache.CleanUpLimit)
	defer cancel()
	for _, dir := range d.leftovers(ctx) {
		err := cache.Eject(ctx, d.mac, path.Join(dir, mountName))
		if err == nil {
			err = d.mac.Run(ctx, "rm", "-rf", dir)
		}
		if err != nil {
			api.Warnf(ctx, "cannot remove the guest's %s yet: %v", dir, err)
		}
	}
	_ = d.mac.Run(ctx, "rmdir", d.workDir()) // fails unless it is there and empty
}

// cleanUpIfIdle clears up after a killed run, when there is nothing to add.
func (d downloads) cleanUpIfIdle(ctx context.Context) {
	if len(d.leftovers(ctx)) == 0 {
		return
	}
	var err error
	if d.mac, err = d.mac.lock(ctx, d.lockFile(), false); err == nil {
		defer d.mac.unlock(ctx)
		d.cleanUp(ctx)
	}
}

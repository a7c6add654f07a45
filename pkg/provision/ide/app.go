package ide

import (
	"context"
	"fmt"
	"path"

	"tart-remote/pkg/api"
	"tart-remote/pkg/cache"
	"tart-remote/pkg/files"
	"tart-remote/pkg/guest"
)

const (
	sharedCache = "/Volumes/My Shared Files/" + api.CacheShare
	// The folders, under the guest's home, of the apps that were copied in or downloaded there.
	vmCopies       = "Applications/tart-remote"
	attachedCopies = ".cache/tart-remote/ide"
)

const installedScript = `for app in /Applications/IntelliJ*.app; do
	if [ -d "$app" ]; then printf %s "$app"; break; fi
done`

// findInstalled returns the guest's own IntelliJ IDEA, if it has one and no IDE is named.
func findInstalled(ctx context.Context, conn *guest.Conn, ide api.IDE) (string, error) {
	if ide != (api.IDE{Releases: ide.Releases}) {
		return "", nil
	}
	installed, err := conn.Run(ctx, guest.Script{Text: installedScript})
	return installed.Text(), err
}

// findApp returns the path in the guest of the IDE to launch.
func findApp(ctx context.Context, conn *guest.Conn, home, cacheDir string, ide api.IDE, attached bool) (string, error) {
	copies := path.Join(home, vmCopies)
	if attached {
		copies = path.Join(home, attachedCopies)
	}
	if cacheDir == "" {
		return downloads{guestMac{conn: conn}, copies}.get(ctx, ide)
	}
	ides := cache.New(cacheDir)
	_, cached, err := ides.Find(ide)
	if err != nil {
		return "", err
	}
	// An attached machine has no shared folder, so a cached IDE would cost it a large copy.
	if attached || !cached {
		if app, err := findInstalled(ctx, conn, ide); err != nil || app != "" {
			return app, err
		}
	}
	app, err := ides.Get(ctx, ide)
	if err != nil && attached {
		return "", api.Errorf(api.AsError(err).Kind, "cannot get an IDE to copy to the machine: %w", err).
			WithFix("install IntelliJ IDEA in the machine's /Applications, and run `tart-remote start-ide` without naming a version")
	} else if err != nil {
		return "", err
	}
	// A copy comes first: it may be running, and only one instance of an IDE can.
	copied := path.Join(copies, app.Build, path.Base(app.Relative))
	for _, place := range []string{copied, path.Join(sharedCache, app.Relative)} {
		if found, err := exists(ctx, conn, path.Join(place, "Contents/Info.plist")); found || err != nil {
			return place, err
		}
	}
	api.Logf(ctx, "the guest cannot see %s in its shared folder, so it gets a copy", app.Relative)
	if err := files.Push(ctx, conn, app.Path, path.Dir(copied)+"/"); err != nil {
		return "", fmt.Errorf("copying the IDE into the guest: %w", err)
	}
	return copied, nil
}

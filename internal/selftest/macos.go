package selftest

import (
	"context"
	"fmt"
	"path"
	"strings"

	"tart-remote/pkg/api"
)

const onlyMacOS = notApplicable("only for a macOS guest")

const sharedCache = "/Volumes/My Shared Files/" + api.CacheShare

// shareScript leaves nothing in the host's cache, even where it can write there.
const shareScript = `if [ ! -d "$1" ]; then printf missing
elif mkdir "$1/$2" 2>/dev/null; then rmdir "$1/$2"; printf writable
else printf read-only; fi`

// needCache skips a row unless the VM is one that shares the host's IDE cache.
func (r *run) needCache(ctx context.Context, why notApplicable) error {
	if r.os != api.Darwin {
		return onlyMacOS
	}
	status, err := r.host.Status(ctx, r.Up.VM)
	if err == nil && status.Settings.CacheDir == "" {
		return why
	}
	return err
}

func (r *run) cacheShare(ctx context.Context) (string, error) {
	if err := r.needCache(ctx, "this VM has no shared cache"); err != nil {
		return "", err
	}
	state, err := r.shell(ctx, shareScript, sharedCache, string(r.Up.VM))
	if err != nil {
		return "", err
	}
	return sharedCache + " is read-only", same(sharedCache, state, "read-only")
}

// permission uses a service of the system's database, which is in the same place
// in every macOS.
func (r *run) permission(ctx context.Context) (string, error) {
	if r.os != api.Darwin {
		return "", onlyMacOS
	}
	const (
		app      = "com.example.selftest"
		database = "/Library/Application Support/com.apple.TCC/TCC.db"
	)
	for _, step := range []struct {
		verdict api.Verdict
		stored  string
	}{{api.Grant, "2"}, {api.Deny, "0"}, {api.Reset, ""}} {
		r.command("permission", string(step.verdict), "accessibility", app)
		if err := r.machine().SetPermission(ctx, api.PermissionChange{Verdict: step.verdict, Service: "accessibility", BundleID: app}); err != nil {
			return "", err
		}
		stored, err := r.shell(ctx, `sqlite3 "$1" "$2"`, database,
			"SELECT auth_value FROM access WHERE service = 'kTCCServiceAccessibility' AND client = '"+app+"'")
		if err != nil {
			return "", err
		}
		if err := same(fmt.Sprintf("after %s, the auth_value in TCC", step.verdict), strings.TrimSpace(stored), step.stored); err != nil {
			return "", err
		}
	}
	return "grant, deny and reset each reached TCC's database", nil
}

// startIDE downloads nothing: an IDE is over a gigabyte, and would stay.
func (r *run) startIDE(ctx context.Context) (string, error) {
	if err := r.needCache(ctx, "this VM has no shared cache, so its guest would download an IDE"); err != nil {
		return "", err
	}
	r.command("cache-status")
	cache, err := r.host.CacheStatus(ctx, r.Up.Settings.CacheDir)
	if err != nil {
		return "", err
	}
	if len(cache.IDEs) == 0 || !strings.HasPrefix(path.Base(cache.IDEs[0]), "IntelliJ") {
		return "", notApplicable("IntelliJ IDEA is not cached; run cache-setup first")
	}
	r.command("start-ide")
	if err := r.machine().StartIDE(ctx, api.IDELaunch{}); err != nil {
		return "", err
	}
	processes, err := r.shell(ctx, "ps -A -ww -o command= | grep '[I]ntelliJ.*/Contents/MacOS/'")
	if err == nil && !strings.Contains(processes, sharedCache) {
		err = fmt.Errorf("the IDE runs, but not from %s", sharedCache)
	}
	return path.Base(cache.IDEs[0]) + " shows a window, from the shared folder", err
}

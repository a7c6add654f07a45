// Package builds finds this program's build for another machine: a host that is
// being set up, or a guest that is to run the helper.
//
// An installed package keeps the builds for other platforms in a folder beside
// the executable, as tart-remote-builds/OS-ARCH. The release archives, `install`
// and `--host` all lay them out so.
package builds

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"tart-remote/pkg/api"
)

// Folder holds the other platforms' builds, beside the executable.
const Folder = "tart-remote-builds"

// Platforms lists what tart-remote runs on.
func Platforms() []api.Platform {
	return []api.Platform{
		{OS: api.Darwin, Arch: "arm64"}, {OS: api.Darwin, Arch: "amd64"},
		{OS: api.Linux, Arch: "arm64"}, {OS: api.Linux, Arch: "amd64"},
	}
}

// Own is the platform of the running executable.
func Own() api.Platform { return api.Platform{OS: api.OS(runtime.GOOS), Arch: runtime.GOARCH} }

// Name is a build's path from the folder that holds the executable.
func Name(platform api.Platform) string {
	return Folder + "/" + string(platform.OS) + "-" + platform.Arch
}

// Find returns the path of this program's build for a platform: the running
// executable, or one from the installed package, or one compiled from the
// checkout that the executable was built in.
func Find(ctx context.Context, platform api.Platform) (string, error) {
	executable, err := Executable()
	if err != nil {
		return "", err
	}
	return origin{executable: executable, checkout: checkout(), usesLibc: usesLibc()}.find(ctx, platform)
}

// Executable is the running program's file, past any symbolic link.
func Executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// origin is where the running program came from.
type origin struct {
	executable string
	checkout   string // empty if there is none
	usesLibc   bool
}

func (o origin) find(ctx context.Context, platform api.Platform) (string, error) {
	// A build with cgo may not start on another machine's older libc.
	if platform == Own() && (!o.usesLibc || o.checkout == "") {
		return o.executable, nil
	}
	if !slices.Contains(Platforms(), platform) {
		return "", api.Errorf(api.Failed, "tart-remote does not run on %s: it runs on %v", platform, Platforms())
	}
	packaged := filepath.Join(filepath.Dir(o.executable), Name(platform))
	if _, err := os.Stat(packaged); err == nil {
		return packaged, nil
	}
	if o.checkout != "" {
		return compile(ctx, o.checkout, platform)
	}
	return "", api.Errorf(api.Failed, "this tart-remote has no build for %s: %s is missing", platform, packaged).
		WithFix("unpack a whole release archive, which keeps %s beside the executable; or run `go build ./cmd/tart-remote` in a checkout and keep the checkout", Folder)
}

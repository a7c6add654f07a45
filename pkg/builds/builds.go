// Package builds finds this program's build for another machine: a host that is
// being set up, or a guest that is to run the helper.
//
// An installed package keeps the builds for other platforms in a folder beside
// the executable, as tart-remote-builds/OS-ARCH. scripts/install, the release
// archives, `install` and `--host` all lay them out so.
package builds

import (
	"context"
	"os"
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
// checkout that the executable was built in. A build that is not known to be of
// the same source is ErrOtherSource.
func Find(ctx context.Context, platform api.Platform) (string, error) {
	executable, err := Executable()
	if err != nil {
		return "", err
	}
	return origin{executable: executable, source: ownSource(), checkout: checkout(), usesLibc: usesLibc(ownInfo())}.find(ctx, platform)
}

// origin is where the running program came from.
type origin struct {
	executable string
	source     source
	checkout   string // empty if there is none
	usesLibc   bool
}

func (o origin) find(ctx context.Context, platform api.Platform) (string, error) {
	if platform == Own() {
		// A build with cgo may not start on another machine's older libc.
		if o.usesLibc && o.checkout != "" {
			if static, err := o.fromCheckout(ctx, platform); err == nil {
				return static, nil
			}
		}
		return o.executable, nil
	}
	if !slices.Contains(Platforms(), platform) {
		return "", api.Errorf(api.Failed, "tart-remote does not run on %s: it runs on %v", platform, Platforms())
	}
	packaged := pathOf(o.executable, platform)
	program, err := os.ReadFile(packaged)
	switch {
	case err == nil && o.source.isOf(program):
		return packaged, nil
	case o.checkout != "":
		return o.fromCheckout(ctx, platform)
	case err == nil:
		return "", refuse(platform, packaged)
	}
	return "", api.Errorf(api.Failed, "this tart-remote has no build for %s: %w", platform, err).WithFix(installFix)
}

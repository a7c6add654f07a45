package builds

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"runtime/debug"

	"tart-remote/pkg/api"
)

// stamp is a hash of the source, which scripts/install links into each platform's build.
var stamp string

// ErrOtherSource means that a build may not do what the running program does.
var ErrOtherSource = errors.New("it may be of other source than this tart-remote")

const installFix = "run `scripts/install` in a checkout, which installs every platform's build; or unpack a whole release archive"

// source identifies the code of a build: by its stamp, or after a plain `go build`
// by its commit. Both are empty if it is unknown.
type source struct{ stamp, commit string }

func ownSource() source {
	if stamp != "" {
		return source{stamp: stamp}
	}
	return source{commit: commitOf(ownInfo())}
}

func ownInfo() *debug.BuildInfo {
	info, _ := debug.ReadBuildInfo()
	return info
}

// commitOf is empty for a build from a checkout with changes.
func commitOf(info *debug.BuildInfo) string {
	if setting(info, "vcs.modified") != "false" {
		return ""
	}
	return setting(info, "vcs.revision")
}

// setting is a flag or variable that a program was compiled with.
func setting(info *debug.BuildInfo, key string) string {
	if info != nil {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}

// isOf reports whether a program is known to be built from this source.
func (s source) isOf(program []byte) bool {
	if s.stamp != "" {
		// With -trimpath, the build information leaves out the linker's flags.
		return bytes.Contains(program, []byte(s.stamp))
	}
	info, _ := buildinfo.Read(bytes.NewReader(program))
	return s.commit != "" && commitOf(info) == s.commit
}

func refuse(platform api.Platform, from string) error {
	return api.Errorf(api.Failed, "cannot use the build for %s from %s: %w", platform, from, ErrOtherSource).WithFix(installFix)
}

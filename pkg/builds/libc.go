package builds

import (
	"debug/buildinfo"
	"io"
	"runtime/debug"

	"tart-remote/pkg/api"
)

func usesLibc(info *debug.BuildInfo) bool {
	return setting(info, "GOOS") == string(api.Linux) && setting(info, "CGO_ENABLED") == "1"
}

// ExplainStart adds a likely cause to err, the failure of a program to start on another
// machine. Find gives a build that needs libc when it cannot compile a static one.
func ExplainStart(program io.ReaderAt, err error) error {
	if info, _ := buildinfo.Read(program); !usesLibc(info) {
		return err
	}
	return api.Errorf(api.Failed, "%w; this build needs a C library like that of the machine that compiled it", err).WithFix(installFix)
}

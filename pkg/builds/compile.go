package builds

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/gofrs/flock"

	"tart-remote/pkg/api"
)

// checkout is the folder that this program was compiled in, if it is still
// there. A build with -trimpath does not know it.
func checkout() string {
	_, source, _, _ := runtime.Caller(0)
	if _, err := os.Stat(source); err != nil || !filepath.IsAbs(source) {
		return ""
	}
	return filepath.Join(source, "..", "..", "..")
}

func usesLibc() bool { return Own().OS == api.Linux && setting("CGO_ENABLED") == "1" }

// setting is a flag or variable that this program was compiled with.
func setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}

// compile builds into the checkout's bin folder. Go does nothing when the file
// there is up to date.
func compile(ctx context.Context, checkout string, platform api.Platform) (string, error) {
	program := filepath.Join(checkout, "bin", "compiled", filepath.Base(Name(platform)))
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return "", cannotCompile(checkout, platform, err, nil)
	}
	defer time.AfterFunc(3*time.Second, func() { api.Logf(ctx, "compiling tart-remote for %s in %s", platform, checkout) }).Stop()
	lock := flock.New(program + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", cannotCompile(checkout, platform, err, nil)
	}
	defer lock.Close()

	// The same linker flags stamp the same version.
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", setting("-ldflags"), "-o", program, "./cmd/tart-remote")
	cmd.Dir = checkout
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+string(platform.OS), "GOARCH="+platform.Arch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", cannotCompile(checkout, platform, err, output)
	}
	return program, nil
}

func cannotCompile(checkout string, platform api.Platform, err error, output []byte) error {
	return api.Errorf(api.Failed, "cannot compile tart-remote for %s in %s: %w%s", platform, checkout, err, bytes.TrimRight(append([]byte("\n"), output...), "\n")).
		WithFix("put Go on PATH, or install from a release archive, which holds every platform's build")
}

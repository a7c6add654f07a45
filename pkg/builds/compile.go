package builds

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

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

// fromCheckout gives a build in the checkout's bin folder, and compiles it unless it is
// there. The checkout may have moved on since this program was built.
func (o origin) fromCheckout(ctx context.Context, platform api.Platform) (string, error) {
	// For a worktree or a copy inside another repository, Go notes that repository's commit.
	if git, err := os.Stat(filepath.Join(o.checkout, ".git")); err != nil || !git.IsDir() || o.source.commit == "" {
		return "", api.Errorf(api.Failed, "cannot compile a build for %s in %s: %w, which was not built from an unchanged commit of a clone", platform, o.checkout, ErrOtherSource).WithFix(installFix)
	}
	program := filepath.Join(o.checkout, "bin", "compiled", o.source.commit, filepath.Base(Name(platform)))
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	if err := o.compile(ctx, platform, program); err != nil {
		return "", err
	}
	Prune(ctx, filepath.Dir(program))
	return program, nil
}

func (o origin) compile(ctx context.Context, platform api.Platform, program string) error {
	cannot := func(err error, output []byte) error {
		return api.Errorf(api.Failed, "cannot compile tart-remote for %s in %s: %w%s", platform, o.checkout, err, bytes.TrimRight(append([]byte("\n"), output...), "\n")).
			WithFix(installFix)
	}
	defer time.AfterFunc(3*time.Second, func() { api.Logf(ctx, "compiling tart-remote for %s in %s", platform, o.checkout) }).Stop()
	work, err := os.MkdirTemp("", "tart-remote-")
	if err != nil {
		return cannot(err, nil)
	}
	defer os.RemoveAll(work)
	draft := filepath.Join(work, "tart-remote")

	// The same linker flags stamp the same version.
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=true", "-ldflags", setting(ownInfo(), "-ldflags"), "-o", draft, "./cmd/tart-remote")
	cmd.Dir = o.checkout
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+string(platform.OS), "GOARCH="+platform.Arch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return cannot(err, output)
	}
	data, err := os.ReadFile(draft)
	if err != nil {
		return cannot(err, nil)
	}
	if !o.source.isOf(data) {
		return refuse(platform, "the checkout "+o.checkout+", which has changed")
	}
	if _, err := Of(data).Save(program); err != nil {
		return cannot(err, nil)
	}
	return nil
}

package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"tart-remote/pkg/api"
)

// thisMac is the Mac that this process runs on.
type thisMac struct{}

// checkTools fails before the download rather than after it.
func checkTools() error {
	for _, tool := range []string{"hdiutil", "ditto"} {
		if _, err := exec.LookPath(tool); err != nil {
			return api.Errorf(api.Failed, "the IDE cache is for a Mac, and this host has no %s", tool).
				WithFix("run the command on the Mac, or name the Mac with --host")
		}
	}
	return nil
}

func (thisMac) AppsIn(_ context.Context, dir string) ([]string, error) { return appsIn(dir), nil }

func (thisMac) RemoveMountPoint(_ context.Context, mount string) bool {
	err := os.Remove(mount)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

func (thisMac) Run(ctx context.Context, tool string, args ...string) error {
	cmd := exec.CommandContext(ctx, tool, args...)
	// hdiutil leaves a helper running, which may hold its output open.
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("%s: %s (%w)", tool, bytes.TrimSpace(output), err)
	}
}

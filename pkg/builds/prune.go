package builds

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// keepUnused is how long a stored build stays after its last use.
const keepUnused = 30 * 24 * time.Hour

// Prune marks the stored build in the folder own as used, and removes those beside it
// that are neither in use nor used lately. It is housekeeping, so it fails quietly.
func Prune(ctx context.Context, own string) {
	all := filepath.Dir(own)
	_ = os.Chtimes(own, time.Time{}, time.Now())
	entries, _ := os.ReadDir(all)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < keepUnused {
			continue
		}
		// A VM's supervisor may run for longer than that.
		running, err := exec.CommandContext(ctx, "ps", "-A", "-ww", "-o", "args=").Output()
		if err == nil && !bytes.Contains(running, []byte(filepath.Base(all)+"/"+entry.Name())) {
			_ = os.RemoveAll(filepath.Join(all, entry.Name()))
		}
	}
}

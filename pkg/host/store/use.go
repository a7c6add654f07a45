package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// MarkUsed notes that the VM was in use a while ago. The note holds the host's
// boot and its time awake, which neither sleep nor a changed clock advances.
func (f Folder) MarkUsed(ago time.Duration) error {
	draft := fmt.Sprintf("%s.%d", f.used(), os.Getpid())
	defer os.Remove(draft)
	// No fsync: this is written every second, and a crash is a restart, after
	// which only the file's date counts.
	if err := os.WriteFile(draft, fmt.Appendf(nil, "%q %d\n", bootID(), timeAwake()-ago), 0o600); err != nil {
		return err
	}
	return os.Rename(draft, f.used())
}

// WasUsed reports whether the VM has been whole. It is false from when the record is
// written until the VM is made or booted, and again after ClearUse.
func (f Folder) WasUsed() bool {
	_, unused := os.Stat(f.used())
	_, unbooted := os.Stat(f.HypervisorLog())
	return !errors.Is(unused, fs.ErrNotExist) || !errors.Is(unbooted, fs.ErrNotExist)
}

// ClearUse begins a deletion, so that what a kill leaves of it is not taken for damage.
func (f Folder) ClearUse() error {
	return errors.Join(os.RemoveAll(f.HypervisorLog()), os.RemoveAll(f.used()))
}

// Idle is how long ago the VM was last used, or else created.
func (f Folder) Idle(record Record) time.Duration {
	info, err := os.Stat(f.used())
	if err != nil {
		return max(0, time.Since(record.Created))
	}
	var boot string
	var awake time.Duration
	note, _ := os.ReadFile(f.used())
	if _, err := fmt.Sscanf(string(note), "%q %d", &boot, &awake); err == nil && boot == bootID() {
		return max(0, timeAwake()-awake)
	}
	return max(0, time.Since(info.ModTime()))
}

func timeAwake() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(awakeClock, &now) // fails only for a clock that does not exist
	return time.Duration(now.Nano())
}

package vm

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// LockHolder reports whether a process holds an fcntl lock on the file, and
// which. Tart and QEMU each hold one for as long as they run, so unlike a
// stored process id it cannot go stale.
func LockHolder(path string) (pid int, held bool, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, false, nil
	} else if err != nil {
		return 0, false, err
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock); err != nil {
		return 0, false, fmt.Errorf("asking who has locked %s: %w", path, err)
	}
	return int(lock.Pid), lock.Type != unix.F_UNLCK, nil
}

// LogTail returns the last bytes of a log, or nothing if it cannot be read.
func LogTail(path string, limit int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	// Seeking fails in a file shorter than the limit, which is then read whole.
	_, _ = file.Seek(-limit, io.SeekEnd)
	tail, _ := io.ReadAll(io.LimitReader(file, limit))
	return strings.TrimSpace(strings.ToValidUTF8(string(tail), ""))
}

package ide

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/cache"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/lock"
	"tart-remote/pkg/wait"
)

// lockScript prints a line once it has the lock, and holds that until its stdin ends. The
// lock is in the guest because callers on different machines may share the VM. macOS has
// perl, and no flock command.
const lockScript = `mkdir -p "${1%/*}" && exec perl -e '
use Fcntl ":flock";
open(my $file, ">>", $ARGV[0]) or warn("$ARGV[0]: $!\n"), exit 1;
flock($file, LOCK_EX | LOCK_NB) or exit 75;
$| = 1;
print "locked\n";
<STDIN>' "$1"`

const (
	lockHeldCode = 75
	unlockLimit  = 10 * time.Second
	// lockLimit is longer than a holder that is alive can take.
	lockLimit = downloadLimit + 2*cache.UnpackLimit
)

// lock returns the same guest with a file locked. Unless it is patient, it gives lock.ErrHeld
// rather than wait.
func (m guestMac) lock(ctx context.Context, file string, patient bool) (guestMac, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, lockLimit, api.Errorf(api.TimedOut, "another command has held the guest's %s for %s", file, lockLimit))
	defer cancel()
	announce := sync.OnceFunc(func() { api.Logf(ctx, "waiting for another command that is adding an IDE to the guest") })
	err := wait.Poll(ctx, time.Second, func() (done bool, err error) {
		if m.holder, err = tryLock(ctx, m.conn, file); err != nil || m.holder != nil {
			return true, err
		}
		if !patient {
			return true, lock.ErrHeld
		}
		announce()
		return false, nil
	})
	return m, err
}

// unlock waits for the holder to end, so that the next command finds the lock free.
func (m guestMac) unlock(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unlockLimit)
	defer cancel()
	m.holder.Stdin.Close()
	_, _ = m.holder.Wait(ctx) // the lock ends with its holder, however that ends
}

// tryLock returns no process if another has the lock.
func tryLock(ctx context.Context, conn *guest.Conn, file string) (*guest.Process, error) {
	locked := make(chan struct{})
	var stderr bytes.Buffer
	holder, err := conn.Start(ctx, guest.Script{Text: lockScript, Args: []string{file}}, onWrite(sync.OnceFunc(func() { close(locked) })), &stderr)
	if err != nil {
		return nil, err
	}
	select {
	case <-locked:
		return holder, nil
	case <-holder.Done():
	case <-ctx.Done():
	}
	code, err := holder.Wait(ctx)
	if err != nil || code == lockHeldCode {
		return nil, err
	}
	return nil, fmt.Errorf("cannot lock the guest's %s: %s (exit %d)", file, strings.TrimSpace(stderr.String()), code)
}

// onWrite is a writer that only tells of output.
type onWrite func()

func (tell onWrite) Write(data []byte) (int, error) {
	if len(data) > 0 {
		tell()
	}
	return len(data), nil
}

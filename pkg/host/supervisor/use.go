package supervisor

import (
	"sync"
	"time"

	"tart-remote/pkg/host/store"
)

// use tracks how long a VM has been idle. Go's monotonic clock stands still
// while the host sleeps, so sleep is not idleness.
type use struct {
	folder store.Folder
	// roused tells that a call has ended a rest.
	roused chan struct{}

	mu      sync.Mutex
	ttl     time.Duration
	calls   int
	last    time.Time
	unsaved bool
	resting bool
}

func newUse(folder store.Folder, record store.Record) *use {
	return &use{folder: folder, roused: make(chan struct{}, 1), ttl: record.TTL.Duration(), last: time.Now().Add(-folder.Idle(record))}
}

// begin counts the VM as in use until end is called.
func (u *use) begin() (end func()) {
	u.add(1)
	return func() { u.add(-1) }
}

func (u *use) add(calls int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.resting {
		select {
		case u.roused <- struct{}{}:
		default:
		}
	}
	u.calls += calls
	u.last, u.unsaved, u.resting = time.Now(), true, false
}

func (u *use) setTTL(ttl time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.ttl = ttl
}

func (u *use) busy() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.calls > 0
}

func (u *use) idle() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.calls > 0 {
		return 0
	}
	return time.Since(u.last)
}

func (u *use) expired() bool {
	idle := u.idle()
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.ttl > 0 && idle >= u.ttl
}

// cameToRest is true once in each pause.
func (u *use) cameToRest() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	was := u.resting
	u.resting = u.calls == 0 && time.Since(u.last) >= restAfter
	return u.resting && !was
}

// nextLook is how long the supervisor may sleep. Waking is all that it costs at
// rest, and a call looks at the VM for itself.
func (u *use) nextLook() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.resting || u.ttl > 0 && u.ttl-time.Since(u.last) < restAfter {
		return watchEvery
	}
	return restAfter
}

// save notes the last use on disk, for whoever comes after this supervisor. It
// is kept off the path of a click.
func (u *use) save() error {
	u.mu.Lock()
	changed := u.unsaved || u.calls > 0
	u.unsaved = false
	u.mu.Unlock()
	if !changed {
		return nil
	}
	return u.folder.MarkUsed(u.idle())
}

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

	mu  sync.Mutex
	ttl time.Duration
	// renewing is those of all the calls that renew the time to live.
	all, renewing activity
	unsaved       bool
	resting       bool
}

// activity is the calls under way, and when one last began or ended.
type activity struct {
	calls int
	last  time.Time
}

func (a *activity) add(calls int) { a.calls, a.last = a.calls+calls, time.Now() }

func (a *activity) idle() time.Duration {
	if a.calls > 0 {
		return 0
	}
	return time.Since(a.last)
}

func newUse(folder store.Folder, record store.Record) *use {
	return &use{
		folder: folder, roused: make(chan struct{}, 1), ttl: record.TTL.Duration(),
		renewing: activity{last: time.Now().Add(-folder.Idle(record))},
	}
}

// begin counts the VM as in use until end is called.
func (u *use) begin(renews bool) (end func()) {
	u.add(1, renews)
	return func() { u.add(-1, renews) }
}

func (u *use) add(calls int, renews bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.resting {
		select {
		case u.roused <- struct{}{}:
		default:
		}
	}
	u.all.add(calls)
	u.resting = false
	if renews {
		u.renewing.add(calls)
		u.unsaved = true
	}
}

func (u *use) setTTL(ttl time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.ttl = ttl
}

func (u *use) busy() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.all.calls > 0
}

func (u *use) idle() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.renewing.idle()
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
	u.resting = u.all.idle() >= restAfter
	return u.resting && !was
}

// nextLook is how long the supervisor may sleep. Waking is all that it costs at
// rest, and a call looks at the VM for itself.
func (u *use) nextLook() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.resting || u.ttl > 0 && u.ttl-u.renewing.idle() < restAfter {
		return watchEvery
	}
	return restAfter
}

// save notes the last use on disk, for whoever comes after this supervisor. It
// is kept off the path of a click.
func (u *use) save() error {
	u.mu.Lock()
	changed := u.unsaved || u.renewing.calls > 0
	u.unsaved = false
	u.mu.Unlock()
	if !changed {
		return nil
	}
	return u.folder.MarkUsed(u.idle())
}

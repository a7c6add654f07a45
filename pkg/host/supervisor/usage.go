package supervisor

import (
	"sync"
	"time"

	"tart-remote/pkg/host/store"
)

// usage tracks how long a VM has been idle. Go's monotonic clock stands still
// while the host sleeps, so sleep is not idleness.
type usage struct {
	folder store.Folder
	// resumed tells that a call has ended an idle period.
	resumed chan struct{}

	mu  sync.Mutex
	ttl time.Duration
	// renewing is those of all the calls that renew the time to live.
	all, renewing activity
	unsaved       bool
	sleeping      bool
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

func newUsage(folder store.Folder, record store.Record) *usage {
	return &usage{
		folder: folder, resumed: make(chan struct{}, 1), ttl: record.TTL.Duration(),
		renewing: activity{last: time.Now().Add(-folder.Idle(record))},
	}
}

// begin counts the VM as in use until end is called.
func (u *usage) begin(renews bool) (end func()) {
	u.add(1, renews)
	return func() { u.add(-1, renews) }
}

func (u *usage) add(calls int, renews bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.sleeping {
		select {
		case u.resumed <- struct{}{}:
		default:
		}
	}
	u.all.add(calls)
	u.sleeping = false
	if renews {
		u.renewing.add(calls)
		u.unsaved = true
	}
}

func (u *usage) setTTL(ttl time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.ttl = ttl
}

func (u *usage) currentTTL() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.ttl
}

func (u *usage) busy() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.all.calls > 0
}

func (u *usage) idle() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.renewing.idle()
}

// lastUse is now while a call that renews the time to live is under way.
func (u *usage) lastUse() time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.renewing.calls > 0 {
		return time.Now()
	}
	return u.renewing.last
}

func (u *usage) expired() bool {
	idle := u.idle()
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.ttl > 0 && idle >= u.ttl
}

// becameIdle is true once in each idle period.
func (u *usage) becameIdle() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	was := u.sleeping
	u.sleeping = u.all.idle() >= idleAfter
	return u.sleeping && !was
}

// nextCheck is how long the supervisor may sleep. Waking is all that it costs
// while idle, and a call checks the VM for itself.
func (u *usage) nextCheck() time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.sleeping || u.ttl > 0 && u.ttl-u.renewing.idle() < idleAfter {
		return watchEvery
	}
	return idleAfter
}

// save notes the last use on disk, for whoever comes after this supervisor. It
// is kept off the path of a click.
func (u *usage) save() error {
	u.mu.Lock()
	changed := u.unsaved || u.renewing.calls > 0
	u.unsaved = false
	u.mu.Unlock()
	if !changed {
		return nil
	}
	return u.folder.MarkUsed(u.idle())
}

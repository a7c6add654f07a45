package cluster

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"
)

// tick is the pace of the fake's scheduler and workers. The real ones take up to 5 s.
const tick = 100 * time.Millisecond

// fake plays a controller and its workers.
type fake struct {
	http.Handler
	accounts   accounts
	hypervisor *hypervisor
	skew       time.Duration

	mu      sync.Mutex
	stopped bool
	version uint64
	vms     map[string]*fakeVM
	workers map[string]*fakeWorker
	watches map[*watch]bool
}

// fakeVM is a VM's record, and what goes with it.
type fakeVM struct {
	vmRecord
	events map[string]event
	// cloned is nil until its worker has begun the clone.
	cloned <-chan struct{}
}

func newFake(t testing.TB, o Options, accounts accounts, h *hypervisor) *fake {
	f := &fake{
		accounts: accounts, hypervisor: h, skew: o.ClockSkew,
		vms: map[string]*fakeVM{}, workers: map[string]*fakeWorker{}, watches: map[*watch]bool{},
	}
	f.Handler = f.routes()
	for _, worker := range o.Workers {
		f.workers[worker.Name] = newFakeWorker(worker, f.now())
	}
	ctx, cancel := context.WithCancel(context.Background())
	var loop sync.WaitGroup
	loop.Go(func() {
		for pause(ctx, tick) {
			f.step()
		}
	})
	t.Cleanup(func() {
		cancel()
		loop.Wait()
	})
	return f
}

// pause waits, and reports whether the context outlasted the wait.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func (f *fake) now() time.Time { return time.Now().Add(f.skew).UTC() }

func (f *fake) step() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stopped {
		return
	}
	for _, worker := range f.workers {
		worker.report(f.now())
	}
	for _, vm := range f.vms {
		if vm.is(scheduled) {
			f.supervise(vm)
		}
	}
	f.schedule()
}

func (f *fake) stop()  { f.setStopped(true) }
func (f *fake) start() { f.setStopped(false) }

func (f *fake) setStopped(stopped bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stopped = stopped
}

// save gives a changed VM its next version, and tells those who watch it.
func (f *fake) save(vm *fakeVM, change string) {
	f.version++
	vm.Version = f.version
	f.notify(vm.Name, watchLine{change, vm.vmRecord})
}

func byName[Value any](values map[string]Value) []Value {
	var sorted []Value
	for _, name := range slices.Sorted(maps.Keys(values)) {
		sorted = append(sorted, values[name])
	}
	return sorted
}

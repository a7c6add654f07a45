package cluster

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

// reportEvery is how often a worker renews its last_seen. A real one does so every 15 s.
const reportEvery = time.Second

type fakeWorker struct {
	workerRecord
	// life ends when the worker is killed.
	life   context.Context
	kill   context.CancelFunc
	frozen atomic.Bool
}

func newFakeWorker(spec Worker, now time.Time) *fakeWorker {
	w := &fakeWorker{workerRecord: workerRecord{
		Name: spec.Name, CreatedAt: now, LastSeen: now, MachineID: strings.Repeat("0", 32) + "\n", Paused: spec.Paused,
		Labels: spec.Labels, DefaultCPU: 4, DefaultMemory: 8192, Arch: runtime.GOARCH, Runtime: "vetu",
		Resources: map[string]uint64{"org.cirruslabs.logical-cores": 8, "org.cirruslabs.memory-mib": 24576},
	}}
	if spec.Mac {
		w.Arch, w.Runtime = "arm64", "tart"
	}
	if spec.Slots > 0 {
		w.Resources[slotsResource] = uint64(spec.Slots)
	}
	w.life, w.kill = context.WithCancel(context.Background())
	return w
}

func (w *fakeWorker) alive() bool { return w.life.Err() == nil && !w.frozen.Load() }

func (w *fakeWorker) report(now time.Time) {
	if w.alive() && now.Sub(w.LastSeen) >= reportEvery {
		w.LastSeen = now
	}
}

// work does a worker's next step for one of its VMs, and reports whether the record has changed.
func (f *fake) work(w *fakeWorker, vm *fakeVM) (changed bool) {
	switch {
	case vm.PowerState != running:
		f.hypervisor.powerOff(vm.LocalName)
		vm.StatusMessage, vm.ObservedGeneration = "Stopping VM", vm.Generation
		vm.set(running, false)
	case vm.cloned == nil:
		var err error
		vm.StatusMessage = "cloning VM..."
		if vm.cloned, err = f.hypervisor.clone(vm.Image, w.Runtime == "tart"); err != nil {
			vm.Status, vm.StatusMessage = failed, fmt.Sprintf("failed to clone the VM: %s command failed: %q", w.Runtime, "Error: "+err.Error())
		}
	case vm.Status == pending && isClosed(vm.cloned):
		f.hypervisor.powerOn(vm.LocalName, vm.Image)
		vm.Status, vm.StatusMessage, vm.StartedAt, vm.ImageFQN = running, "VM started", f.now(), fullName(vm.Image)
	case vm.Status == running && !vm.is(running):
		vm.set(running, true)
	default:
		return false
	}
	return true
}

// The set of workers never changes, so these two need no lock.

func (f *fake) killWorker(name string) bool {
	w := f.workers[name]
	if w != nil {
		w.kill()
	}
	return w != nil
}

func (f *fake) freezeWorker(name string) bool {
	w := f.workers[name]
	if w != nil {
		w.frozen.Store(true)
	}
	return w != nil
}

func (f *fake) listWorkers(*http.Request) answer {
	records := []workerRecord{}
	for _, w := range byName(f.workers) {
		records = append(records, w.workerRecord)
	}
	return found(records)
}

func (f *fake) getWorker(r *http.Request) answer {
	w := f.workers[r.PathValue("name")]
	if w == nil {
		return notFound
	}
	return found(w.workerRecord)
}

// updateWorker pauses or resumes the worker that the body names.
func (f *fake) updateWorker(r *http.Request) answer {
	var wanted workerRecord
	if !decode(r, &wanted) {
		return badJSON
	}
	w := f.workers[wanted.Name]
	if w == nil {
		return notFound
	}
	w.Paused = wanted.Paused
	return found(w.workerRecord)
}

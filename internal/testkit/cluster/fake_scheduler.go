package cluster

import (
	"cmp"
	"slices"
)

// load is what a worker's scheduled VMs take.
type load struct {
	vms       int
	resources map[string]uint64
}

func (l *load) add(vm *fakeVM) {
	l.vms++
	for name, amount := range vm.Resources {
		l.resources[name] += amount
	}
}

// schedule places the waiting VMs, oldest first, each on the busiest worker that it fits. One that
// fits nowhere holds up no other.
func (f *fake) schedule() {
	loads := map[string]*load{}
	for name := range f.workers {
		loads[name] = &load{resources: map[string]uint64{}}
	}
	var waiting []*fakeVM
	for _, vm := range f.vms {
		if vm.is(scheduled) {
			loads[vm.Worker].add(vm)
		} else if vm.Status != failed && vm.PowerState == running {
			waiting = append(waiting, vm)
		}
	}
	slices.SortFunc(waiting, func(a, b *fakeVM) int { return a.CreatedAt.Compare(b.CreatedAt) })
	workers := slices.DeleteFunc(byName(f.workers), func(w *fakeWorker) bool { return w.Paused || f.offline(w) })
	for _, vm := range waiting {
		slices.SortStableFunc(workers, func(a, b *fakeWorker) int { return loads[b.Name].vms - loads[a.Name].vms })
		i := slices.IndexFunc(workers, func(w *fakeWorker) bool { return w.fits(vm, loads[w.Name]) })
		if i < 0 {
			continue
		}
		worker := workers[i]
		vm.Worker, vm.ScheduledAt = worker.Name, f.now()
		vm.AssignedCPU, vm.AssignedMemory = cmp.Or(vm.CPU, worker.DefaultCPU), cmp.Or(vm.Memory, worker.DefaultMemory)
		vm.set(scheduled, true)
		loads[worker.Name].add(vm)
		f.save(vm, modified)
	}
}

func (f *fake) offline(w *fakeWorker) bool { return f.now().Sub(w.LastSeen) > OfflineAfter }

// fits ignores the VM's system, as the real scheduler does.
func (w *fakeWorker) fits(vm *fakeVM, taken *load) bool {
	for name, value := range vm.Labels {
		if w.Labels[name] != value {
			return false
		}
	}
	for name, amount := range vm.Resources {
		if amount > w.Resources[name]-taken.resources[name] {
			return false
		}
	}
	return vm.Arch == w.Arch && vm.Runtime == w.Runtime
}

// supervise takes a scheduled VM one step further.
func (f *fake) supervise(vm *fakeVM) {
	worker := f.workers[vm.Worker]
	switch {
	case vm.Status == failed, vm.PowerState != running && vm.ObservedGeneration == vm.Generation:
		vm.set(scheduled, false) // this frees its resources
		vm.set(running, false)
	case f.offline(worker):
		vm.Status, vm.StatusMessage = failed, "VM is assigned to a worker that lost connection with the controller"
	case !worker.alive() || !f.work(worker, vm):
		return
	}
	f.save(vm, modified)
}

package orchard

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// archs are the processors by Orchard's names.
var archs = map[string]api.Arch{"arm64": api.AArch64, "amd64": api.X8664}

// Orchard counts disks in GB. A disk is rounded up, and so back down.
func diskGB(gib int) int { return (gib<<30 + backend.Gigabyte - 1) / backend.Gigabyte }
func diskGiB(gb int) int { return gb * backend.Gigabyte >> 30 }

// Complete implements backend.Backend. The display has no default, since the image may not offer it.
func (b Backend) Complete(ctx context.Context, spec backend.Spec) (backend.Spec, error) {
	if err := checkSettings(spec); err != nil {
		return spec, err
	}
	spec.CPU, spec.MemoryMiB = cmp.Or(spec.CPU, api.DefaultCPU), cmp.Or(spec.MemoryMiB, api.DefaultMemoryMiB)
	spec.User, spec.Password = cmp.Or(spec.User, api.DefaultUser), cmp.Or(spec.Password, api.DefaultPassword)
	spec.Driver = cmp.Or(spec.Driver, api.DriverAuto)
	if v, err := b.vmOf(ctx, spec); err != nil || v.state() != api.Absent { // it has its worker
		return spec, err
	}
	wanted, err := b.specFor(ctx, spec)
	if err == nil {
		spec.Image, spec.OS, spec.Arch = wanted.Image, wanted.OS, archs[wanted.Arch]
	}
	return spec, err
}

func checkSettings(spec backend.Spec) error {
	s := spec.Settings
	_, others := backend.Overlay(api.Settings{
		Image: s.Image, OS: s.OS, Arch: s.Arch, Labels: s.Labels, CPU: s.CPU, MemoryMiB: s.MemoryMiB, DiskGiB: s.DiskGiB,
		Display: s.Display, User: s.User, Driver: s.Driver,
	}, s)
	if s.Driver == api.DriverConsole {
		others = append(others, backend.Change{Flag: "--driver console"})
	}
	switch {
	case len(s.Shares) > 0:
		return api.Errorf(api.Usage, "Orchard cannot share this machine's folders, since the VM runs on a worker").
			WithFix("leave out --dir and TART_DIR, and copy files with `tart-remote push` and `tart-remote pull`")
	case s.CacheDir != "":
		return api.Errorf(api.Usage, "the VMs of a cluster share no IDE cache").
			WithFix("leave out --cache-dir and TART_CACHE_DIR: `tart-remote start-ide` downloads the IDE in the guest")
	case filepath.IsAbs(s.Image) || s.ISO != "":
		return api.Errorf(api.Usage, "%s is a file of this machine, which Orchard's workers cannot boot", cmp.Or(s.ISO, s.Image)).
			WithFix("give --image a registry's image, or the name of a VM that the workers have")
	case strings.HasPrefix(s.Image, "-") || strings.ContainsAny(s.Image, " \t"):
		return api.Errorf(api.Usage, "%q is not the name of an image", s.Image)
	case len(others) > 0:
		return api.Errorf(api.Usage, "Orchard has nothing like %s", others[0].Flag).
			WithFix("leave it out and unset its TART_ variable, or use another --host")
	case strings.ContainsAny(string(spec.Name), "@+"):
		return api.Errorf(api.Usage, "Orchard allows no @ or + in a name such as %s", spec.Name).WithFix("use letters, digits and . _ -")
	}
	return nil
}

// specFor is the VM to ask for, of the kind that the workers offer.
func (b Backend) specFor(ctx context.Context, spec backend.Spec) (vmSpec, error) {
	all, err := b.workers(ctx)
	if err != nil {
		return vmSpec{}, err
	}
	workers, err := chooseWorkers(all, spec.Settings, func(w worker) bool { return w.trouble(b.now()) == "" })
	if err != nil {
		return vmSpec{}, err
	}
	wanted := vmSpec{
		Name: api.Name(spec.Name.Key()), Image: spec.Image, OS: cmp.Or(spec.OS, workers[0].usualOS()), Arch: workers[0].Arch, Runtime: workers[0].Runtime,
		Headless: true, CPU: spec.CPU, MemoryMiB: spec.MemoryMiB, DiskGB: diskGB(spec.DiskGiB), Labels: spec.Labels, Resources: resources{},
	}
	// Orchard puts any number of VMs on one worker, unless they take something that it counts.
	offered := func(resource string) bool {
		return !slices.ContainsFunc(workers, func(w worker) bool { return w.Resources[resource] == 0 })
	}
	switch {
	case offered(slotResource) || wanted.OS == api.Darwin && wanted.Runtime == tartRuntime:
		wanted.Resources[slotResource] = 1
	case offered(memoryResource):
		wanted.Resources[memoryResource] = spec.MemoryMiB
	}
	if wanted.Image == "" && wanted.OS == api.Darwin {
		wanted.Image = api.DefaultImage
	}
	switch {
	case !slices.ContainsFunc(workers, func(w worker) bool { return w.couldTake(wanted) }):
		return wanted, errNoWorker("offers a slot for a macOS guest", all, "start a worker with its default resources")
	case wanted.Image == "":
		return wanted, api.Errorf(api.Usage, "there is no default image for a Linux guest, which the worker %s would run", workers[0].Name).WithFix("give --image")
	}
	return wanted, nil
}

// usualOS goes by the runtime, since only Tart runs macOS.
func (w worker) usualOS() api.OS {
	if w.Runtime == tartRuntime {
		return api.Darwin
	}
	return api.Linux
}

// chooseWorkers returns the workers that the settings allow, all of one processor and runtime.
func chooseWorkers(all []worker, s api.Settings, isUp func(worker) bool) ([]worker, error) {
	if len(all) == 0 {
		return nil, api.Errorf(api.Failed, "the Orchard cluster has no workers").WithFix("start one with `orchard worker run`")
	}
	if all[0].Runtime == "" {
		return nil, api.Errorf(api.Failed, "the Orchard controller is too old to say what its workers run").WithFix("update it")
	}
	workers := all
	for _, need := range []struct {
		what, fix string
		has       func(worker) bool
	}{
		{"has the labels " + s.Labels.String(), "correct --label", func(w worker) bool { return w.hasLabels(s.Labels) }},
		{"that fits has the processor " + string(s.Arch), "correct --arch", func(w worker) bool { return s.Arch == "" || archs[w.Arch] == s.Arch }},
		{"that fits runs macOS", "leave out --os", func(w worker) bool { return s.OS != api.Darwin || w.Runtime == tartRuntime }},
		{fmt.Sprintf("that fits has %d MiB of memory", s.MemoryMiB), "give a smaller --memory", func(w worker) bool {
			offered, known := w.Resources[memoryResource]
			return !known || offered >= s.MemoryMiB
		}},
	} {
		if workers = only(workers, need.has); len(workers) == 0 {
			return nil, errNoWorker(need.what, all, need.fix)
		}
	}
	// Macs come before their state, or an outage would send a macOS image to Linux workers.
	workers = preferring(workers, func(w worker) bool { return w.usualOS() == cmp.Or(s.OS, api.Darwin) })
	up := preferring(workers, isUp)
	isAlike := func(w worker) bool { return w.Arch == up[0].Arch && w.Runtime == up[0].Runtime }
	if len(only(up, isAlike)) < len(up) {
		return nil, api.Errorf(api.Usage, "the workers are of several kinds, and an image fits only one: %s", describeWorkers(up)).
			WithFix("choose with --arch or --label")
	}
	return only(workers, isAlike), nil
}

func only[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}

func preferring(workers []worker, isBetter func(worker) bool) []worker {
	if better := only(workers, isBetter); len(better) > 0 {
		return better
	}
	return workers
}

func errNoWorker(what string, all []worker, fix string) error {
	return api.Errorf(api.Usage, "no worker %s; the cluster has %s", what, describeWorkers(all)).WithFix("%s", fix)
}

func describeWorkers(workers []worker) string {
	var each []string
	for _, w := range workers {
		facts := []string{fmt.Sprintf("%s on %s", w.Runtime, cmp.Or(string(archs[w.Arch]), w.Arch))}
		if memory, known := w.Resources[memoryResource]; known {
			facts = append(facts, fmt.Sprintf("%d MiB", memory))
		}
		if len(w.Labels) > 0 {
			facts = append(facts, w.Labels.String())
		}
		each = append(each, fmt.Sprintf("%s (%s)", w.Name, strings.Join(facts, ", ")))
	}
	return listSome(each)
}

// listSome keeps a message about a large cluster short.
func listSome(all []string) string {
	const most = 6
	if len(all) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:most], ", "), len(all)-most)
	}
	return strings.Join(all, ", ")
}

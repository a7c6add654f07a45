package orchard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// resources are amounts that a worker offers, or a VM takes of them.
type resources map[string]int

const (
	slotResource   = "org.cirruslabs.tart-vms"
	memoryResource = "org.cirruslabs.memory-mib"
)

// runtime is the hypervisor of a worker.
type runtime string

const tartRuntime runtime = "tart"

type vmStatus string

const (
	statusRunning vmStatus = "running"
	statusFailed  vmStatus = "failed"
)

// vmSpec is what a VM is created with. It has no login, which every reader would see.
type vmSpec struct {
	Name      api.Name   `json:"name"`
	Image     string     `json:"image"`
	OS        api.OS     `json:"os"`
	Arch      string     `json:"arch"`
	Runtime   runtime    `json:"runtime"`
	Headless  bool       `json:"headless"`
	CPU       int        `json:"cpu,omitzero"`
	MemoryMiB int        `json:"memory,omitzero"`
	DiskGB    int        `json:"diskSize,omitzero"`
	Labels    api.Labels `json:"labels,omitzero"`
	Resources resources  `json:"resources"`
}

// vm is Orchard's resource. The zero vm is an absent one.
type vm struct {
	vmSpec
	UID       string    `json:"uid"`
	Status    vmStatus  `json:"status"`
	Message   string    `json:"status_message"`
	Power     api.State `json:"powerState"`
	Worker    string    `json:"worker"`
	Created   time.Time `json:"createdAt"`
	Scheduled time.Time `json:"scheduled_at"`
	Started   time.Time `json:"started_at"`
}

func (v vm) state() api.State {
	switch {
	case v.UID == "":
		return api.Absent
	case v.Status == statusFailed:
		return api.FailedState
	case v.Power == api.Stopped || v.Power == api.Suspended:
		return v.Power
	case v.Status == statusRunning:
		return api.Running
	}
	return api.Pending
}

func (v vm) isQueued() bool { return v.state() == api.Pending && v.Worker == "" }

// holdsResources is also true while the worker clones the VM.
func (v vm) holdsResources() bool {
	return v.Worker != "" && (v.state() == api.Pending || v.state() == api.Running)
}

func (v vm) id() backend.ID { return cmp.Or(v.marks().id, backend.ID(v.UID)) }

type worker struct {
	Name      string     `json:"name"`
	Arch      string     `json:"arch"`
	Runtime   runtime    `json:"runtime"`
	Labels    api.Labels `json:"labels"`
	Resources resources  `json:"resources"`
	Paused    bool       `json:"scheduling_paused"`
	LastSeen  time.Time  `json:"last_seen"`
}

const (
	// reportEvery is how often a worker renews LastSeen, by its own clock.
	reportEvery = 15 * time.Second
	silentAfter = 3 * reportEvery
)

// trouble says why the worker gets no VMs now, if it does not.
func (w worker) trouble(now time.Time) string {
	if silence := w.silence(now); silence != "" || !w.Paused {
		return silence
	}
	return fmt.Sprintf("the worker %s is paused", w.Name)
}

func (w worker) silence(now time.Time) string {
	if now.Sub(w.LastSeen) < silentAfter {
		return ""
	}
	return fmt.Sprintf("the worker %s has not reported since %s", w.Name, w.LastSeen.Local().Format(time.DateTime+" MST"))
}

func vmPath(name api.Name) string { return "vms/" + url.PathEscape(string(name)) }

// vm prefers the name in lower case, which is the one that tart-remote gives.
func (c *client) vm(ctx context.Context, name api.Name) (vm, error) {
	v, err := get[vm](ctx, c, vmPath(api.Name(name.Key())))
	if errors.Is(err, errNotFound) && string(name) != name.Key() {
		v, err = get[vm](ctx, c, vmPath(name))
	}
	switch {
	case errors.Is(err, errNotFound):
		return vm{}, nil
	case err == nil && v.UID == "":
		return v, api.Errorf(api.Failed, "%s does not answer as an Orchard controller does: a VM has no uid", &c.url).WithFix(addressFix)
	}
	return v, err
}

// vmOf is absent if another VM has taken the name.
func (c *client) vmOf(ctx context.Context, spec backend.Spec) (vm, error) {
	v, err := c.vm(ctx, spec.Name)
	if err != nil || v.id() != spec.ID {
		return vm{}, err
	}
	return v, nil
}

func (c *client) vms(ctx context.Context) ([]vm, error) { return get[[]vm](ctx, c, "vms") }

func (c *client) workers(ctx context.Context) ([]worker, error) {
	workers, err := get[[]worker](ctx, c, "workers")
	slices.SortFunc(workers, func(a, b worker) int { return cmp.Compare(a.Name, b.Name) })
	return workers, err
}

package tart

import (
	"context"
	"fmt"
	"runtime"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// macOSSlots is how many macOS guests Apple lets a host run.
const macOSSlots = 2

const (
	hostFull = "the host is full"
	queueFix = "queue with `tart-remote vm-up --wait 20m`, or stop a VM of yours with `tart-remote vm-down`"
)

// Pool implements backend.Limited. It has no name, so that every version of
// tart-remote on a shared Mac uses one queue.
func (h *Hypervisor) Pool(spec backend.Spec) *backend.Pool {
	if h.runsLinux(spec) {
		return nil
	}
	return &backend.Pool{
		Slots: macOSSlots, Running: h.runningMacOS,
		Full: hostFull, Limit: fmt.Sprintf("a Mac runs %d macOS guests at most", macOSSlots), Fix: queueFix,
	}
}

// Platform implements backend.CrossPlatform.
func (h *Hypervisor) Platform(_ context.Context, spec backend.Spec) (api.Platform, error) {
	if h.runsLinux(spec) {
		return api.Platform{OS: api.Linux, Arch: runtime.GOARCH}, nil
	}
	return api.Platform{}, nil
}

// runsLinux looks at the VM, or else at what it will be cloned from. Nothing is known
// of an image that has yet to be pulled.
func (h *Hypervisor) runsLinux(spec backend.Spec) bool {
	dir := h.imageDir(spec.Image)
	if h.exists(spec.Name) {
		dir = h.path(spec.Name)
	} else if spec.From != "" {
		dir = h.path(snapshotName(spec.From))
	}
	config, _ := readConfig(dir)
	return config.OS == api.Linux
}

func (h *Hypervisor) runningMacOS(ctx context.Context) (running []api.Name, err error) {
	infos, err := h.List(ctx)
	for _, info := range infos {
		if info.MacOS && info.State == api.Running {
			running = append(running, info.Name)
		}
	}
	return running, err
}

func (h *Hypervisor) slotsFinding(ctx context.Context) api.Finding {
	const check = "slots"
	running, err := h.runningMacOS(ctx)
	if err != nil {
		return api.FindingOf(check, api.Broken, api.Errorf(api.Failed, "cannot list Tart's VMs: %w", err).WithFix("make %s readable, or correct TART_HOME", h.home))
	}
	free := max(macOSSlots-len(running), 0)
	finding := api.Finding{Check: check, Health: api.Healthy, Detail: fmt.Sprintf("%d of %d for macOS guests are free", free, macOSSlots)}
	separator := "; running: "
	for _, name := range running {
		finding.Detail, separator = finding.Detail+separator+string(name), ", "
	}
	if free == 0 {
		finding.Health, finding.Fix = api.Doubtful, queueFix
	}
	return finding
}

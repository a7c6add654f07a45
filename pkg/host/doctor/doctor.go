// Package doctor checks a host, and says how to fix what is wrong. It changes
// nothing: it makes no folder, starts no supervisor and renews no time to live.
package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend/qemu"
	"tart-remote/pkg/backend/tart"
	"tart-remote/pkg/cache"
)

// Patient is a host, and what its caller means to run on it.
type Patient struct {
	Tart     *tart.Hypervisor
	QEMU     *qemu.Hypervisor
	StateDir string

	Backend api.Backend
	// Settings are complete, and their paths absolute.
	Settings api.Settings
	// Chosen says that the image is the caller's choice, and not the default.
	Chosen bool
}

// Examine checks the host for the hypervisor that the image needs. What the
// other one lacks is no fault.
func Examine(ctx context.Context, p Patient) []api.Finding {
	findings, isMac := system(ctx)
	switch {
	case p.Backend == api.QEMU:
		return slices.Concat(findings, p.forQEMU(ctx), []api.Finding{diskImage(p.Settings)})
	case isMac:
		return slices.Concat(findings, p.forTart(ctx), []api.Finding{optionalQEMU(p.QEMU.Findings(ctx))})
	case p.Chosen:
		return append(findings, api.Finding{
			Check: "image", Health: api.Broken, Detail: p.Settings.Image + " is no file, so it is an image for Tart, which needs a Mac",
			Fix: "name a Mac with --host, or give --image a disk file for QEMU",
		})
	default:
		return append(append(findings, p.forQEMU(ctx)...), api.Finding{
			Check: "image", Health: api.Healthy, Detail: "none is given; vm-up needs --image DISK or --iso FILE here, or --host for a Mac",
		})
	}
}

func (p Patient) forTart(ctx context.Context) []api.Finding {
	var download uint64
	if !p.Tart.HasImage(p.Settings.Image) {
		download = macOSImageSize
	}
	return slices.Concat(
		[]api.Finding{chip(ctx)},
		p.Tart.Findings(ctx, p.Settings.Image),
		[]api.Finding{p.slots(), disk(p.Tart.Home(), download), ideCache(ctx, p.Settings.CacheDir)},
	)
}

func (p Patient) forQEMU(ctx context.Context) []api.Finding {
	return append(p.QEMU.Findings(ctx), disk(p.StateDir, 0))
}

// optionalQEMU sums up QEMU's findings for a caller who does not need it.
func optionalQEMU(findings []api.Finding) api.Finding {
	detail := "ready for guests from a disk or ISO file"
	if i := slices.IndexFunc(findings, func(f api.Finding) bool { return f.Health == api.Broken }); i >= 0 {
		detail = "not ready, which matters only for guests from a disk or ISO file; doctor --image DISK says more"
	}
	return api.Finding{Check: "qemu", Health: api.Healthy, Detail: detail}
}

func diskImage(settings api.Settings) api.Finding {
	var paths []string
	for _, path := range []string{settings.Image, settings.ISO} {
		if path == "" {
			continue
		}
		if err := readable(path); err != nil {
			return api.Finding{Check: "image", Health: api.Broken, Detail: err.Error(), Fix: "give --image or --iso the path of a file on the host"}
		}
		paths = append(paths, path)
	}
	return api.Finding{Check: "image", Health: api.Healthy, Detail: strings.Join(paths, " and ") + " can be read"}
}

func readable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Read(make([]byte, 1)); err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	return nil
}

func (p Patient) slots() api.Finding {
	const check = "slots"
	vms, err := p.Tart.List()
	if err != nil {
		return api.FindingOf(check, api.Broken, api.Errorf(api.Failed, "cannot list Tart's VMs: %w", err).WithFix("make %s readable, or correct TART_HOME", p.Tart.Home()))
	}
	var holders []string
	for _, info := range vms {
		if info.MacOS && info.State == api.Running {
			holders = append(holders, string(info.Name))
		}
	}
	free := max(tart.MacOSSlots-len(holders), 0)
	finding := api.Finding{Check: check, Health: api.Healthy, Detail: fmt.Sprintf("%d of %d for macOS guests are free", free, tart.MacOSSlots)}
	if len(holders) > 0 {
		finding.Detail += "; running: " + strings.Join(holders, ", ")
	}
	if free == 0 {
		finding.Health, finding.Fix = api.Doubtful, "queue with `tart-remote vm-up --wait 20m`, or stop a VM of yours with `tart-remote vm-down`"
	}
	return finding
}

func ideCache(ctx context.Context, dir string) api.Finding {
	const check = "cache"
	status, err := cache.New(dir).Status(ctx)
	switch {
	case err != nil:
		return api.FindingOf(check, api.Broken, err)
	case len(status.IDEs) > 0:
		return api.Finding{Check: check, Health: api.Healthy, Detail: strings.Join(status.IDEs, ", ")}
	}
	if err := writable(dir); err != nil {
		return api.Finding{Check: check, Health: api.Broken, Detail: err.Error(), Fix: "set TART_CACHE_DIR to a folder that you can write to"}
	}
	return api.Finding{Check: check, Health: api.Healthy, Detail: dir + " holds no IDE; cache-setup or start-ide downloads one"}
}

// Package tart is the Tart back end. It changes VMs only through the tart
// command, and reads their state from Tart's own folder: before Tart 2.39,
// `tart list` can break another VM's boot, and fails while an ASIF VM runs.
package tart

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// Hypervisor is the Tart of this machine.
type Hypervisor struct {
	home  string
	pulls PullConfig
}

var _ interface {
	backend.Backend
	backend.Stopper
	backend.Recoverer
	backend.Resizer
	backend.Snapshotter
	backend.Limited
	backend.Puller
	backend.Unlocker
	backend.Relocatable
	backend.ExitExplainer
	backend.CrossPlatform
	backend.Doctor
} = (*Hypervisor)(nil)

// Name implements backend.Backend.
func (*Hypervisor) Name() api.Backend { return api.Tart }

// Accepts implements backend.Backend. Any name can be an image's, and there is a default.
func (*Hypervisor) Accepts(api.Settings) bool { return true }

// Complete implements backend.Backend.
func (h *Hypervisor) Complete(ctx context.Context, spec backend.Spec) (backend.Spec, error) {
	if spec.Image == "" && spec.From == "" && !h.exists(spec.Name) { // nobody knows what an adopted VM was cloned from
		spec.Image = defaultImage(hostMacOS(ctx))
	}
	spec, err := backend.WithDefaults(spec)
	if err == nil && spec.Suspendable {
		err = checkSuspendable(ctx)
	}
	return spec, cmp.Or(checkSettings(spec.Settings), err)
}

var imageForm = regexp.MustCompile(`^[^-\s]`)

func checkSettings(s api.Settings) error {
	for flag, given := range map[string]bool{
		"--arch": s.Arch != "", "--boot": s.Boot != "", "--firmware": s.Firmware != "", "--tpm": s.TPM,
		"--network isolated": s.Network == api.Isolated, "--no-ssh": s.NoSSH, "--driver console": s.Driver == api.DriverConsole,
	} {
		if given {
			return api.Errorf(api.Usage, "%s is for QEMU guests, and this is a Tart VM", flag).
				WithFix("leave it out, or give --image a disk file")
		}
	}
	if s.Image != "" && !imageForm.MatchString(s.Image) {
		return api.Errorf(api.Usage, "%q is not the name of an image", s.Image)
	}
	for _, share := range s.Shares {
		if name := strings.ToLower(share.Name); name == "http" || name == "https" || name == api.CacheShare {
			return api.Errorf(api.Usage, "a share cannot be named %q", share.Name).WithFix("name it yourself, as NAME:%s", share.Path)
		}
	}
	return nil
}

// Create implements backend.Backend.
func (h *Hypervisor) Create(ctx context.Context, spec backend.Spec) error {
	if source, _ := h.Inspect(ctx, api.Name(spec.Image)); source.State == api.Running || source.State == api.Suspended {
		return api.Errorf(api.Failed, "cannot clone the image %s: it is a %s VM, so its disk may be inconsistent", spec.Image, source.State).
			WithFix("stop it, or use `tart-remote snapshot save` and `vm-up --from`")
	}
	if err := h.checkImage(ctx, spec.Image); err != nil {
		return err
	}
	return h.build(ctx, spec, spec.Image, func(draft api.Name) error {
		// `tart clone` replaces a VM of the same name; `tart rename` refuses to.
		return h.tart(ctx, "rename", string(draft), string(spec.Name))
	})
}

// build makes a copy of source under a name of its own, and lets place move it.
func (h *Hypervisor) build(ctx context.Context, spec backend.Spec, source string, place func(draft api.Name) error) error {
	draft := draftName(spec.Name)
	defer h.discard(ctx, draft)
	if err := h.clone(ctx, source, draft); err != nil {
		return err
	}
	// Saved memory belongs to the hardware, MAC address included, that it ran on.
	if !h.hasSavedMemory(draft) {
		// A first clone keeps the image's MAC address, and with it a stale lease.
		if err := h.set(ctx, draft, spec.Settings, "--random-mac"); err != nil {
			return err
		}
	}
	if err := h.mark(draft, spec.ID); err != nil {
		return err
	}
	return place(draft)
}

func (h *Hypervisor) mark(draft api.Name, id backend.ID) error {
	return renameio.WriteFile(h.path(draft, idFile), []byte(id), 0o600, renameio.WithTempDir(h.path(draft)))
}

// Resize implements backend.Resizer.
func (h *Hypervisor) Resize(ctx context.Context, spec backend.Spec) error {
	return h.set(ctx, spec.Name, spec.Settings)
}

func (h *Hypervisor) set(ctx context.Context, name api.Name, s api.Settings, more ...string) error {
	args := append([]string{"set", string(name), "--cpu", strconv.Itoa(s.CPU), "--memory", strconv.Itoa(s.MemoryMiB),
		"--display", s.Display.String()}, more...)
	if s.DiskGiB > 0 {
		// Tart counts in gigabytes of 10^9 bytes.
		const gib, gb = 1 << 30, 1_000_000_000
		args = append(args, "--disk-size", fmt.Sprint((int64(s.DiskGiB)*gib+gb-1)/gb))
	}
	err := h.tart(ctx, args...)
	if err != nil && hasThatSize(err.Error()) { // Tart has saved the other settings by then
		return nil
	}
	return err
}

var shrinkRefusal = regexp.MustCompile(`size of (.+?B) should be larger than the current disk size of (.+?B)`)

// hasThatSize reports whether Tart refuses to shrink a disk to the size that it shows for it.
// An ASIF disk is a little larger than the size that it was given.
func hasThatSize(said string) bool {
	sizes := shrinkRefusal.FindStringSubmatch(said)
	return sizes != nil && sizes[1] == sizes[2]
}

// Delete implements backend.Backend.
func (h *Hypervisor) Delete(ctx context.Context, spec backend.Spec) error {
	return h.remove(ctx, spec.Name)
}

func (h *Hypervisor) remove(ctx context.Context, name api.Name) error {
	if !h.exists(name) { // Tart does not delete what has no configuration
		return os.RemoveAll(h.path(name))
	}
	err := h.tart(ctx, "delete", string(name))
	// Before 2.40 Tart says of a running VM that it does not exist.
	if h.exists(name) {
		return api.Errorf(api.Failed, "%s is still there after `tart delete` (%v)", name, err).WithFix("see `tart list`")
	}
	return nil
}

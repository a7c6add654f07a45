package backend

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// Mutability says when a setting of an existing VM can change.
type Mutability int

const (
	// AnyTime settings only concern the supervisor, so they change at any time.
	AnyTime Mutability = iota
	// WhileStopped settings change while the VM is stopped.
	WhileStopped
	// ByResizing settings do too, and changing one resizes the VM.
	ByResizing
	// Never settings are fixed when the VM is made.
	Never
)

// Change is a setting that was given and differs from the VM's.
type Change struct {
	Flag, From, To string
	Mutability     Mutability
}

// Overlay puts the given settings over a VM's own, and lists what that changes.
func Overlay(own, given api.Settings) (api.Settings, []Change) {
	var changes []Change
	override(&changes, "--ssh", Never, &own.SSH, given.SSH)
	if own.SSH != "" {
		// In another file the destination may be another machine, which must not get the password.
		override(&changes, "--ssh-config", Never, &own.SSHConfig, given.SSHConfig)
	}
	override(&changes, "--image", Never, &own.Image, given.Image)
	override(&changes, "--os", Never, &own.OS, given.OS)
	if len(given.Labels) > 0 && !maps.Equal(own.Labels, given.Labels) {
		changes = append(changes, Change{"--label", cmp.Or(own.Labels.String(), "none"), given.Labels.String(), Never})
		own.Labels = given.Labels
	}
	override(&changes, "--arch", Never, &own.Arch, given.Arch)
	override(&changes, "--boot", Never, &own.Boot, given.Boot)
	override(&changes, "--firmware", Never, &own.Firmware, given.Firmware)
	override(&changes, "--tpm", Never, &own.TPM, given.TPM)
	// The installer alone, which is all that TART_ISO can name, stands for the whole list.
	if given.ISO != "" && (given.ISO != own.ISO || len(given.ExtraISOs) > 0 && !slices.Equal(own.ExtraISOs, given.ExtraISOs)) {
		changes = append(changes, Change{"--iso", cmp.Or(strings.Join(own.ISOs(), " then "), "none"), strings.Join(given.ISOs(), " then "), Never})
		own.ISO, own.ExtraISOs = given.ISO, given.ExtraISOs
	}
	override(&changes, "--cpu", ByResizing, &own.CPU, given.CPU)
	override(&changes, "--memory", ByResizing, &own.MemoryMiB, given.MemoryMiB)
	override(&changes, "--display", ByResizing, &own.Display, given.Display)
	override(&changes, "--disk", ByResizing, &own.DiskGiB, given.DiskGiB)
	override(&changes, "--cache-dir", WhileStopped, &own.CacheDir, given.CacheDir)
	override(&changes, "--suspendable", WhileStopped, &own.Suspendable, given.Suspendable)
	override(&changes, "--network", WhileStopped, &own.Network, given.Network)
	override(&changes, "--no-ssh", WhileStopped, &own.NoSSH, given.NoSSH)
	override(&changes, "--x-display", AnyTime, &own.XDisplay, given.XDisplay)
	override(&changes, "--user", AnyTime, &own.User, given.User)
	override(&changes, "--dial", AnyTime, &own.Dial, given.Dial)
	override(&changes, "--driver", AnyTime, &own.Driver, given.Driver)
	if len(given.Shares) > 0 && !slices.Equal(own.Shares, given.Shares) {
		changes = append(changes, Change{"--dir", DescribeShares(own.Shares), DescribeShares(given.Shares), WhileStopped})
		own.Shares = given.Shares
	}
	return own, changes
}

func override[T comparable](changes *[]Change, flag string, when Mutability, own *T, given T) {
	var unset T
	if given == unset || given == *own {
		return
	}
	from := fmt.Sprint(*own)
	if *own == unset {
		from = "none"
	}
	*changes = append(*changes, Change{flag, from, fmt.Sprint(given), when})
	*own = given
}

// DescribeShares writes shares as --dir takes them.
func DescribeShares(shares []api.Share) string {
	var described []string
	for _, share := range shares {
		access := "rw"
		if share.ReadOnly {
			access = "ro"
		}
		described = append(described, share.Name+":"+share.Path+":"+access)
	}
	return cmp.Or(strings.Join(described, " "), "none")
}

// WithDefaults fills in what every VM of a hypervisor has, except for its image.
func WithDefaults(spec Spec) (_ Spec, err error) {
	if spec.XDisplay != "" {
		return spec, api.Errorf(api.Usage, "--x-display is for a machine that --ssh attaches").WithFix("leave it out")
	}
	if spec.OS != "" || len(spec.Labels) > 0 {
		return spec, api.Errorf(api.Usage, "--os and --label choose the workers of a cluster, and this host is none").
			WithFix("leave them out, and unset TART_OS and TART_LABEL")
	}
	defaults := api.Settings{
		CPU: api.DefaultCPU, MemoryMiB: api.DefaultMemoryMiB, User: api.DefaultUser,
		Display: api.Size{Width: api.DefaultWidth, Height: api.DefaultHeight}, Driver: api.DriverAuto,
	}
	defaults.CacheDir, err = api.LocalPath(api.DefaultCacheDir)
	spec.Settings, _ = Overlay(defaults, spec.Settings)
	spec.Password = cmp.Or(spec.Password, api.DefaultPassword)
	return spec, err
}

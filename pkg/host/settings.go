package host

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// rigidity says when a setting of an existing VM can change.
type rigidity int

const (
	// login settings only concern the supervisor, so they change at any time.
	login rigidity = iota
	// atBoot settings change while the VM is stopped.
	atBoot
	// hardware settings do too, and changing one resizes the VM.
	hardware
	// forever settings are fixed when the VM is made.
	forever
)

// change is a setting that was given and differs from the VM's.
type change struct {
	flag, from, to string
	rigidity       rigidity
}

// overlay lays the given settings over a VM's own, and lists what that changes.
func overlay(own, given api.Settings) (api.Settings, []change) {
	var changes []change
	lay(&changes, "--image", forever, &own.Image, given.Image)
	lay(&changes, "--arch", forever, &own.Arch, given.Arch)
	lay(&changes, "--boot", forever, &own.Boot, given.Boot)
	lay(&changes, "--firmware", forever, &own.Firmware, given.Firmware)
	lay(&changes, "--tpm", forever, &own.TPM, given.TPM)
	lay(&changes, "--iso", forever, &own.ISO, given.ISO)
	lay(&changes, "--cpu", hardware, &own.CPU, given.CPU)
	lay(&changes, "--memory", hardware, &own.MemoryMiB, given.MemoryMiB)
	lay(&changes, "--display", hardware, &own.Display, given.Display)
	lay(&changes, "--disk", hardware, &own.DiskGiB, given.DiskGiB)
	lay(&changes, "--cache-dir", atBoot, &own.CacheDir, given.CacheDir)
	lay(&changes, "--suspendable", atBoot, &own.Suspendable, given.Suspendable)
	lay(&changes, "--network", atBoot, &own.Network, given.Network)
	lay(&changes, "--no-ssh", atBoot, &own.NoSSH, given.NoSSH)
	lay(&changes, "--user", login, &own.User, given.User)
	lay(&changes, "--dial", login, &own.Dial, given.Dial)
	lay(&changes, "--driver", login, &own.Driver, given.Driver)
	if len(given.Shares) > 0 && !slices.Equal(own.Shares, given.Shares) {
		changes = append(changes, change{"--dir", describeShares(own.Shares), describeShares(given.Shares), atBoot})
		own.Shares = given.Shares
	}
	return own, changes
}

func lay[T comparable](changes *[]change, flag string, r rigidity, own *T, given T) {
	var unset T
	if given == unset || given == *own {
		return
	}
	from := fmt.Sprint(*own)
	if *own == unset {
		from = "none"
	}
	*changes = append(*changes, change{flag, from, fmt.Sprint(given), r})
	*own = given
}

func describeShares(shares []api.Share) string {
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

// refuseChanges refuses what cannot change in a VM or snapshot in that state.
func refuseChanges(name api.Name, state api.State, changes []change) error {
	for _, c := range changes {
		differs := api.Errorf(api.Usage, "%s has %s %s, and %s was asked for", name, c.flag, c.from, c.to)
		switch {
		case c.rigidity == forever:
			return differs.WithFix("leave the setting out, or make a new VM under another name")
		case c.rigidity != login && state == api.Running:
			return differs.WithFix("leave the setting out, or run `tart-remote vm-down` first")
		case c.rigidity != login && state == api.Suspended:
			return differs.WithFix("leave the setting out: saved memory fits only the machine that it ran on")
		}
	}
	return nil
}

func anyOf(changes []change, r rigidity) bool {
	return slices.ContainsFunc(changes, func(c change) bool { return c.rigidity == r })
}

func withDefaults(given api.Settings) (api.Settings, error) {
	defaults := api.Settings{
		CPU: api.DefaultCPU, MemoryMiB: api.DefaultMemoryMiB, User: api.DefaultUser, CacheDir: api.DefaultCacheDir,
		Display: api.Size{Width: api.DefaultWidth, Height: api.DefaultHeight}, Driver: api.DriverAuto,
	}
	if given.ISO == "" {
		defaults.Image = api.DefaultImage
	}
	settings, _ := overlay(defaults, given)
	return absolutePaths(settings)
}

// looksLikeFile keeps a mistyped path from being pulled as a Tart image.
var looksLikeFile = regexp.MustCompile(`(?i)^(/|\.\.?/|~/)|\.(qcow2|img|raw|iso)$`)

// backendOf picks by the image: a disk or ISO file means QEMU.
func backendOf(s api.Settings) api.Backend {
	if s.ISO != "" || filepath.IsAbs(s.Image) {
		return api.QEMU
	}
	return api.Tart
}

// absolutePaths puts settings in the one form in which they are compared and kept.
func absolutePaths(s api.Settings) (_ api.Settings, err error) {
	if s.ISO == "" && strings.EqualFold(filepath.Ext(s.Image), ".iso") {
		s.Image, s.ISO = "", s.Image
	}
	paths := []*string{&s.ISO, &s.Firmware, &s.CacheDir}
	if info, err := os.Stat(s.Image); looksLikeFile.MatchString(s.Image) || err == nil && info.Mode().IsRegular() {
		paths = append(paths, &s.Image)
	}
	s.Shares = slices.Clone(s.Shares)
	for i := range s.Shares {
		paths = append(paths, &s.Shares[i].Path)
	}
	for _, path := range paths {
		if *path != "" && err == nil {
			*path, err = api.LocalPath(*path)
		}
	}
	return s, cmp.Or(err, nameShares(s.Shares))
}

// nameShares names each share after its folder unless it has a name, since Tart
// takes several shares only if all have one, and sorts them by it.
func nameShares(shares []api.Share) error {
	for i, share := range shares {
		shares[i].Name = cmp.Or(share.Name, strings.NewReplacer(":", "-", "/", "root").Replace(filepath.Base(share.Path)))
	}
	key := func(share api.Share) string { return strings.ToLower(share.Name) }
	slices.SortFunc(shares, func(a, b api.Share) int { return cmp.Compare(key(a), key(b)) })
	for i := 1; i < len(shares); i++ {
		if key(shares[i]) == key(shares[i-1]) {
			return api.Errorf(api.Usage, "two shares are named %q", shares[i].Name).WithFix("name each, as --dir NAME:PATH")
		}
	}
	return nil
}

func anyWritable(shares []api.Share) bool {
	return slices.ContainsFunc(shares, func(share api.Share) bool { return !share.ReadOnly })
}

func checkShares(shares []api.Share) error {
	for _, share := range shares {
		info, err := os.Stat(share.Path)
		if err == nil && !info.IsDir() {
			err = fmt.Errorf("%s is not a folder", share.Path)
		}
		if err != nil {
			return api.Errorf(api.Failed, "cannot share %s: %w", share.Name, err).
				WithFix("make that folder on the host, or correct --dir or TART_DIR")
		}
	}
	return nil
}

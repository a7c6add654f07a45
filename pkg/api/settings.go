package api

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Settings is what a VM is made with. In a request a zero field means "not
// given": the VM's own value, or else the default, applies. Paths are the
// host's, and may start with ~/.
type Settings struct {
	// Image is a Tart image, or the path of a disk for QEMU.
	Image     string     `json:"image,omitzero"`
	CPU       int        `json:"cpu,omitzero"`
	MemoryMiB int        `json:"memory_mib,omitzero"`
	Display   Size       `json:"display,omitzero"`
	User      string     `json:"user,omitzero"`
	Shares    []Share    `json:"shares,omitzero"`
	CacheDir  string     `json:"cache_dir,omitzero"`
	DiskGiB   int        `json:"disk_gib,omitzero"`
	Dial      Dial       `json:"dial,omitzero"`
	Driver    DriverName `json:"driver,omitzero"`

	// SSH is the destination of a machine to attach, as ssh takes it.
	SSH       string `json:"ssh,omitzero"`
	SSHConfig string `json:"ssh_config,omitzero"`
	// XDisplay picks one of an attached Linux user's displays, such as ":1".
	XDisplay string `json:"x_display,omitzero"`

	// Tart only.
	Suspendable bool `json:"suspendable,omitzero"`

	// A cluster only.
	OS     OS     `json:"os,omitzero"`
	Labels Labels `json:"labels,omitzero"`

	// QEMU only, except that Arch also chooses a cluster's workers.
	ISO string `json:"iso,omitzero"`
	// ExtraISOs follow ISO, each in a drive of its own.
	ExtraISOs []string `json:"extra_isos,omitzero"`
	Arch      Arch     `json:"arch,omitzero"`
	Boot      Boot     `json:"boot,omitzero"`
	Firmware  string   `json:"firmware,omitzero"`
	TPM       bool     `json:"tpm,omitzero"`
	Network   Network  `json:"network,omitzero"`
	NoSSH     bool     `json:"no_ssh,omitzero"`
}

// ISOs lists a guest's discs, the installer first.
func (s Settings) ISOs() []string {
	if s.ISO == "" {
		return nil
	}
	return append([]string{s.ISO}, s.ExtraISOs...)
}

// The defaults of Settings, and of the VM's name and password.
const (
	DefaultVM        Name   = "tart-skills-vm"
	DefaultImage            = "ghcr.io/cirruslabs/macos-tahoe-base:latest"
	DefaultCPU              = 4
	DefaultMemoryMiB        = 8192
	DefaultWidth            = 1600
	DefaultHeight           = 900
	DefaultUser             = "admin"
	DefaultPassword  Secret = "admin"
	DefaultCacheDir         = "~/tart-skills-cache"
	DefaultStateDir         = "~/.tart-remote"
)

// Share is a folder of the host that the guest sees.
type Share struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	ReadOnly bool   `json:"read_only"`
	// Tag is Tart's mount tag. With one, the guest mounts the share itself.
	Tag string `json:"tag,omitzero"`
}

// Labels choose the workers of a cluster that have them all.
type Labels map[string]string

// String writes labels as --label takes them.
func (l Labels) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, key+"="+l[key])
	}
	return strings.Join(pairs, ",")
}

// Backend names what provides a VM.
type Backend string

// The back ends that records of format 1 can name. The others name themselves.
const (
	Tart Backend = "tart"
	QEMU Backend = "qemu"
)

// Dial is how the host reaches a guest's SSH port.
type Dial string

// The ways to dial. With none given, the first that works is used.
const (
	DialNC     Dial = "nc"
	DialSSH    Dial = "ssh"
	DialDirect Dial = "direct"
)

// DriverName names a desktop driver.
type DriverName string

// The desktop drivers, and DriverAuto for the best that works.
const (
	DriverAuto    DriverName = "auto"
	DriverHelper  DriverName = "helper"
	DriverStock   DriverName = "stock"
	DriverConsole DriverName = "console"
)

// Arch is a guest's processor.
type Arch string

// The processors.
const (
	X8664   Arch = "x86_64"
	AArch64 Arch = "aarch64"
)

// Boot is a QEMU guest's kind of firmware.
type Boot string

// The kinds of firmware.
const (
	UEFI Boot = "uefi"
	BIOS Boot = "bios"
)

// Network is what a QEMU guest can reach.
type Network string

// The networks.
const (
	Isolated Network = "isolated"
	NAT      Network = "nat"
)

// Platform is an operating system and a processor, in Go's words.
type Platform struct {
	OS   OS
	Arch string
}

func (p Platform) String() string { return string(p.OS) + "/" + p.Arch }

// OS is an operating system, in Go's words.
type OS string

// The systems that hosts, and guests with SSH, run.
const (
	Darwin OS = "darwin"
	Linux  OS = "linux"
)

// ParsePlatform reads what `uname -sm` prints.
func ParsePlatform(uname string) (Platform, error) {
	system, machine, _ := strings.Cut(strings.ToLower(strings.TrimSpace(uname)), " ")
	if machine == "" {
		return Platform{}, Errorf(Failed, "cannot tell the platform from `uname -sm`, which printed %q", uname)
	}
	goArch := map[string]string{"x86_64": "amd64", "aarch64": "arm64"}[machine]
	return Platform{OS: OS(system), Arch: cmp.Or(goArch, machine)}, nil
}

package qemu

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"tart-remote/pkg/api"
)

const (
	cdDevice = "cd"
	// tpmDescriptor is the first of a command's ExtraFiles.
	tpmDescriptor = "3"
)

// hardware is what a guest is built of. Saved memory fits only the same.
type hardware struct {
	Arch      api.Arch `json:"arch"`
	CPU       int      `json:"cpu"`
	MemoryMiB int      `json:"memory_mib"`
	Display   api.Size `json:"display"`
	Boot      api.Boot `json:"boot"`
	TPM       bool     `json:"tpm"`
	// Installer guests have a CD drive, and devices that Windows has drivers for.
	Installer bool `json:"installer"`
	Shares    int  `json:"shares"`
}

func hardwareOf(s api.Settings) hardware {
	return hardware{s.Arch, s.CPU, s.MemoryMiB, s.Display, s.Boot, s.TPM, s.ISO != "", len(s.Shares)}
}

func (h hardware) String() string {
	return fmt.Sprintf("%s, %s, %d CPUs, %d MiB, display %s, TPM %t, CD drive %t, %d shares",
		h.Arch, h.Boot, h.CPU, h.MemoryMiB, h.Display, h.TPM, h.Installer, h.Shares)
}

// arguments is QEMU's command line. The VM starts paused. board is a versioned
// machine type, or empty for the newest.
func (m machine) arguments(s api.Settings, rec record, board string) []string {
	devices := pcDevices(s, rec, board)
	if s.Arch == api.AArch64 {
		devices = armDevices(s, rec, board)
	}
	return slices.Concat(
		[]string{
			"-name", "guest=" + string(m.name), "-nodefaults", "-no-user-config", "-display", "none", "-S",
			"-smp", strconv.Itoa(s.CPU), "-m", strconv.Itoa(s.MemoryMiB),
			"-pidfile", m.pidFile(),
			"-boot", "menu=on,splash-time=0", // or UEFI counts down
			"-netdev", network(s),
			"-drive", "if=none,id=disk,format=qcow2,discard=unmap,file=" + escape(m.state(rec, diskName)),
		},
		accelerators(), monitor("control", m.controlSocket()), monitor("console", m.consoleSocket()),
		m.firmwareArguments(s, rec), cdDrive(s, rec), devices, shares(s.Shares),
	)
}

// accelerators lets QEMU take the first that works. It cannot see through the
// KVM of some clouds (PVM), which has no help from the processor: that opens
// like any other, and then halts in the guest's firmware.
func accelerators() []string {
	if lacksVirtualisation(cpuinfo()) {
		return []string{"-accel", "hvf", "-accel", "tcg"}
	}
	return []string{"-accel", "hvf", "-accel", "kvm", "-accel", "tcg"}
}

// cpuinfo is empty on macOS.
func cpuinfo() string {
	text, _ := os.ReadFile("/proc/cpuinfo")
	return string(text)
}

// lacksVirtualisation reports whether cpuinfo, as Linux on x86 writes it, has
// neither Intel's extensions nor AMD's.
func lacksVirtualisation(cpuinfo string) bool {
	words := strings.Fields(cpuinfo)
	return slices.Contains(words, "flags") && !slices.Contains(words, "vmx") && !slices.Contains(words, "svm")
}

// pcDevices all have drivers in a stock Windows installer. The keyboard is the
// board's own PS/2 one.
func pcDevices(s api.Settings, rec record, board string) []string {
	videoMiB := 16
	for videoMiB<<20 < s.Display.Width*s.Display.Height*4 {
		videoMiB *= 2
	}
	processor := "max"
	if hostArch() != api.X8664 || lacksVirtualisation(cpuinfo()) {
		processor += ",la57=off,erms=off" // a fifth level of pages and bytewise copies are slow to emulate
	}
	args := []string{
		// VMware's port would add a second absolute pointer.
		"-machine", cmp.Or(board, "q35") + ",vmport=off", "-cpu", processor,
		"-global", "ICH9-LPC.disable_s3=1", // nothing would wake a guest that slept
		"-device", fmt.Sprintf("VGA,xres=%d,yres=%d,vgamem_mb=%d", s.Display.Width, s.Display.Height, videoMiB),
		"-device", "qemu-xhci", "-device", "usb-tablet",
		"-device", "e1000e,netdev=net,romfile=,mac=" + rec.MAC,
		"-device", "ide-hd,bus=ide.0,drive=disk,bootindex=0",
	}
	if s.ISO != "" {
		args = append(args, "-device", "ide-cd,bus=ide.1,drive=iso,bootindex=1,id="+cdDevice)
	}
	return append(args, tpm(s, "tpm-tis")...)
}

func armDevices(s api.Settings, rec record, board string) []string {
	processor := "max"
	if hostArch() != api.AArch64 {
		processor += ",pauth-impdef=on" // the architected algorithm is slow to emulate
	}
	args := []string{
		"-machine", cmp.Or(board, "virt") + ",gic-version=max", "-cpu", processor,
		"-device", "qemu-xhci", "-device", "usb-tablet", "-device", "usb-kbd",
		"-device", "virtio-net-pci,netdev=net,romfile=,mac=" + rec.MAC,
	}
	if s.ISO != "" {
		// Windows has no virtio drivers, and this firmware has no SATA. The price
		// is that QEMU cannot save the memory of a guest with an NVMe disk.
		args = append(args, "-device", "ramfb",
			"-device", "nvme,drive=disk,serial=disk,bootindex=0",
			"-device", "usb-bot,id=cdbus", "-device", "scsi-cd,bus=cdbus.0,drive=iso,bootindex=1,id="+cdDevice)
	} else {
		args = append(args, "-device", fmt.Sprintf("virtio-gpu-pci,xres=%d,yres=%d", s.Display.Width, s.Display.Height),
			"-device", "virtio-blk-pci,drive=disk,bootindex=0")
	}
	return append(args, tpm(s, "tpm-tis-device")...)
}

func (m machine) firmwareArguments(s api.Settings, rec record) (args []string) {
	if s.Boot == api.BIOS {
		if s.Firmware != "" {
			return []string{"-bios", s.Firmware}
		}
		return nil
	}
	if code := m.state(rec, firmwareName); exists(code) {
		args = []string{"-drive", "if=pflash,format=qcow2,readonly=on,file=" + escape(code)}
	}
	// savevm puts memory into the first writable drive, so this follows the disk.
	return append(args, "-drive", "if=pflash,format=qcow2,file="+escape(m.state(rec, variablesName)))
}

func cdDrive(s api.Settings, rec record) []string {
	if s.ISO == "" {
		return nil
	}
	drive := "if=none,id=iso,media=cdrom,readonly=on"
	if rec.ISO != "" {
		drive += ",format=raw,file=" + escape(rec.ISO)
	}
	return []string{"-drive", drive}
}

func network(s api.Settings) string {
	options := "user,id=net"
	if s.Network != api.NAT {
		options += ",restrict=on"
	}
	if !s.NoSSH {
		// With no address QEMU binds every interface. The system picks the port.
		options += ",hostfwd=tcp:127.0.0.1:0-:22"
	}
	return options
}

func tpm(s api.Settings, device string) []string {
	if !s.TPM {
		return nil
	}
	return []string{
		"-chardev", "socket,id=swtpm,fd=" + tpmDescriptor,
		"-tpmdev", "emulator,id=tpm,chardev=swtpm", "-device", device + ",tpmdev=tpm",
	}
}

func shares(shared []api.Share) (args []string) {
	for i, share := range shared {
		// Mapped, a guest's owners, set-uid bits and device nodes are only
		// extended attributes on the host.
		access := "security_model=mapped-xattr,fmode=0644,dmode=0755"
		if share.ReadOnly {
			access = "security_model=none,readonly=on"
		}
		args = append(args,
			"-fsdev", fmt.Sprintf("local,id=share%d,multidevs=remap,%s,path=%s", i, access, escape(share.Path)),
			"-device", fmt.Sprintf("virtio-9p-pci,fsdev=share%d,mount_tag=%s", i, escape(mountTag(share))))
	}
	return args
}

func monitor(id, socket string) []string {
	return []string{"-chardev", "socket,server=on,wait=off,id=" + id + ",path=" + escape(socket), "-mon", "mode=control,chardev=" + id}
}

// escape keeps a comma in an option's value from ending it.
func escape(value string) string { return strings.ReplaceAll(value, ",", ",,") }

package qemu

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"tart-remote/pkg/api"
)

// firmware is a build of EDK II and the blank variable store that fits it.
type firmware struct {
	code string
	// variables is empty where the code's file holds them, and on ARM where the
	// store starts as zeroes.
	variables string
}

// knownFirmware lists where distributions put it, under a share folder.
func knownFirmware(arch api.Arch) ([]firmware, packages) {
	if arch == api.AArch64 {
		return []firmware{
			{"AAVMF/AAVMF_CODE.fd", "AAVMF/AAVMF_VARS.fd"},                                // Debian
			{"edk2/aarch64/QEMU_EFI-pflash.raw", "edk2/aarch64/vars-template-pflash.raw"}, // Fedora
			{"edk2/aarch64/QEMU_CODE.fd", "edk2/aarch64/QEMU_VARS.fd"},                    // Arch
			{"qemu/edk2-aarch64-code.fd", "qemu/edk2-arm-vars.fd"},                        // QEMU's own: Homebrew
		}, packages{"qemu-efi-aarch64", "edk2-aarch64", "edk2-aarch64", "qemu"}
	}
	return []firmware{
		{"OVMF/OVMF_CODE_4M.fd", "OVMF/OVMF_VARS_4M.fd"},         // Debian
		{"edk2/ovmf/OVMF_CODE.fd", "edk2/ovmf/OVMF_VARS.fd"},     // Fedora
		{"edk2/x64/OVMF_CODE.4m.fd", "edk2/x64/OVMF_VARS.4m.fd"}, // Arch
		{"qemu/edk2-x86_64-code.fd", "qemu/edk2-i386-vars.fd"},   // QEMU's own: Homebrew
	}, packages{"ovmf", "edk2-ovmf", "edk2-ovmf", "qemu"}
}

// findFirmware completes the given file, or else searches beside QEMU and in
// /usr/share.
func findFirmware(arch api.Arch, given string) (firmware, error) {
	if given != "" {
		return givenFirmware(arch, given)
	}
	shares := []string{"/usr/share"}
	if program, err := emulator(arch).find(); err == nil {
		shares = []string{filepath.Join(program, "../../share"), "/usr/share"}
	}
	known, packages := knownFirmware(arch)
	for _, share := range shares {
		for _, f := range known {
			if f = (firmware{filepath.Join(share, f.code), filepath.Join(share, f.variables)}); exists(f.code) && exists(f.variables) {
				return f, nil
			}
		}
	}
	return firmware{}, api.Errorf(api.Failed, "no UEFI firmware for %s is installed", arch).
		WithFix("%s, or give its file with --firmware", packages.fix())
}

func givenFirmware(arch api.Arch, code string) (firmware, error) {
	content, err := os.ReadFile(code)
	if err != nil {
		return firmware{}, api.Errorf(api.Failed, "cannot read the firmware: %w", err)
	}
	// A volume's header has its kind at byte 16, and this starts a variable store's.
	if len(content) > 16 && bytes.HasPrefix(content[16:], []byte{0x8d, 0x2b, 0xf1, 0xff}) {
		return firmware{code: code}, nil
	}
	dir, name := filepath.Split(code)
	twin := strings.NewReplacer("CODE", "VARS", "code", "vars").Replace(name)
	candidates := []string{twin, strings.Replace(twin, ".secboot", "", 1)}
	known, _ := knownFirmware(arch)
	for _, f := range known {
		if filepath.Base(f.code) == name {
			candidates = append(candidates, filepath.Base(f.variables))
		}
	}
	for _, candidate := range candidates {
		if strings.Contains(strings.ToLower(candidate), "vars") && exists(dir+candidate) {
			return firmware{code, dir + candidate}, nil
		}
	}
	if arch == api.AArch64 {
		return firmware{code: code}, nil
	}
	return firmware{}, api.Errorf(api.Usage, "the firmware %s has no variable store in it or beside it", code).
		WithFix("give a file such as OVMF_CODE.fd that has its OVMF_VARS.fd beside it, or a whole OVMF.fd")
}

// install copies the firmware into a state folder, where a later upgrade of its
// package cannot part the code from its variables.
func (f firmware) install(ctx context.Context, arch api.Arch, state string) error {
	flashes := map[string]string{firmwareName: f.code, variablesName: f.variables}
	if arch == api.X8664 && f.variables == "" {
		flashes = map[string]string{variablesName: f.code}
	}
	for name, source := range flashes {
		flash := filepath.Join(state, name)
		steps := [][]string{{"convert", "-f", "raw", "-O", "qcow2", source, flash}}
		if source == "" {
			steps = [][]string{{"create", "-f", "qcow2", flash, "0"}}
		}
		if arch == api.AArch64 { // that board's flash chips have one size
			steps = append(steps, []string{"resize", "-f", "qcow2", flash, "64M"})
		}
		for _, args := range steps {
			if _, err := imageTool().run(ctx, args...); err != nil {
				return err
			}
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

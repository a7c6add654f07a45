package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
)

func withDefault(flag *cli.StringFlag, text string) cli.Flag {
	flag.DefaultText = text
	return flag
}

func without(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(flag cli.Flag) bool { return slices.Contains(names, flag.Names()[0]) })
}

func cacheDirFlag() cli.Flag {
	return withDefault(textFlag("cache-dir", "the host's `FOLDER` of cached IDEs", "TART_CACHE_DIR"), api.DefaultCacheDir)
}

func keychainFlag() cli.Flag {
	return switchFlag("keychain-stdin", "read the Mac's keychain password from the first line of stdin, not from TART_KEYCHAIN_PW")
}

// settingsFlags are the flags of api.Settings.
func settingsFlags() []cli.Flag {
	return []cli.Flag{
		withDefault(textFlag("image", "a Tart `IMAGE`, or a qcow2 or raw disk file for QEMU", "TART_IMAGE"), api.DefaultImage+", or before macOS 15 the host's own release"),
		textFlag("ssh", "make no VM: attach the running machine at this ssh `DESTINATION`", "TART_SSH"),
		textFlag("x-display", "with --ssh: the X `DISPLAY` to drive, if the user has several", "TART_X_DISPLAY"),
		withDefault(textFlag("cpu", "the `NUMBER` of processors", "TART_CPU"), strconv.Itoa(api.DefaultCPU)),
		withDefault(textFlag("memory", "the memory's `SIZE`, as 8G or in MiB", "TART_MEMORY"), strconv.Itoa(api.DefaultMemoryMiB)),
		withDefault(textFlag("display", "the screen's `SIZE` in points", "TART_DISPLAY"), api.Size{Width: api.DefaultWidth, Height: api.DefaultHeight}.String()),
		textFlag("disk", "the disk's `SIZE`, as 80G or in GiB", "TART_DISK"),
		&cli.StringSliceFlag{Name: "dir", KeepSpace: true, Usage: "share a host folder as `[NAME:]PATH[:rw]`, read-only without :rw; may be repeated"},
		textFlag("tart-dir", "share a host folder in Tart's form, `[NAME:]PATH[:ro]`, writable without :ro", "TART_DIR"),
		cacheDirFlag(),
		textFlag("driver", "use only this desktop `DRIVER`: helper, stock or console; auto picks the best", "TART_DRIVER"),
		&cli.StringSliceFlag{Name: "label", EnvVars: []string{"TART_LABEL"}, Usage: "Orchard: use only workers with this `KEY=VALUE`; repeat it, or separate labels with commas"},
		withDefault(textFlag("os", "Orchard: the image's `SYSTEM`, macos or linux", "TART_OS"), "macos if the cluster has Macs"),
		textFlag("dial", "Tart: reach the guest only by this `ROUTE`: nc, ssh or direct", "TART_DIAL"),
		switchFlag("suspendable", "Tart: boot so that a snapshot can hold the memory", "TART_SUSPENDABLE"),
		&cli.StringSliceFlag{Name: "iso", EnvVars: []string{"TART_ISO"}, Usage: "QEMU: boot this installer `FILE`; repeat it to add discs, such as drivers"},
		withDefault(textFlag("arch", "QEMU and Orchard: the `PROCESSOR`, x86_64 or aarch64", "TART_ARCH"), "the host's or the workers'"),
		textFlag("boot", "QEMU: the `KIND` of firmware, uefi or bios", "TART_BOOT"),
		textFlag("firmware", "QEMU: the firmware `FILE`, if it is not in a usual place", "TART_FIRMWARE"),
		switchFlag("tpm", "QEMU: add a TPM 2.0, and firmware that can do Secure Boot", "TART_TPM"),
		withDefault(textFlag("network", "QEMU: the `NETWORK`, isolated or nat", "TART_NETWORK"), string(api.Isolated)),
		switchFlag("no-ssh", "QEMU: the guest has no SSH server, so use the console alone", "TART_NO_SSH"),
	}
}

func readSettings(c *cli.Context) (api.Settings, error) {
	s := api.Settings{
		Image: setting(c, "image"), User: setting(c, "user"), CacheDir: setting(c, "cache-dir"),
		SSH: setting(c, "ssh"), Firmware: setting(c, "firmware"),
		Suspendable: c.Bool("suspendable"), TPM: c.Bool("tpm"), NoSSH: c.Bool("no-ssh"),
	}
	if isos := slices.DeleteFunc(c.StringSlice("iso"), func(iso string) bool { return iso == "" }); len(isos) > 0 {
		s.ISO = isos[0]
		s.ExtraISOs = append(s.ExtraISOs, isos[1:]...)
	}
	if setting(c, "host") == "" {
		s.SSHConfig = setting(c, "ssh-config")
	}
	var tartShare api.Share
	err := cmp.Or(
		parseFlag(c, "cpu", &s.CPU, between(1, 256)),
		parseFlag(c, "memory", &s.MemoryMiB, parseMemory),
		parseFlag(c, "display", &s.Display, parseDisplay),
		parseFlag(c, "x-display", &s.XDisplay, parseXDisplay),
		parseFlag(c, "disk", &s.DiskGiB, parseDisk),
		parseFlag(c, "tart-dir", &tartShare, func(text string) (api.Share, error) { return parseShare(text, false) }),
		parseFlag(c, "driver", &s.Driver, parseDriver),
		parseFlag(c, "dial", &s.Dial, oneOf(api.DialNC, api.DialSSH, api.DialDirect)),
		parseFlag(c, "arch", &s.Arch, parseArch),
		parseFlag(c, "os", &s.OS, parseOS),
		readLabels(c, &s.Labels),
		parseFlag(c, "boot", &s.Boot, oneOf(api.UEFI, api.BIOS)),
		parseFlag(c, "network", &s.Network, oneOf(api.Isolated, api.NAT)),
	)
	if tartShare.Path != "" {
		s.Shares = append(s.Shares, tartShare)
	}
	for _, text := range c.StringSlice("dir") {
		share, shareErr := parseShare(text, true)
		s.Shares, err = append(s.Shares, share), cmp.Or(err, shareErr)
	}
	return s, err
}

func parseMemory(text string) (int, error) {
	const leastBareMiB = 64 // a smaller number was meant as GiB
	if n, err := strconv.Atoi(text); err == nil && n > 0 && n < leastBareMiB {
		return 0, api.Errorf(api.Usage, "a bare number is in MiB: write %dG, or %[1]dM if you mean so little", n)
	}
	return parseBytes(text, mebibytes, 16<<20)
}

func parseDisk(text string) (int, error) { return parseBytes(text, gibibytes, 64<<10) }

func parseDriver(text string) (api.DriverName, error) {
	return oneOf(api.DriverAuto, api.DriverHelper, api.DriverStock, api.DriverConsole)(text)
}

func parseArch(text string) (api.Arch, error) {
	alias := map[string]api.Arch{"amd64": api.X8664, "arm64": api.AArch64}[strings.ToLower(text)]
	return oneOf(api.X8664, api.AArch64)(cmp.Or(string(alias), text))
}

func parseOS(text string) (api.OS, error) {
	const macOS api.OS = "macos"
	system, err := oneOf(macOS, api.Linux)(text)
	if system == macOS || strings.EqualFold(text, string(api.Darwin)) {
		return api.Darwin, nil
	}
	return system, err
}

func readLabels(c *cli.Context, labels *api.Labels) error {
	for label := range strings.SplitSeq(strings.Join(c.StringSlice("label"), ","), ",") {
		key, value, _ := strings.Cut(label, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch earlier, repeated := (*labels)[key]; {
		case strings.TrimSpace(label) == "":
			continue
		case key == "" || value == "":
			return api.Errorf(api.Usage, "%s: %q is not KEY=VALUE", flagLabel(c, "label"), label)
		case repeated && earlier != value:
			return api.Errorf(api.Usage, "%s: no worker can have both %s=%s and %[2]s=%[4]s", flagLabel(c, "label"), key, earlier, value)
		case *labels == nil:
			*labels = api.Labels{}
		}
		(*labels)[key] = value
	}
	return nil
}

// parseXDisplay also takes "1" and ":1.0".
func parseXDisplay(text string) (string, error) {
	number, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(text, ":"), ".0"), 10, 16)
	if err != nil {
		return "", api.Errorf(api.Usage, "%q is not a local X display, such as :1", text)
	}
	return fmt.Sprintf(":%d", number), nil
}

func parseDisplay(text string) (api.Size, error) {
	const least, most = 320, 8192
	size, err := api.ParseSize(strings.TrimSuffix(strings.ToLower(text), "pt"))
	if err == nil && (min(size.Width, size.Height) < least || max(size.Width, size.Height) > most) {
		err = api.Errorf(api.Usage, "each side of %s must be from %d to %d", size, least, most)
	}
	return size, err
}

// parseShare reads [NAME:]PATH[:OPTIONS], whose options are ro, rw and tag=TAG.
// The host names a share that has no name.
func parseShare(text string, readOnly bool) (api.Share, error) {
	share := api.Share{Path: text, ReadOnly: readOnly}
	if i := strings.LastIndex(text, ":"); i >= 0 {
		options := strings.Split(text[i+1:], ",")
		if !slices.ContainsFunc(options, func(option string) bool { return !applyShareOption(new(api.Share), option) }) {
			share.Path = text[:i]
			for _, option := range options {
				applyShareOption(&share, option)
			}
		}
	}
	if name, path, named := strings.Cut(share.Path, ":"); named && !strings.Contains(name, "/") {
		share.Name, share.Path = name, path
	}
	if share.Path == "" {
		return share, api.Errorf(api.Usage, "the share %q names no folder", text)
	}
	return share, nil
}

func applyShareOption(share *api.Share, option string) (known bool) {
	if tag, ok := strings.CutPrefix(option, "tag="); ok {
		share.Tag = tag
		return true
	}
	option = strings.ToLower(strings.TrimSpace(option))
	share.ReadOnly = option == "ro"
	return option == "ro" || option == "rw"
}

// keychain is the keychain's password, read from stdin if the flag says so.
func (s *session) keychain(fromStdin bool) (api.Secret, error) {
	if !fromStdin {
		return s.keychainPassword, nil
	}
	const longest = 4096
	// One byte at a time, so that the rest of stdin is left for `with`'s command.
	line, err := bufio.NewReader(io.LimitReader(oneByteReader{s.in}, longest)).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	password := strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff")
	if password == "" {
		return "", api.Errorf(api.Usage, "--keychain-stdin found no password on stdin")
	}
	return api.Secret(password), nil
}

type oneByteReader struct{ io.Reader }

func (r oneByteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

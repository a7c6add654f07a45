package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"tart-remote/pkg/api"
)

const (
	// oldestMacOS is the first that Tart runs on.
	oldestMacOS = 13

	gigabyte = 1_000_000_000
	// macOSImageSize is the download of a base image, which unpacked is no smaller.
	macOSImageSize = 25 * gigabyte
	// A VM's disk starts as a clone that takes no room, and grows as it is used.
	leastRoom, ampleRoom = 1 * gigabyte, 10 * gigabyte
)

// ask returns what a program prints, or nothing if it fails or is missing.
func ask(ctx context.Context, program string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, program, args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}

// system names the operating system.
func system(ctx context.Context) (findings []api.Finding, isMac bool) {
	version := ask(ctx, "/usr/bin/sw_vers", "-productVersion")
	if version == "" {
		return []api.Finding{{Check: "system", Health: api.Healthy, Detail: cmp.Or(ask(ctx, "uname", "-srm"), "not macOS")}}, false
	}
	return []api.Finding{macOS(version)}, true
}

func macOS(version string) api.Finding {
	finding := api.Finding{Check: "system", Health: api.Healthy, Detail: "macOS " + version}
	major, _, _ := strings.Cut(version, ".")
	if number, _ := strconv.Atoi(major); number < oldestMacOS {
		finding.Health, finding.Fix = api.Broken, fmt.Sprintf("update the Mac: Tart needs macOS %d or later", oldestMacOS)
	}
	return finding
}

// chip asks the kernel, since under Rosetta uname says x86_64.
func chip(ctx context.Context) api.Finding {
	sysctl := func(name string) string { return ask(ctx, "/usr/sbin/sysctl", "-n", name) }
	memory, _ := strconv.ParseUint(sysctl("hw.memsize"), 10, 64)
	finding := api.Finding{Check: "chip", Health: api.Healthy, Detail: fmt.Sprintf("%s with %d GiB", sysctl("machdep.cpu.brand_string"), memory>>30)}
	switch {
	case sysctl("hw.optional.arm64") != "1":
		finding.Health, finding.Fix = api.Broken, "use a Mac with Apple Silicon, which Tart needs"
	case sysctl("kern.hv_support") == "0":
		finding.Health, finding.Detail = api.Broken, finding.Detail+", and no hypervisor"
		finding.Fix = "use the Mac itself, and not a VM on it"
	}
	return finding
}

// disk checks the room for VMs in a folder, once download bytes more have come.
func disk(dir string, download uint64) api.Finding {
	var stats unix.Statfs_t
	if err := cmp.Or(writable(dir), unix.Statfs(nearest(dir), &stats)); err != nil {
		return api.Finding{Check: "disk", Health: api.Broken, Detail: err.Error(), Fix: "make that folder yours, or name another in TART_HOME or TART_STATE_DIR"}
	}
	free := stats.Bavail * uint64(stats.Bsize)
	finding := api.Finding{Check: "disk", Health: api.Healthy, Detail: fmt.Sprintf("%d GB are free for %s", free/gigabyte, dir)}
	if free >= download+ampleRoom {
		return finding
	}
	finding.Health = api.Doubtful
	if free < leastRoom {
		finding.Health = api.Broken
	}
	if download > 0 {
		finding.Detail += fmt.Sprintf(", and a macOS image takes %d GB or more", download/gigabyte)
	}
	finding.Fix = "make room: `tart-remote ls` and `tart-remote snapshot list` show what can be deleted"
	return finding
}

// nearest is dir, or if that is yet to be made the closest folder above it.
func nearest(dir string) string {
	for {
		if _, err := os.Stat(dir); err == nil || dir == filepath.Dir(dir) {
			return dir
		}
		dir = filepath.Dir(dir)
	}
}

func writable(dir string) error {
	// The final slash refuses a file.
	if err := unix.Access(nearest(dir)+"/", unix.W_OK); err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir, err)
	}
	return nil
}

package tart

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

const (
	leasesFile = "/var/db/dhcpd_leases"
	// A /24 has this many addresses for guests, and a lease lasts a day by default.
	addresses, manyLeases = 253, 200

	upgradeFix = "run `brew upgrade tart`, or remove tart.app and run `tart-remote install --host MAC`"
)

// Home is Tart's folder, whose disk holds the images and the VMs.
func (h *Hypervisor) Home() string { return h.home }

// HasImage reports whether a clone of the image needs no download.
func (h *Hypervisor) HasImage(image string) bool { return isThere(h.imageDir(image)) }

// Findings checks what Tart needs to boot an image on a Mac. It changes nothing.
func (h *Hypervisor) Findings(ctx context.Context, image string) []api.Finding {
	leases, _ := os.ReadFile(leasesFile) // there is none before the first boot
	return []api.Finding{h.versionFinding(ctx, image), keychainFinding(ctx), h.imageFinding(image), leasesFinding(string(leases), time.Now())}
}

func (h *Hypervisor) versionFinding(ctx context.Context, image string) api.Finding {
	const check = "tart"
	path, err := Executable()
	if err != nil {
		return api.FindingOf(check, api.Broken, err)
	}
	version, err := h.output(ctx, "--version")
	if err != nil {
		return api.Finding{Check: check, Health: api.Broken, Detail: fmt.Sprintf("%s does not run: %v", path, err),
			Fix: "Tart 2.35.0 does not start on macOS 15, so take another: " + upgradeFix}
	}
	finding := judgeVersion(version, image)
	finding.Check, finding.Detail = check, fmt.Sprintf("%s, at %s%s", version, path, finding.Detail)
	return finding
}

// judgeVersion knows the faults that reach tart-remote's users. Those of
// `tart exec`, and of deleting a running VM, do not.
func judgeVersion(version, image string) api.Finding {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return api.Finding{Health: api.Doubtful, Detail: ", which is no release", Fix: upgradeFix}
	}
	before := func(wanted int) bool { return major < 2 || major == 2 && minor < wanted }
	switch {
	case before(10):
		return api.Finding{Health: api.Broken, Detail: ", which lacks --no-clipboard and --random-mac of 2.10", Fix: upgradeFix}
	case before(39) && strings.Contains(image, "golden-gate"):
		return api.Finding{Health: api.Doubtful, Fix: upgradeFix,
			Detail: "; before 2.39, anyone's `tart list` can break the boot of a macOS 27 image, and fails while one runs"}
	default:
		return api.Finding{Health: api.Healthy}
	}
}

// keychainFinding is never an error: over SSH the keychain can look locked
// although a login at the desktop has unlocked it for Tart.
func keychainFinding(ctx context.Context) api.Finding {
	const noKeychain = 50
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	err := exec.CommandContext(ctx, "/usr/bin/security", "show-keychain-info", "login.keychain").Run()
	finding := api.Finding{Check: "keychain", Health: api.Doubtful}
	switch exit, _ := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		finding.Health, finding.Detail = api.Healthy, "the login keychain is unlocked"
	case exit != nil && exit.ExitCode() == noKeychain:
		finding.Detail, finding.Fix = "this user has no login keychain, which Tart needs on macOS 15 and later", "log in to the Mac's desktop once"
	default:
		finding.Detail, finding.Fix = "the login keychain looks locked from this login, which matters unless its user is logged in at the desktop", unlockFix
	}
	return finding
}

func (h *Hypervisor) imageFinding(image string) api.Finding {
	finding := api.Finding{Check: "image", Health: api.Healthy, Detail: image + " is on this Mac"}
	switch {
	case strings.Contains(image, "/macos-") && strings.Contains(image, "-vanilla"):
		finding.Health, finding.Detail = api.Doubtful, image+" has System Integrity Protection on, so SSH cannot be allowed to see and drive its desktop"
		finding.Fix = "use --image " + strings.Replace(image, "-vanilla", "-base", 1)
	case h.HasImage(image):
	case strings.Contains(image, "/"):
		finding.Detail = image + " is not pulled yet; the first vm-up does that"
	default:
		finding.Health, finding.Detail = api.Broken, fmt.Sprintf("%s is neither a VM on this Mac, nor a file, nor an image of a registry", image)
		finding.Fix = "correct --image or TART_IMAGE; the default is " + api.DefaultImage
	}
	return finding
}

var leaseEnd = regexp.MustCompile(`(?m)^\s*lease=0x([0-9a-fA-F]+)`)

func leasesFinding(leases string, now time.Time) api.Finding {
	live := 0
	for _, lease := range leaseEnd.FindAllStringSubmatch(leases, -1) {
		if end, _ := strconv.ParseInt(lease[1], 16, 64); end > now.Unix() {
			live++
		}
	}
	finding := api.Finding{Check: "dhcp", Health: api.Healthy, Detail: fmt.Sprintf("%d of about %d addresses are leased", live, addresses)}
	if live >= manyLeases {
		finding.Health = api.Doubtful
		finding.Fix = "each new VM takes one for a day. While no VM runs, shorten that and drop the old leases:\n" +
			"  sudo defaults write /Library/Preferences/SystemConfiguration/com.apple.InternetSharing.default.plist bootpd -dict DHCPLeaseTimeSecs -int 600\n" +
			"  sudo rm " + leasesFile
	}
	return finding
}

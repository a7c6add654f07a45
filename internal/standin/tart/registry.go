package tart

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

// ImageMAC is the MAC address in every image, which a first clone inherits.
const ImageMAC = "7e:05:a1:0b:64:02"

var (
	published = regexp.MustCompile(`^ghcr\.io/cirruslabs/macos-(sonoma|sequoia|tahoe|golden-gate)-(base|vanilla|xcode)(:[\w.]+)?$`)
	releases  = map[string]int{"sonoma": 14, "sequoia": 15, "tahoe": 26, "golden-gate": 27}
)

func isRemote(name string) bool { return strings.Contains(name, "/") }

func (s store) cached(reference string) vm {
	repository, tag, _ := strings.Cut(reference, ":")
	return vm(path.Join(string(s), "cache/OCIs", repository, cmp.Or(tag, "latest")))
}

// CacheImage puts an image in the cache of a Tart home folder, as a finished pull does.
func CacheImage(home, reference string, options spec.Options) error {
	parts := published.FindStringSubmatch(reference)
	vanilla := parts[2] == "vanilla"
	firmware := spec.Firmware{
		MacOS: cmp.Or(options.MacOS, releases[parts[1]]), SIP: options.SIP || vanilla,
		Grants: !options.NoGrants && !vanilla, Homebrew: !vanilla,
	}
	settings := config{
		Version: 1, OS: "darwin", Arch: "arm64", ECID: "YnBsaXN0MDA=", CPUCountMin: 2, CPUCount: 4, MemorySizeMin: 4 << 30,
		MemorySize: 8 << 30, MACAddress: ImageMAC, Display: display{Width: 1024, Height: 768}, DiskFormat: "raw",
	}
	if firmware.MacOS >= 27 {
		settings.DiskFormat = "asif"
	}
	tag := string(store(home).cached(reference))
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(reference)))
	image := vm(path.Join(path.Dir(tag), digest))
	return errors.Join(os.MkdirAll(string(image), 0o755), image.save(settings), spec.WriteJSON(image.file(nvramFile), firmware),
		os.WriteFile(image.file(diskFile), nil, 0o644), renameio.Symlink(digest, tag))
}

// pull shows its progress on stdout.
func (s store) pull(reference string) error {
	if tool.KeychainLocked() {
		return tool.Exit(1, `Error: Failed(message: "Keychain returned unsuccessful status -25308")`)
	}
	fmt.Println("pulling manifest...")
	if !published.MatchString(reference) {
		return tool.Exit(1, `Error: UnexpectedHTTPStatusCode(when: "pulling manifest", code: 404, details: "manifest unknown")`)
	}
	fmt.Println("pulling disk (24.6 GB compressed)...")
	for percent := 0; percent <= 100; percent += 20 {
		if _, plain := os.LookupEnv("CI"); percent > 0 && !plain {
			fmt.Print("\x1b[1A\r\x1b[J")
		}
		fmt.Printf("%d%%\n", percent)
		time.Sleep(80 * time.Millisecond)
	}
	fmt.Println("pulling NVRAM...")
	return CacheImage(string(s), reference, tool.Machine().Options)
}

package qemu

import (
	"context"
	"strings"

	"tart-remote/pkg/api"
)

// Findings says what is installed, and names the package of what is not. Only
// what every VM of the host's own architecture needs can be api.Broken.
func (*Hypervisor) Findings(ctx context.Context) []api.Finding {
	findings := []api.Finding{imageTool().finding(ctx, api.Broken)}
	for _, arch := range []api.Arch{api.X8664, api.AArch64} {
		ifMissing := api.Doubtful
		if arch == hostArch() {
			ifMissing = api.Broken
		}
		found, err := findFirmware(arch, "")
		findings = append(findings,
			emulator(arch).finding(ctx, ifMissing),
			finding("UEFI firmware for "+string(arch), found.code, err, ifMissing))
	}
	return append(findings, tpmTool().finding(ctx, api.Doubtful))
}

func (t tool) finding(ctx context.Context, ifMissing api.Health) api.Finding {
	out, err := t.run(ctx, "--version")
	version, _, _ := strings.Cut(string(out), "\n")
	version, _, _ = strings.Cut(version, ", Copyright")
	return finding(t.name, version, err, ifMissing)
}

func finding(check, detail string, err error, ifMissing api.Health) api.Finding {
	if err != nil {
		return api.Finding{Check: check, Health: ifMissing, Detail: err.Error(), Fix: api.AsError(err).Fix}
	}
	return api.Finding{Check: check, Health: api.Healthy, Detail: detail}
}

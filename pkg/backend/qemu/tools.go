package qemu

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
)

// tool is a program that this package runs.
type tool struct {
	name string
	packages
}

// packages names what installs something, on each kind of system.
type packages struct {
	debian, fedora, arch, homebrew string
}

func (p packages) fix() string {
	return "apt install " + p.debian + " (Fedora: " + p.fedora + "; Arch: " + p.arch + "; Homebrew: " + p.homebrew + ")"
}

func imageTool() tool {
	return tool{"qemu-img", packages{"qemu-utils", "qemu-img", "qemu-img", "qemu"}}
}
func tpmTool() tool { return tool{"swtpm", packages{"swtpm", "swtpm", "swtpm", "swtpm"}} }

func emulator(arch api.Arch) tool {
	if arch == api.AArch64 {
		return tool{"qemu-system-aarch64", packages{"qemu-system-arm", "qemu-system-aarch64", "qemu-system-aarch64", "qemu"}}
	}
	return tool{"qemu-system-x86_64", packages{"qemu-system-x86", "qemu-system-x86", "qemu-system-x86", "qemu"}}
}

func (t tool) find() (string, error) {
	if path, found := daemon.LookPath(t.name); found {
		return path, nil
	}
	return "", api.Errorf(api.Failed, "%s is not installed", t.name).WithFix("%s", t.fix())
}

// command prepares the tool with only the variables that it needs, so that no
// secret reaches it.
func (t tool) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	path, err := t.find()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains([]string{"PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "QEMU_MODULE_DIR"}, name)
	})
	return cmd, nil
}

// run returns the tool's output, or fails with its own words.
func (t tool) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd, err := t.command(ctx, args...)
	if err != nil {
		return nil, err
	}
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, api.Errorf(api.Failed, "%s", cmp.Or(strings.TrimSpace(complaint.String()), t.name+": "+err.Error()))
	}
	return out, nil
}

package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

// These tools get an app out of a disk image, which here is a tar file.
func init() {
	tool.Register("/usr/bin/hdiutil", tool.Both, hdiutil)
	tool.Register("/usr/sbin/diskutil", tool.Both, diskutil)
	tool.Register("/usr/bin/ditto", tool.Both, ditto)
	tool.Register("/usr/bin/xattr", tool.Both, xattr)
}

func hdiutil(args []string) error {
	var operands []string
	var mountPoint string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-mountpoint" && i+1 < len(args):
			i++
			mountPoint = args[i]
		case !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
		case !slices.Contains([]string{"-readonly", "-nobrowse", "-force"}, arg):
			return tool.Unmodelled("the option %s", arg)
		}
	}
	switch {
	case len(operands) == 2 && operands[0] == "attach" && filepath.IsAbs(mountPoint):
		return attach(operands[1], mountPoint)
	case len(operands) == 2 && operands[0] == "detach":
		return detach(operands[1], slices.Contains(args, "-force"))
	}
	return tool.Unmodelled("%q", args)
}

func attach(image, mountPoint string) error {
	if !tool.Exists(image) {
		return tool.Exit(1, "hdiutil: attach failed - No such file or directory")
	}
	device, err := os.MkdirTemp("", "disk")
	if err != nil {
		return err
	}
	unpack := tool.Linux("tar", "-xpf", image, "-C", device)
	if unpack.Stderr = nil; unpack.Run() != nil {
		return tool.Exit(1, "hdiutil: attach failed - image not recognized")
	}
	fmt.Printf("/dev/disk4s1\tApple_HFS\t%s\n", mountPoint)
	return tool.AskLaunchd("Mount", spec.Share{Name: mountPoint, Path: filepath.Join("/private", device)})
}

func isMounted(dir string) bool { return tool.Linux("mountpoint", "-q", dir).Run() == nil }

// detach never works on macOS 27, where it is reported to call every volume busy.
func detach(mountPoint string, force bool) error {
	if !isMounted(mountPoint) {
		return tool.Exit(1, "hdiutil: detach failed - No such file or directory")
	}
	method := "Unmount"
	if force {
		method = "ForceUnmount"
	}
	if tool.Machine().MacOS >= 27 || tool.AskLaunchd(method, mountPoint) != nil {
		return tool.Exit(16, `hdiutil: couldn't unmount "disk4" - Resource busy`)
	}
	fmt.Println(`"disk4" ejected.`)
	return nil
}

func diskutil(args []string) error {
	if len(args) != 2 || args[0] != "eject" {
		return tool.Unmodelled("%q", args)
	}
	if !isMounted(args[1]) {
		return tool.Exit(1, "Failed to find disk %s", args[1])
	}
	return tool.AskLaunchd("Unmount", args[1])
}

// ditto merges a folder's contents into another, which it creates if need be.
func ditto(args []string) error {
	if len(args) != 2 || strings.HasPrefix(args[0], "-") {
		return tool.Unmodelled("%q", args)
	}
	if err := os.MkdirAll(args[1], 0o755); err != nil {
		return err
	}
	return tool.Become("cp", "-a", args[0]+"/.", args[1])
}

// xattr removes a file named spec.Quarantine, which stands for that attribute of its folder.
func xattr(args []string) error {
	if len(args) != 3 || args[0] != "-dr" || args[1] != "com.apple.quarantine" {
		return tool.Unmodelled("%q", args)
	}
	return filepath.WalkDir(args[2], func(file string, _ fs.DirEntry, err error) error {
		if filepath.Base(file) == spec.Quarantine {
			return errors.Join(err, os.Remove(file))
		}
		return err
	})
}

//go:build linux

package launchd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tart"
	"tart-remote/internal/standin/tool"
)

// Host runs the stand-in host. It reads a spec.Machine from stdin, takes SSH connections from the
// listener at descriptor 3, prints a line when it is ready, and ends when stdin does.
func Host() error {
	if os.Getppid() != 1 || os.Getpid() > 2 {
		return errors.New("not in namespaces of its own")
	}
	var machine spec.Machine
	if err := json.NewDecoder(os.Stdin).Decode(&machine); err != nil {
		return err
	}
	inherited := os.NewFile(3, "ssh")
	ssh, err := net.FileListener(inherited)
	if err != nil {
		return err
	}
	inherited.Close()
	disk, err := buildHost(machine)
	if err != nil {
		return err
	}
	privacy, err := newPrivacy(machine.Options)
	if err != nil {
		return err
	}
	control, err := tool.Listen(path.Join(spec.HostControl, spec.LaunchdSocket))
	if err != nil {
		return err
	}
	vms, err := newHypervisor(machine)
	if err != nil {
		return err
	}

	ended := make(chan error)
	go func() { ended <- remoteLogin{disk, spec.HostControl, privacy.start, privacy.cutOff}.serve(ssh) }()
	go func() { ended <- tool.Serve(control, "Launchd", vms.accept) }()
	go func() { ended <- privacy.judge() }()
	go func() { ended <- untilStdinEnds() }()
	fmt.Println("ready")
	return <-ended
}

func untilStdinEnds() error {
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

func buildHost(machine spec.Machine) (*root, error) {
	syscall.Umask(0o022)
	self, err := os.ReadFile("/proc/self/exe")
	outside := &root{dir: "/", err: err}
	outside.mount("/proc", "proc", "")
	outside.mount("/run", "tmpfs", "mode=755")
	outside.write(program, 0o755, string(self))
	outside.mkdir(0o755, spec.Guests, spec.GuestRoot)
	outside.mount(spec.HostRoot, "tmpfs", fmt.Sprintf("mode=755,size=%dg", machine.Options.DiskGB))
	outside.do(func() error { return newControl(spec.HostControl, machine) })
	outside.do(func() error { return syscall.Sethostname([]byte(hostname)) })
	outside.do(func() error {
		_, err := openSession(spec.HostControl, "self")
		return err
	})
	outside.do(func() error {
		return ip("link set lo up\nlink add name %[1]s address 02:00:00:00:00:64 type bridge\naddress add %[2]s1/24 dev %[1]s\nlink set %[1]s up", bridge, subnet)
	})

	disk := &root{dir: spec.HostRoot, err: outside.err}
	disk.install(machine)
	disk.write(spec.HostHome+"/.ssh/authorized_keys", 0o600, machine.PublicKey)
	if banner := machine.Options.Banner; banner != "" {
		disk.write(spec.HostHome+"/.zshenv", 0o644, "print -r -- "+shellescape.Quote(banner)+"\n")
	}
	if !machine.Options.NoTart {
		disk.installHomebrew(spec.HostHome, "tart")
	}
	if !machine.Options.NoImage {
		disk.do(func() error { return tart.CacheImage(disk.path(spec.HostHome+"/.tart"), spec.Image, machine.Options) })
	}
	disk.give(spec.HostHome)
	disk.mountSystem(spec.HostControl)
	return disk, disk.err
}

//go:build linux

// Package launchd is the first process of the stand-in host and of each guest. It builds the
// machine's file system, starts an sshd for each connection, and keeps the daemons alive. On the
// host it is also the hypervisor, the DHCP server and Local Network Privacy.
//
// It runs as root and keeps the real machine's view of the files; its children see only the root
// that it built.
package launchd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

const program = spec.Base + "/standin-tool"

// root builds a machine's file system. After the first error its methods do nothing.
type root struct {
	dir string
	err error
}

func (r *root) path(name string) string { return path.Join(r.dir, name) }

func (r *root) do(step func() error) {
	if r.err == nil {
		r.err = step()
	}
}

func (r *root) mkdir(mode fs.FileMode, names ...string) {
	for _, name := range names {
		r.do(func() error { return os.MkdirAll(r.path(name), 0o755) })
		r.do(func() error { return os.Chmod(r.path(name), mode) })
	}
}

func (r *root) write(name string, mode fs.FileMode, content string) {
	r.do(func() error { return os.MkdirAll(r.path(path.Dir(name)), 0o755) })
	r.do(func() error { return os.WriteFile(r.path(name), []byte(content), mode) })
	r.do(func() error { return os.Chmod(r.path(name), mode) })
}

func (r *root) link(name, target string) {
	r.do(func() error { return os.MkdirAll(r.path(path.Dir(name)), 0o755) })
	r.do(func() error { return os.Symlink(target, r.path(name)) })
}

// give makes the user the owner of a tree.
func (r *root) give(name string) {
	r.do(func() error {
		return filepath.WalkDir(r.path(name), func(file string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(file, spec.UID, spec.GID))
		})
	})
}

func (r *root) mount(name, kind, options string) {
	r.do(func() error { return os.MkdirAll(r.path(name), 0o755) })
	r.do(func() error {
		return os.NewSyscallError("mount "+name, unix.Mount(kind, r.path(name), kind, 0, options))
	})
}

func (r *root) bind(name, source string, readOnly bool) {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		r.do(func() error { return err })
	case tool.Exists(r.path(name)):
	case info.IsDir():
		r.mkdir(0o755, name)
	default:
		r.write(name, 0o644, "")
	}
	r.do(func() error {
		return os.NewSyscallError("bind "+name, unix.Mount(source, r.path(name), "", unix.MS_BIND, ""))
	})
	if readOnly {
		r.do(func() error { return unix.Mount("", r.path(name), "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "") })
	}
}

// mountSystem adds what is not on the disk: devices, the control folder, and Linux's own programs
// and libraries, all read-only.
func (r *root) mountSystem(control string) {
	for _, name := range []string{"/usr/lib", "/usr/lib64", "/usr/share", "/usr/libexec/sudo", "/etc/alternatives", "/etc/ld.so.cache"} {
		if tool.Exists(name) {
			r.bind(name, name, true)
		}
	}
	r.bind(spec.LinuxBin, "/usr/bin", true)
	r.bind(spec.LinuxSbin, "/usr/sbin", true)
	r.bind(spec.Program, program, true)
	r.bind(spec.Control, control, false)
	r.mount("/proc", "proc", "")
	r.mount("/run", "tmpfs", "mode=755")
	r.mkdir(0o755, "/run/sshd")
	r.mount("/dev", "tmpfs", "mode=755")
	for _, name := range []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty"} {
		r.bind(name, name, false)
	}
	r.mount("/dev/pts", "devpts", "newinstance,ptmxmode=666,mode=620")
	r.link("/dev/ptmx", "pts/ptmx")
	r.link("/dev/fd", "/proc/self/fd")
	for fd, name := range []string{"/dev/stdin", "/dev/stdout", "/dev/stderr"} {
		r.link(name, fmt.Sprint("fd/", fd))
	}
	r.write("/dev/console", 0o622, "")
}

// newControl makes a machine's control folder.
func newControl(dir string, machine spec.Machine) error {
	control := &root{dir: dir}
	control.mkdir(0o777, "/")
	control.write(spec.CallLog, 0o666, "")
	control.write(spec.EventLog, 0o666, "")
	control.do(func() error { return spec.WriteJSON(control.path(spec.MachineFile), machine) })
	return control.err
}

// command prepares a program that sees only this root.
func (r *root) command(name string, args ...string) *exec.Cmd {
	return &exec.Cmd{
		Path: name, Args: append([]string{name}, args...), Dir: "/", Env: []string{"PATH=" + spec.SystemPath},
		SysProcAttr: &syscall.SysProcAttr{Chroot: r.dir, Setsid: true},
	}
}

// run runs one of the real machine's programs.
func run(input, name string, args ...string) error {
	cmd := exec.Command(name, args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", name, err, out)
	}
	return nil
}

// ip runs lines of ip(8) commands.
func ip(format string, args ...any) error {
	return run(fmt.Sprintf(format, args...)+"\n", "ip", "-batch", "-")
}

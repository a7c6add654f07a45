//go:build linux

package launchd

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

// privacy is Local Network Privacy. Apple's programs can always reach a guest; any other only while
// the SSH connection that it descends from is open. Every connect(2) below sshd stops here first,
// through a seccomp filter.
type privacy struct {
	options  spec.Options
	listener uintptr
	// filtered runs functions on the one thread that has the filter, which its children inherit.
	filtered chan func()

	mu sync.Mutex
	// onLoan holds the sockets, such as "socket:[123]", that each session's exemption let through.
	onLoan map[string][]string
}

func newPrivacy(options spec.Options) (*privacy, error) {
	p := &privacy{options: options, filtered: make(chan func()), onLoan: map[string][]string{}}
	go func() {
		runtime.LockOSThread()
		for work := range p.filtered {
			work()
		}
	}()
	return p, p.onFilteredThread(p.installFilter)
}

func (p *privacy) onFilteredThread(work func() error) error {
	done := make(chan error)
	p.filtered <- func() { done <- work() }
	return <-done
}

// start starts a program whose connections, and its descendants', are judged.
func (p *privacy) start(cmd *exec.Cmd) error { return p.onFilteredThread(cmd.Start) }

func (p *privacy) installFilter() error {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the system call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_CONNECT, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	code := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&code)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	p.listener = listener
	return nil
}

// connectCall is the kernel's struct seccomp_notif.
type connectCall struct {
	id         uint64
	thread     uint32
	_          [3]uint32
	_          uint64
	fd, target uint64
	_          [4]uint64
}

// verdict is the kernel's struct seccomp_notif_resp.
type verdict struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// judge answers each connect(2), for good.
func (p *privacy) judge() error {
	for {
		var call connectCall
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, p.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call)))
		if errno == unix.EINTR || errno == unix.ENOENT {
			continue
		} else if errno != 0 {
			return os.NewSyscallError("seccomp", errno)
		}
		answer := verdict{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if !p.allows(call) {
			answer = verdict{id: call.id, errno: -int32(unix.EHOSTUNREACH)}
		}
		// This fails only if the caller was interrupted, and then it asks again.
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, p.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

func (p *privacy) allows(call connectCall) bool {
	process := strconv.Itoa(int(call.thread))
	if p.options.HostMacOS < 15 || !aimsAtGuest(process, call.target) || p.isApples(process) {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	session, err := tool.SessionOf(process)
	if err != nil || !tool.Exists(path.Join(spec.HostControl, spec.SessionsDir, session)) {
		return false
	}
	socket, err := os.Readlink(fmt.Sprintf("/proc/%s/fd/%d", process, call.fd))
	p.onLoan[session] = append(p.onLoan[session], socket)
	return err == nil
}

func aimsAtGuest(process string, target uint64) bool {
	memory, err := os.Open(path.Join("/proc", process, "mem"))
	if err != nil {
		return false
	}
	defer memory.Close()
	var address [8]byte // struct sockaddr_in, whose family is little-endian here
	_, err = memory.ReadAt(address[:], int64(target))
	return err == nil && address[0] == unix.AF_INET && strings.HasPrefix(net.IP(address[4:]).String(), subnet)
}

func (p *privacy) isApples(process string) bool {
	file, errFile := os.Readlink(path.Join("/proc", process, "exe"))
	name, errName := os.ReadFile(path.Join("/proc", process, "comm"))
	return errors.Join(errFile, errName) == nil && strings.HasPrefix(file, spec.HostRoot+"/System/") &&
		!slices.Contains(p.options.Blocked, strings.TrimSpace(string(name)))
}

// cutOff breaks the connections that an ended session had let through, whoever holds them now.
func (p *privacy) cutOff(session string) {
	p.mu.Lock()
	sockets := p.onLoan[session]
	delete(p.onLoan, session)
	p.mu.Unlock()
	if len(sockets) == 0 {
		return
	}
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is well formed
	for _, link := range links {
		var pid, fd int
		if target, err := os.Readlink(link); err != nil || !slices.Contains(sockets, target) {
			continue
		}
		if _, err := fmt.Sscanf(link, "/proc/%d/fd/%d", &pid, &fd); err == nil {
			shutDown(pid, fd)
		}
	}
}

// shutDown ends another process's connection, unless it has gone already.
func shutDown(pid, fd int) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return
	}
	defer unix.Close(process)
	if socket, err := unix.PidfdGetfd(process, fd, 0); err == nil {
		_ = unix.Shutdown(socket, unix.SHUT_RDWR)
		unix.Close(socket)
	}
}

package namespace

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

func newNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		// Unshared rather than cloned, for then Go also makes every mount private.
		Unshareflags: syscall.CLONE_NEWNS,
		Setsid:       true,
	}
}

// inNetworkOf opens a socket in another process's network namespace.
func inNetworkOf[Socket any](pid string, open func() (Socket, error)) (socket Socket, err error) {
	theirs, err := os.Open(filepath.Join("/proc", pid, "ns/net"))
	if err != nil {
		return socket, err
	}
	defer theirs.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine, or sleeps for good if it is the main one
		if err = unix.Setns(int(theirs.Fd()), unix.CLONE_NEWNET); err == nil {
			socket, err = open()
		}
	}()
	<-done
	return socket, err
}

// ListenerPID returns the process that listens on a socket, or 0.
func ListenerPID(socket string) int {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return 0
	}
	defer conn.Close()
	file, err := conn.File()
	if err != nil {
		return 0
	}
	defer file.Close()
	peer, err := unix.GetsockoptUcred(int(file.Fd()), unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(peer.Pid)
}

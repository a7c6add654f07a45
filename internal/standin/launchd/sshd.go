//go:build linux

package launchd

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"net"
	"os"
	"os/exec"
	"path"
	"strconv"
	"syscall"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tool"
)

const (
	hostname = "stand-in.local"
	// maxConnections is launchd's limit on the instances of one service.
	maxConnections = 42
)

// remoteLogin starts one sshd for each connection, each in a security session of its own.
type remoteLogin struct {
	root    *root
	control string
	start   func(*exec.Cmd) error
	ended   func(session string)
}

func (l remoteLogin) serve(listener net.Listener) error {
	slots := make(chan struct{}, maxConnections)
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		select {
		case slots <- struct{}{}:
			go func() {
				if err := l.session(conn.(*net.TCPConn)); err != nil {
					log.Print("sshd: ", err)
				}
				<-slots
			}()
		default:
			conn.Close()
		}
	}
}

func (l remoteLogin) session(conn *net.TCPConn) error {
	socket, err := conn.File()
	conn.Close()
	if err != nil {
		return err
	}
	sshd := l.root.command(spec.LinuxSbin+"/sshd", "-i")
	sshd.Stdin, sshd.Stdout = socket, socket
	sshd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUTS
	err = l.start(sshd)
	socket.Close()
	if err != nil {
		return err
	}
	// While the namespace is held open, no other session can get its number.
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/uts", sshd.Process.Pid))
	var session string
	if err == nil {
		defer namespace.Close()
		session, err = openSession(l.control, strconv.Itoa(sshd.Process.Pid))
	}
	_ = sshd.Wait()                     // it exits 255 whenever a client just leaves
	if errors.Is(err, fs.ErrNotExist) { // it ended before it was a session
		return nil
	} else if err != nil {
		return err
	}
	defer l.ended(session)
	return os.RemoveAll(path.Join(l.control, spec.SessionsDir, session))
}

// openSession marks a process's security session as live.
func openSession(control, process string) (string, error) {
	session, err := tool.SessionOf(process)
	if err != nil {
		return "", err
	}
	dir := &root{dir: control}
	dir.mkdir(0o777, path.Join(spec.SessionsDir, session))
	return session, dir.err
}

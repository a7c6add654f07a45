package tools

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"tart-remote/internal/standin/tool"
)

func init() {
	tool.Register("/usr/bin/nc", tool.Both, nc)
	// The real ssh, behind a name that logs its calls.
	tool.Register("/usr/bin/ssh", tool.Both, func(args []string) error { return tool.Become("ssh", args...) })
}

// nc is Apple's: -G limits the connect, -w is an idle timeout, and it is silent without -v.
func nc(args []string) error {
	flags, target, err := tool.Getopt(args, "4nvzG:w:")
	if err != nil || len(target) != 2 {
		return tool.Unmodelled("%q", args)
	}
	seconds := func(letter rune) time.Duration {
		n, bad := strconv.Atoi(flags[letter])
		if bad != nil && flags.Has(letter) {
			err = tool.Exit(1, "nc: timeout is invalid")
		}
		return time.Duration(n) * time.Second
	}
	patience, idle := seconds('G'), seconds('w')
	if err != nil {
		return err
	}
	dialer := net.Dialer{Timeout: patience, KeepAlive: -1}
	conn, err := dialer.Dial("tcp4", net.JoinHostPort(target[0], target[1]))
	switch {
	case err != nil && flags.Has('v'):
		reason := "Operation timed out"
		if errno, ok := errors.AsType[syscall.Errno](err); ok {
			reason = strings.ToUpper(errno.Error()[:1]) + errno.Error()[1:]
		}
		return tool.Exit(1, "nc: connectx to %s port %s (tcp) failed: %s", target[0], target[1], reason)
	case err != nil:
		return tool.Exit(1, "")
	case flags.Has('v') || flags.Has('z'):
		fmt.Fprintf(os.Stderr, "Connection to %s port %s [tcp/*] succeeded!\n", target[0], target[1])
	}
	if !flags.Has('z') {
		relay(conn.(*net.TCPConn), idle)
	}
	return nil
}

// relay copies both ways until the other end closes or nothing has moved for the idle time. The
// real one moves 1 KiB at a time, which costs too much here.
func relay(conn *net.TCPConn, idle time.Duration) {
	pump := func(to io.Writer, from io.Reader) {
		for buffer := make([]byte, 32<<10); ; {
			if idle > 0 {
				_ = conn.SetReadDeadline(time.Now().Add(idle)) // a closed connection fails the read anyway
			}
			n, err := from.Read(buffer)
			if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
				return
			}
		}
	}
	go func() {
		pump(conn, os.Stdin)
		_ = conn.CloseWrite() // likewise
	}()
	pump(os.Stdout, conn)
}

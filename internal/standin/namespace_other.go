//go:build !linux

package standin

import (
	"errors"
	"syscall"
)

// The stand-in runs on Linux alone. These let the tests that use it compile elsewhere.

func newNamespaces() *syscall.SysProcAttr { return nil }

func inNetworkOf[Socket any](string, func() (Socket, error)) (socket Socket, err error) {
	return socket, errors.ErrUnsupported
}

func listenerPID(string) int { return 0 }

//go:build !linux

package namespace

import (
	"errors"
	"syscall"
)

// Only Linux has namespaces. These let the tests that use them compile elsewhere.

func newNamespaces() *syscall.SysProcAttr { return nil }

func inNetworkOf[Socket any](string, func() (Socket, error)) (socket Socket, err error) {
	return socket, errors.ErrUnsupported
}

// ListenerPID returns 0.
func ListenerPID(string) int { return 0 }

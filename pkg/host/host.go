// Package host keeps a host's VMs.
package host

import "tart-remote/pkg/api"

// Host is this machine.
type Host struct{ api.Host }

// New opens the host whose state is in stateDir.
func New(stateDir string) *Host { _ = stateDir; return &Host{} }

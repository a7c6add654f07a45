//go:build linux

package launchd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/renameio/v2"

	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tart"
)

// offerAddress gives a guest the address of its lease, or a new one if a running guest has that.
// Leases never end, as a day is longer than any test.
func (h *hypervisor) offerAddress(b *boot) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var candidates []string
	taken := map[string]bool{}
	for _, lease := range h.leases {
		if lease.MAC == b.vm.MAC {
			candidates = append(candidates, lease.Address)
		} else if lease.MAC != tart.ImageMAC || !h.host.Options.StaleLeases {
			taken[lease.Address] = true
		}
	}
	for other := range h.running {
		taken[other.address] = true
	}
	for n := 2; n < 255; n++ {
		candidates = append(candidates, fmt.Sprint(subnet, n))
	}
	free := slices.IndexFunc(candidates, func(address string) bool { return !taken[address] })
	if free < 0 {
		return errors.New("no address is left")
	}
	b.address = candidates[free]
	return errors.Join(ip("neighbour flush dev %s", bridge), h.record(tart.Lease{MAC: b.vm.MAC, Address: b.address}))
}

func (h *hypervisor) record(lease tart.Lease) error {
	h.leases = append(slices.DeleteFunc(h.leases, func(old tart.Lease) bool { return old.MAC == lease.MAC }), lease)
	return h.saveLeases()
}

func (h *hypervisor) saveLeases() error {
	return renameio.WriteFile(spec.HostRoot+spec.Leases, tart.FormatLeases(h.leases), 0o644)
}

// Lease records a lease that no guest asked for.
func (c *client) Lease(lease tart.Lease, _ *spec.None) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.record(lease)
}

package store

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// awakeClock stands still while the host sleeps.
const awakeClock = unix.CLOCK_MONOTONIC

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

package store

import "golang.org/x/sys/unix"

// awakeClock stands still while the host sleeps; CLOCK_MONOTONIC does not.
const awakeClock = unix.CLOCK_UPTIME_RAW

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

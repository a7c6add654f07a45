package linux

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// environment is what a process's environment says about its desktop.
type environment struct {
	display, authority, bus string
	wayland                 bool
}

func parseEnvironment(variables []string) environment {
	values := map[string]string{}
	for _, entry := range variables {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	s := environment{authority: values["XAUTHORITY"], bus: values["DBUS_SESSION_BUS_ADDRESS"], wayland: values["WAYLAND_DISPLAY"] != ""}
	// A display with a host name is forwarded from some other machine.
	if display, _, _ := strings.Cut(values["DISPLAY"], "."); strings.HasPrefix(display, ":") {
		s.display = display
	}
	return s
}

// environmentsOf reads the environments of a user's processes that have an X or Wayland display.
func environmentsOf(uid int, proc string) []environment {
	var found []environment
	files, _ := filepath.Glob(filepath.Join(proc, "[0-9]*", "environ")) // the pattern is sound
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != uid {
			continue
		}
		data, _ := os.ReadFile(file) // a process that has ended has no display
		if s := parseEnvironment(strings.Split(string(data), "\x00")); (s.display != "" || s.wayland) && !slices.Contains(found, s) {
			found = append(found, s)
		}
	}
	return found
}

// usualDisplay is what a command in the guest gets when SSH gives it none.
const usualDisplay = ":0"

// candidateDisplays lists the displays to try, first all those named like the helper's own.
// Any other name than the usual one is somebody's choice, and the only one tried.
func candidateDisplays(own environment, others []environment) []environment {
	own.display = cmp.Or(own.display, usualDisplay)
	var likely, rest []environment
	for _, s := range append([]environment{own}, others...) {
		if s.display == "" {
			continue
		}
		s.bus, s.wayland = "", false
		if s.display == own.display && !slices.Contains(likely, s) {
			likely = append(likely, s)
		} else if s.display != own.display && own.display == usualDisplay && !slices.Contains(rest, s) {
			rest = append(rest, s)
		}
	}
	return append(likely, rest...)
}

// buses lists the session buses that are in use on a display. An SSH session can
// have a bus of its own, so those of other processes come first.
func buses(display string, found []environment) []string {
	var addresses []string
	for _, s := range found {
		if s.display == display && s.bus != "" && !slices.Contains(addresses, s.bus) {
			addresses = append(addresses, s.bus)
		}
	}
	slices.Reverse(addresses)
	return addresses
}

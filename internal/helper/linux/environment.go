package linux

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// session is what a process's environment says about its desktop.
type session struct {
	display, authority, bus string
	wayland                 bool
}

func parseSession(environment []string) session {
	values := map[string]string{}
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	s := session{authority: values["XAUTHORITY"], bus: values["DBUS_SESSION_BUS_ADDRESS"], wayland: values["WAYLAND_DISPLAY"] != ""}
	// A display with a host name is forwarded from some other machine.
	if display, _, _ := strings.Cut(values["DISPLAY"], "."); strings.HasPrefix(display, ":") {
		s.display = display
	}
	return s
}

// sessionsOf reads the environments of a user's processes that have a display.
func sessionsOf(uid int, proc string) []session {
	var sessions []session
	files, _ := filepath.Glob(filepath.Join(proc, "[0-9]*", "environ")) // the pattern is sound
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != uid {
			continue
		}
		data, _ := os.ReadFile(file) // a process that has ended has no display
		if s := parseSession(strings.Split(string(data), "\x00")); s.display != "" && !slices.Contains(sessions, s) {
			sessions = append(sessions, s)
		}
	}
	return sessions
}

// usualDisplay is what a command in the guest gets when SSH gives it none.
const usualDisplay = ":0"

// guesses lists the displays to try, first all those named like the helper's own.
// Any other name than the usual one is somebody's choice, and the only one tried.
func guesses(own session, others []session) []session {
	own.display = cmp.Or(own.display, usualDisplay)
	var likely, rest []session
	for _, s := range append([]session{own}, others...) {
		s.bus = ""
		s.wayland = slices.ContainsFunc(others, func(other session) bool { return other.wayland && other.display == s.display })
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
func buses(display string, sessions []session) []string {
	var addresses []string
	for _, s := range sessions {
		if s.display == display && s.bus != "" && !slices.Contains(addresses, s.bus) {
			addresses = append(addresses, s.bus)
		}
	}
	slices.Reverse(addresses)
	return addresses
}

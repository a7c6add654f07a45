package linux

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"tart-remote/internal/helper/linux/x11"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/helper/protocol"
)

// openDisplay is an X display that answers.
type openDisplay struct {
	*x11.Display
	address protocol.XDisplay
}

// chooseDisplay finds the user's X display. An SSH session is not told where it is, so
// its own DISPLAY is only the first guess, and the user's other processes give the rest.
func chooseDisplay(options protocol.Options) (openDisplay, error) {
	own, others := parseEnvironment(os.Environ()), environmentsOf(os.Getuid(), "/proc")
	own.display = cmp.Or(options.Display, own.display)
	var found []openDisplay
	var failure error
	for _, candidate := range candidateDisplays(own, others) {
		isOpen := slices.ContainsFunc(found, func(d openDisplay) bool { return d.address.Name == candidate.display })
		if isOpen || options.Display != "" && candidate.display != options.Display {
			continue
		}
		display, err := x11.Open(candidate.display, candidate.authority)
		if errors.Is(err, x11.ErrWayland) {
			closeAllBut(found, -1)
			return openDisplay{}, err
		} else if err != nil {
			failure = err
			continue
		}
		found = append(found, openDisplay{display, protocol.XDisplay{Name: candidate.display, Authority: candidate.authority}})
		if !options.Attached {
			break
		}
	}
	if len(found) == 0 {
		return openDisplay{}, explainNoDisplay(options, others, failure)
	}
	names, terminals := make([]string, len(found)), make([]uint32, len(found))
	for i, display := range found {
		names[i], terminals[i] = display.address.Name, display.VT()
	}
	chosen := onlyRealDisplay(terminals)
	closeAllBut(found, chosen)
	if chosen < 0 {
		slices.Sort(names)
		return openDisplay{}, api.Errorf(api.Failed, "the user has several X displays: %s", strings.Join(names, ", ")).
			WithFix("choose one, as in `tart-remote vm-up --ssh DESTINATION --x-display %s`", names[0])
	}
	return found[chosen], nil
}

// onlyRealDisplay picks the only display, or else the only one with a virtual terminal,
// which Xvfb and VNC servers lack. It returns -1 if that leaves a choice.
func onlyRealDisplay(terminals []uint32) int {
	hasTerminal := func(vt uint32) bool { return vt != 0 }
	first := slices.IndexFunc(terminals, hasTerminal)
	switch {
	case len(terminals) == 1:
		return 0
	case slices.ContainsFunc(terminals[first+1:], hasTerminal):
		return -1
	}
	return first
}

func closeAllBut(displays []openDisplay, kept int) {
	for i, display := range displays {
		if i != kept {
			display.Close()
		}
	}
}

func explainNoDisplay(options protocol.Options, others []environment, failure error) error {
	if err := consoleInUse("/proc"); err != nil {
		return err
	}
	if slices.ContainsFunc(others, func(s environment) bool { return s.wayland }) {
		return x11.ErrWayland
	}
	fix := "log that user in to an X11 session, for example by automatic login"
	if options.Display != "" {
		fix += "; if the desktop is now on another display, run `tart-remote vm-up`"
	} else if options.Attached {
		failure = errors.New("no display that its processes name answers")
	}
	return api.Errorf(api.Failed, "the guest's user has no X desktop: %w", failure).WithSession(api.NoDesktop).WithFix("%s", fix)
}

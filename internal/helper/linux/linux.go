// Package linux is the helper's access to a Linux desktop: X11 for the screen,
// input and the clipboard, and AT-SPI for the tree.
package linux

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"

	"tart-remote/internal/helper/linux/atspi"
	"tart-remote/internal/helper/linux/x11"
	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/helper/protocol"
)

// Desktop is the X session of the user who runs the helper.
type Desktop struct {
	*x11.Display
	accessibility *atspi.Bus
	login         *loginMonitor
	address       protocol.XDisplay
}

// Lacks lists what X has no key for.
func Lacks() protocol.Lacks { return protocol.Lacks{Keys: []api.Key{api.Fn}} }

// Open finds the desktop. An SSH session is not told where it is, so its own
// DISPLAY is only the first guess, and the user's other processes give the rest.
func Open(options protocol.Options) (*Desktop, error) {
	own := parseEnvironment(os.Environ())
	others := environmentsOf(os.Getuid(), "/proc")
	var failure error
	for _, candidate := range candidateDisplays(own, others) {
		display, err := x11.Open(candidate.display, candidate.authority)
		if err == nil {
			locate := locator(candidate.display, display)
			login := &loginMonitor{display: candidate.display, vt: display.VT(), sessionBuses: func() []string { return locate().Sessions }}
			address := protocol.XDisplay{Name: candidate.display, Authority: candidate.authority}
			return &Desktop{Display: display, address: address, accessibility: atspi.New(locate, !options.Attached), login: login}, nil
		}
		if errors.Is(err, x11.ErrWayland) {
			return nil, err
		}
		failure = err
	}
	if err := consoleInUse("/proc"); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(others, func(s environment) bool { return s.wayland }) {
		return nil, x11.ErrWayland
	}
	return nil, api.Errorf(api.Failed, "the guest's user has no X desktop: %w", failure).WithSession(api.NoDesktop).
		WithFix("log that user in to an X11 session, for example by automatic login")
}

// CheckSession says why input would not reach the user's apps.
func (d *Desktop) CheckSession(ctx context.Context) error {
	if err := d.login.check(ctx); err != nil {
		return err
	}
	return d.CheckLocker()
}

// XDisplay is the display that the helper drives.
func (d *Desktop) XDisplay(context.Context) (protocol.XDisplay, error) { return d.address, nil }

// EnableAccessibility turns the user's preference on, and reports whether it was off.
func (d *Desktop) EnableAccessibility(ctx context.Context) (changed bool, err error) {
	return d.accessibility.Enable(ctx)
}

// locator looks for the buses anew each time, as they may start after X does.
func locator(name string, display *x11.Display) func() atspi.Addresses {
	return func() atspi.Addresses {
		all := append([]environment{parseEnvironment(os.Environ())}, environmentsOf(os.Getuid(), "/proc")...)
		return atspi.Addresses{Accessibility: display.AccessibilityBus(), Sessions: buses(name, all)}
	}
}

// Prove shows that an ability works.
func (d *Desktop) Prove(ctx context.Context, ability api.Ability) error {
	if ability == api.AbilityTree {
		return d.accessibility.Prove(ctx)
	}
	return d.Display.Prove(ctx, ability)
}

// Walk implements desktop.Tree.
func (d *Desktop) Walk(ctx context.Context) (desktop.Walk, error) {
	screen, err := d.Size(ctx)
	if err != nil {
		return desktop.Walk{}, err
	}
	front, found := d.FrontWindow()
	if !found {
		return desktop.Walk{}, nil
	}
	return d.accessibility.Walk(ctx, atspi.Front{App: front.App, Title: front.Title, PID: front.PID, Frame: front.Frame}, screen)
}

// Windows implements desktop.Tree. X also knows the windows that have no tree.
func (d *Desktop) Windows(context.Context) (desktop.Walk, error) {
	found, err := d.Display.Windows()
	windows := make([]tree.TopLevel, len(found))
	for i, w := range found {
		windows[i] = tree.TopLevel{Identity: "window:" + strconv.Itoa(int(w.ID)), App: w.App, Title: w.Title, Frame: w.Frame}
	}
	return tree.Windows(windows), err
}

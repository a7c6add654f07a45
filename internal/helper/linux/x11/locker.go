package x11

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jezek/xgb/res"
	"github.com/jezek/xgb/xproto"

	"tart-remote/pkg/desktop/session"
)

// lockers are the screen lockers that connect to X only while they lock it, and
// tell neither logind nor D-Bus.
var lockers = []string{"i3lock", "slock", "xsecurelock", "xtrlock", "xlock", "alock", "sxlock"}

// CheckLocker fails if a screen locker has the keyboard.
func (d *Display) CheckLocker() error {
	if grabbed, err := d.keyboardGrabbed(); err != nil || !grabbed {
		return err
	}
	// An open menu grabs the keyboard too.
	if status := d.words(d.root, "_SCREENSAVER_STATUS"); len(status) > 0 {
		if state := xproto.Atom(status[0]); state == d.atom("LOCK") || state == d.atom("BLANK") {
			return session.Locked("xscreensaver is active")
		}
	}
	programs, err := d.clientPrograms()
	for _, program := range programs {
		if slices.Contains(lockers, program) {
			return session.Locked(program + " is running")
		}
	}
	if err == nil && d.screenCovered() {
		return session.Locked("a window covers it and has grabbed the keyboard")
	}
	return err
}

// screenCovered looks for what other lockers show: on top of all, a window as large
// as the screen that the window manager does not manage.
func (d *Display) screenCovered() bool {
	for _, window := range slices.Backward(d.children(d.root)) {
		attributes, err := xproto.GetWindowAttributes(d.conn, window).Reply()
		if err != nil || attributes.MapState != xproto.MapStateViewable || attributes.Class == xproto.WindowClassInputOnly {
			continue
		}
		size, errWindow := xproto.GetGeometry(d.conn, xproto.Drawable(window)).Reply()
		screen, errScreen := xproto.GetGeometry(d.conn, xproto.Drawable(d.root)).Reply()
		// Some window managers' own frames are override-redirect too.
		isManaged := func(child xproto.Window) bool { return len(d.property(child, "WM_STATE")) > 0 }
		return errWindow == nil && errScreen == nil && size.Width >= screen.Width && size.Height >= screen.Height &&
			attributes.OverrideRedirect && !slices.ContainsFunc(d.children(window), isManaged)
	}
	return false
}

// children is empty for a window that has closed.
func (d *Display) children(window xproto.Window) []xproto.Window {
	family, err := xproto.QueryTree(d.conn, window).Reply()
	if err != nil {
		return nil
	}
	return family.Children
}

// keyboardGrabbed asks for a grab on an unmapped window, which never succeeds and so
// disturbs no app. The server reports another client's grab before it looks at the window.
func (d *Display) keyboardGrabbed() (bool, error) {
	reply, err := xproto.GrabKeyboard(d.conn, false, d.clipboard.owner, xproto.TimeCurrentTime, xproto.GrabModeAsync, xproto.GrabModeAsync).Reply()
	if err != nil {
		return false, explainEOF(err)
	}
	return reply.Status == xproto.GrabStatusAlreadyGrabbed, nil
}

// clientPrograms names the server's clients by their processes, and by the classes
// of their windows: i3lock forks after it connects, so its process is not known.
func (d *Display) clientPrograms() ([]string, error) {
	clients, err := res.QueryClientIds(d.conn, 1, []res.ClientIdSpec{{Mask: res.ClientIdMaskLocalClientPID}}).Reply()
	if err != nil {
		return nil, explainEOF(err)
	}
	var programs []string
	for _, client := range clients.Ids {
		for _, pid := range client.Value {
			name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)) // the process may have ended
			programs = append(programs, strings.TrimSpace(string(name)))
		}
	}
	var classes []xproto.GetPropertyCookie
	for _, window := range d.children(d.root) {
		classes = append(classes, xproto.GetProperty(d.conn, false, window, xproto.AtomWmClass, xproto.AtomString, 0, 16))
	}
	for _, cookie := range classes {
		if class, err := cookie.Reply(); err == nil { // the window may have closed
			instance, _, _ := strings.Cut(string(class.Value), "\x00")
			programs = append(programs, instance)
		}
	}
	return programs, nil
}

// VT is the server's virtual terminal, or zero if it has none.
func (d *Display) VT() uint32 {
	if vt := d.words(d.root, "XFree86_VT"); len(vt) > 0 {
		return vt[0]
	}
	return 0
}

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
	return err
}

// keyboardGrabbed asks for a grab on an unmapped window, which never succeeds and so
// disturbs no app. The server reports another client's grab before it looks at the window.
func (d *Display) keyboardGrabbed() (bool, error) {
	reply, err := xproto.GrabKeyboard(d.conn, false, d.clipboard.owner, xproto.TimeCurrentTime, xproto.GrabModeAsync, xproto.GrabModeAsync).Reply()
	if err != nil {
		return false, lost(err)
	}
	return reply.Status == xproto.GrabStatusAlreadyGrabbed, nil
}

// clientPrograms names the server's clients by their processes, and by the classes
// of their windows: i3lock forks after it connects, so its process is not known.
func (d *Display) clientPrograms() ([]string, error) {
	clients, err := res.QueryClientIds(d.conn, 1, []res.ClientIdSpec{{Mask: res.ClientIdMaskLocalClientPID}}).Reply()
	if err != nil {
		return nil, lost(err)
	}
	var programs []string
	for _, client := range clients.Ids {
		for _, pid := range client.Value {
			name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)) // the process may have ended
			programs = append(programs, strings.TrimSpace(string(name)))
		}
	}
	family, err := xproto.QueryTree(d.conn, d.root).Reply()
	if err != nil {
		return nil, lost(err)
	}
	var classes []xproto.GetPropertyCookie
	for _, window := range family.Children {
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

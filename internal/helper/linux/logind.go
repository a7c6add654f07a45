package linux

import (
	"context"
	"os"

	"github.com/godbus/dbus/v5"

	"tart-remote/internal/helper/linux/x11"
	"tart-remote/pkg/desktop/session"
)

const logind = "org.freedesktop.login1"

// logindSession is the properties of an org.freedesktop.login1.Session.
type logindSession struct {
	path                dbus.ObjectPath
	user, kind, display string
	vt                  uint32
	// own and onSeat are set only by logindSessions.
	own, onSeat                      bool
	active, closing, greeter, locked bool
}

// logindSessions is empty on a machine without logind.
func logindSessions(ctx context.Context, system *dbus.Conn) []logindSession {
	var listed []struct {
		ID         string
		UID        uint32
		User, Seat string
		Path       dbus.ObjectPath
	}
	manager := system.Object(logind, "/org/freedesktop/login1")
	if manager.CallWithContext(ctx, logind+".Manager.ListSessions", dbus.FlagNoAutoStart).Store(&listed) != nil {
		return nil
	}
	var sessions []logindSession
	for _, entry := range listed {
		if s, err := readLogindSession(ctx, system, entry.Path); err == nil {
			s.own, s.onSeat = int(entry.UID) == os.Getuid(), entry.Seat != ""
			sessions = append(sessions, s)
		}
	}
	return sessions
}

func readLogindSession(ctx context.Context, system *dbus.Conn, path dbus.ObjectPath) (logindSession, error) {
	var properties map[string]dbus.Variant
	err := system.Object(logind, path).CallWithContext(ctx, "org.freedesktop.DBus.Properties.GetAll", dbus.FlagNoAutoStart, logind+".Session").Store(&properties)
	return logindSession{
		path: path, user: valueOf[string](properties["Name"]), kind: valueOf[string](properties["Type"]),
		display: valueOf[string](properties["Display"]), vt: valueOf[uint32](properties["VTNr"]),
		active: valueOf[bool](properties["Active"]), closing: valueOf[string](properties["State"]) == "closing",
		greeter: valueOf[string](properties["Class"]) == "greeter", locked: valueOf[bool](properties["LockedHint"]),
	}, err
}

// valueOf is zero for a missing property.
func valueOf[T string | uint32 | bool](property dbus.Variant) T {
	value, _ := property.Value().(T)
	return value
}

// checkSeats fails if a screen shows a greeter, another user's session or Wayland.
func checkSeats(sessions []logindSession) error {
	for _, s := range sessions {
		switch {
		case !s.onSeat || !s.active:
		case s.greeter:
			return session.AtLoginWindow(userName())
		case !s.own:
			return session.OtherUser(s.user, userName())
		case s.kind == "wayland":
			return x11.ErrWayland
		}
	}
	return nil
}

package linux

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// startBus starts a private D-Bus daemon that stands for the system's bus and the session's.
func startBus(t *testing.T) (address string, conn *dbus.Conn) {
	testkit.Needs(t, "dbus-daemon")
	address = "unix:path=" + filepath.Join(testkit.ShortDir(t), "bus")
	daemon := testkit.Start(t, exec.Command("dbus-daemon", "--session", "--print-address", "--address", address))
	testkit.Eventually(t, "the bus is up", func() bool { return daemon.Stdout() != "" })
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", address)
	conn, err := dbus.Connect(address)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return address, conn
}

// serve offers one method. godbus takes it, and a property's value, untyped.
func serve(t *testing.T, conn *dbus.Conn, name string, path dbus.ObjectPath, owner, method string, answer any) {
	require.NoError(t, conn.ExportMethodTable(map[string]any{method: answer}, path, owner))
	_, err := conn.RequestName(name, dbus.NameFlagDoNotQueue)
	require.NoError(t, err)
}

// mockSession is a session of logind's at seat0.
type mockSession struct {
	user, class, kind, display string
	active, locked             bool
}

func serveLogind(t *testing.T, conn *dbus.Conn, sessions ...mockSession) {
	type listing struct {
		ID         string
		UID        uint32
		User, Seat string
		Path       dbus.ObjectPath
	}
	var listed []listing
	for i, s := range sessions {
		entry := listing{s.user, uint32(os.Getuid()), s.user, "seat0", dbus.ObjectPath("/org/freedesktop/login1/session/" + s.user)}
		if s.user != "me" {
			entry.UID++
		}
		listed = append(listed, entry)
		serve(t, conn, logind, entry.Path, "org.freedesktop.DBus.Properties", "GetAll", func(string) (map[string]any, *dbus.Error) {
			return map[string]any{
				"Name": s.user, "Class": s.class, "Type": s.kind, "Display": s.display, "VTNr": uint32(i + 1), "Active": s.active, "LockedHint": s.locked,
			}, nil
		})
	}
	serve(t, conn, logind, "/org/freedesktop/login1", logind+".Manager", "ListSessions", func() ([]listing, *dbus.Error) { return listed, nil })
}

var (
	greeter = mockSession{user: "gdm", class: "greeter", active: true}
	visitor = mockSession{user: "visitor", display: ":1", active: true}
)

func TestLogindSaysWhyADisplayCannotTakeInput(t *testing.T) {
	_, conn := startBus(t)
	background := mockSession{user: "me", display: ":0"}
	for cause, sessions := range map[string][]mockSession{
		"screen is locked":         {{user: "me", active: true, locked: true}}, // found by its virtual terminal
		"login window":             {background, greeter},
		"another user, visitor":    {background, visitor},
		"another virtual terminal": {background},
	} {
		serveLogind(t, conn, sessions...)
		monitor := loginMonitor{display: ":0", vt: 1, sessionBuses: func() []string { return nil }}
		assert.ErrorContains(t, monitor.check(t.Context()), cause)

		serveLogind(t, conn, mockSession{user: "me", display: ":0", active: true})
		assert.NoError(t, monitor.check(t.Context()))
	}

	serveLogind(t, conn, visitor)
	virtual := loginMonitor{display: ":99", sessionBuses: func() []string { return nil }}
	assert.NoError(t, virtual.check(t.Context()), "a display that is on no seat, such as Xvnc's")
}

func TestAnAbandonedCheckDoesNotHideALockFromTheNext(t *testing.T) {
	_, conn := startBus(t)
	serveLogind(t, conn, mockSession{user: "me", display: ":0", active: true, locked: true})
	abandoned, cancel := context.WithCancel(t.Context())
	cancel()
	monitor := loginMonitor{display: ":0", sessionBuses: func() []string { return nil }}
	for _, when := range []string{"while it looks for the session", "while it reads the session"} {
		require.Error(t, monitor.check(abandoned), when)
		assert.ErrorContains(t, monitor.check(t.Context()), "locked (according to logind)", when)
	}
}

func TestWithoutADesktopWhatTheScreenShowsIsNamed(t *testing.T) {
	_, conn := startBus(t)
	proc := t.TempDir()
	assert.NoError(t, consoleInUse(proc))
	require.NoError(t, os.Mkdir(filepath.Join(proc, "7"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(proc, "7", "cmdline"), []byte("/usr/sbin/lightdm-gtk-greeter\x00"), 0o600))
	assert.ErrorContains(t, consoleInUse(proc), "login window", "without logind")

	for cause, s := range map[string]mockSession{"login window": greeter, "another user, visitor": visitor, "Wayland": {user: "me", kind: "wayland", active: true}} {
		serveLogind(t, conn, s)
		assert.ErrorContains(t, consoleInUse(t.TempDir()), cause)
	}
}

func TestAnActiveScreenSaverCountsAsALock(t *testing.T) {
	address, conn := startBus(t)
	var active atomic.Bool
	const name = "org.gnome.ScreenSaver"
	serve(t, conn, name, "/org/gnome/ScreenSaver", name, "GetActive", func() (bool, *dbus.Error) { return active.Load(), nil })
	monitor := loginMonitor{display: ":0", sessionBuses: func() []string { return []string{address} }}

	assert.NoError(t, monitor.check(t.Context()))
	active.Store(true)
	assert.ErrorContains(t, monitor.check(t.Context()), "screen is locked ("+name)
}

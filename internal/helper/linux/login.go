package linux

import (
	"context"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/session"
)

const (
	// busLimit is how long logind or a screen saver may take to answer.
	busLimit = 5 * time.Second
	// reconnectAfter keeps a machine without a bus from looking for it at each input.
	reconnectAfter = 5 * time.Second
)

// screenSavers are the D-Bus services of KDE and light-locker, GNOME, Cinnamon,
// MATE and Xfce. Each has an interface of its name, on the path of its name.
var screenSavers = []string{
	"org.freedesktop.ScreenSaver", "org.gnome.ScreenSaver", "org.cinnamon.ScreenSaver", "org.mate.ScreenSaver", "org.xfce.ScreenSaver",
}

// loginMonitor asks logind and the desktop's screen saver about one X display.
// It keeps its connections, because it runs before each input.
type loginMonitor struct {
	display string
	// vt is the X server's virtual terminal, or zero.
	vt           uint32
	sessionBuses func() []string

	mu        sync.Mutex
	connected time.Time
	system    *dbus.Conn
	sessions  []*dbus.Conn
	// path is the display's session in logind, if it has one.
	path dbus.ObjectPath
}

func (m *loginMonitor) check(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, busLimit)
	defer cancel()
	defer func() {
		if ctx.Err() != nil { // the session may have been missed, so the next check looks at once
			m.connected = time.Time{}
		}
	}()
	if time.Since(m.connected) > reconnectAfter {
		m.connect(ctx)
	}
	if m.path != "" {
		if s, err := readLogindSession(ctx, m.system, m.path); err != nil {
			m.path, m.connected = "", time.Time{} // it has ended, as a greeter's does at a login
		} else if err := m.checkSession(ctx, s); err != nil {
			return err
		}
	}
	for _, bus := range m.sessions {
		if name := activeScreenSaver(ctx, bus); name != "" {
			return session.Locked(name + " is active")
		}
	}
	if ctx.Err() != nil {
		return api.Errorf(api.Failed, "cannot tell whether the screen is locked: logind or the screen saver did not answer in %s", busLimit).
			WithFix("look at the machine with `tart-remote screenshot`, and try again")
	}
	return nil
}

// sessionBus is the address of the first of the desktop's buses that answers.
func (m *loginMonitor) sessionBus() string {
	for _, address := range m.sessionBuses() {
		if bus, err := dbus.Connect(address); err == nil {
			bus.Close()
			return address
		}
	}
	return ""
}

// connect makes the connections that are missing. Any of them may be absent for good.
func (m *loginMonitor) connect(ctx context.Context) {
	m.connected = time.Now()
	if m.system == nil || !m.system.Connected() {
		m.path = ""
		m.system, _ = dbus.ConnectSystemBus()
	}
	if m.system != nil && m.path == "" {
		for _, s := range logindSessions(ctx, m.system) {
			// GDM does not tell logind the display.
			if !s.closing && (s.display == m.display || m.vt != 0 && s.vt == m.vt) {
				m.path = s.path
			}
		}
	}
	m.sessions = slices.DeleteFunc(m.sessions, func(bus *dbus.Conn) bool { return !bus.Connected() })
	if len(m.sessions) == 0 {
		for _, address := range m.sessionBuses() {
			if bus, err := dbus.Connect(address); err == nil {
				m.sessions = append(m.sessions, bus)
			}
		}
	}
}

func (m *loginMonitor) checkSession(ctx context.Context, s logindSession) error {
	switch {
	case !s.active:
		if err := checkSeats(logindSessions(ctx, m.system)); err != nil {
			return err
		}
		return api.Errorf(api.Failed, "the machine's screen shows another virtual terminal, not the desktop of %s", userName()).
			WithSession(api.OtherTerminal).WithFix("switch back to the desktop at the machine")
	case s.greeter:
		return session.AtLoginWindow(userName())
	case s.locked:
		return session.Locked("according to logind")
	}
	return nil
}

// activeScreenSaver starts none of the services. One that is absent, or lacks the
// method as GNOME's org.freedesktop.ScreenSaver does, is not active.
func activeScreenSaver(ctx context.Context, bus *dbus.Conn) string {
	answers := make(chan *dbus.Call, len(screenSavers))
	for _, name := range screenSavers {
		path := dbus.ObjectPath("/" + strings.ReplaceAll(name, ".", "/"))
		bus.Object(name, path).GoWithContext(ctx, name+".GetActive", dbus.FlagNoAutoStart, answers)
	}
	for range screenSavers {
		var active bool
		if call := <-answers; call.Store(&active) == nil && active {
			return call.Destination
		}
	}
	return ""
}

// consoleInUse says what the screen shows when the user has no X desktop, if that is known.
func consoleInUse(proc string) error {
	ctx, cancel := context.WithTimeout(context.Background(), busLimit)
	defer cancel()
	if system, err := dbus.ConnectSystemBus(dbus.WithContext(ctx)); err == nil {
		defer system.Close()
		if sessions := logindSessions(ctx, system); len(sessions) > 0 {
			return checkSeats(sessions)
		}
	}
	// Without logind, go by names such as lightdm-gtk-greeter and sddm-greeter.
	files, _ := filepath.Glob(filepath.Join(proc, "[0-9]*", "cmdline")) // the pattern is valid
	for _, file := range files {
		line, _ := os.ReadFile(file) // the process may have ended
		if program, _, _ := strings.Cut(string(line), "\x00"); strings.Contains(filepath.Base(program), "-greeter") {
			return session.AtLoginWindow(userName())
		}
	}
	return nil
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "user " + strconv.Itoa(os.Getuid())
}

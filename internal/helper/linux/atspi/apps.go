package atspi

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/godbus/dbus/v5"

	"tart-remote/internal/helper/tree"
)

// toolkit is what made an app's tree. Each has faults of its own.
type toolkit int

const (
	otherToolkit toolkit = iota
	gtk3
	gtk4
	qt
	java
	libreOffice
	chromium
	gecko
)

func (t toolkit) isBrowser() bool { return t == chromium || t == gecko }

// app is a program on the bus.
type app struct {
	root reference
	pid  int
	// toolkit is zero until the app has answered.
	toolkit atomic.Pointer[toolkit]
	// primed says that a browser has been asked for every kind of fact.
	primed atomic.Bool
	// popups are the last few that FindPopup found.
	popups atomic.Pointer[[]reference]

	mu sync.Mutex
	// firstSeen has the elements that ignore clicks while they are new.
	firstSeen map[reference]time.Time
}

// firstSaw is the time of the first call for an element.
func (a *app) firstSaw(element reference) time.Time {
	const kept = 1000
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, seen := a.firstSeen[element]; !seen {
		if len(a.firstSeen) == 0 || len(a.firstSeen) > kept {
			a.firstSeen = map[reference]time.Time{}
		}
		a.firstSeen[element] = time.Now()
	}
	return a.firstSeen[element]
}

// appsOf lists the apps that may own a window. It goes by process, which the bus can tell
// without asking apps that may hang. A sandboxed app talks through a proxy, and is
// found by its window's title.
func (b *Bus) appsOf(ctx context.Context, conn *dbus.Conn, roots []reference, surface tree.Surface) []*app {
	var own, proxied []*app
	for _, root := range slices.Backward(roots) {
		a := b.remember(ctx, conn, root)
		switch {
		case a == nil:
		case a.pid == surface.PID:
			own = append(own, a)
		case surface.PID == 0 || isProxy(a.pid):
			proxied = append(proxied, a)
		}
	}
	if len(own) > 0 {
		return own
	}
	return slices.DeleteFunc(proxied, func(a *app) bool { return !hasWindow(ctx, object{conn, a.root}, surface.Title) })
}

func (b *Bus) remember(ctx context.Context, conn *dbus.Conn, root reference) *app {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.known[root.App] == nil {
		var pid uint32
		if conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetConnectionUnixProcessID", 0, root.App).Store(&pid) != nil {
			return nil
		}
		b.known[root.App] = &app{root: root, pid: int(pid)}
	}
	return b.known[root.App]
}

func isProxy(pid int) bool {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return string(name) == "xdg-dbus-proxy\n"
}

func hasWindow(ctx context.Context, root object, title string) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return slices.ContainsFunc(children(ctx, root), func(child reference) bool { return name(ctx, object{root.conn, child}) == title })
}

func (a *app) identify(ctx context.Context, conn *dbus.Conn) toolkit {
	if known := a.toolkit.Load(); known != nil {
		return *known
	}
	root := object{conn, a.root}
	made, err := property[string](ctx, root, "Application", "ToolkitName")
	found := map[string]toolkit{"gtk": gtk3, "qt": qt, "j2se-access-bridge": java, "vcl": libreOffice, "chromium": chromium, "gecko": gecko}[strings.ToLower(made)]
	switch {
	case found == gtk3 && strings.HasPrefix(optional(property[string](ctx, root, "Application", "Version")), "4."):
		found = gtk4
	case found == gtk3 && name(ctx, root) == "soffice":
		found = libreOffice
	}
	if err == nil && ctx.Err() == nil {
		a.toolkit.Store(&found)
	}
	return found
}

// fixFor says how to give a tree to the app of a window that has none.
func fixFor(surface tree.Surface) string {
	return fmt.Sprintf("Chromium, Electron, Firefox, Qt and Java apps have an accessibility tree only if they start with it: "+
		"run `tart-remote quit %s`, and start it again with `tart-remote open`", shellescape.Quote(surface.App))
}

package desktop_test

import (
	"testing"

	"tart-remote/internal/testkit/native"
)

func TestOpenDetachesAProgramInTheDesktopSession(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm := desktop.Attach(t)
	desktop.WriteFile(`open/it's "an" app`, "#!/bin/sh\necho $$ >~/pid; printf %s \"$DISPLAY $DBUS_SESSION_BUS_ADDRESS\" >~/seen; exec sleep 600\n")
	desktop.WriteFile("open/broken", "#!/bin/sh\necho no licence >&2; exit 3\n")
	desktop.Shell("chmod +x open/*")

	vm.Run("open", `~/open/it's "an" app`).OK(t)
	desktop.Witness().AwaitFile("seen", ":0 unix:path=/run/user/1000/bus")
	vm.Run("open", "open/broken").Exits(t, 1, "code 3", "no licence")
	vm.Run("open", "no-such-app").Exits(t, 1, "no program or file")
	desktop.Shell("kill -0 $(cat pid)") // it must still run
}

func TestOpenHandsAURLToItsApp(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm := desktop.Attach(t)
	desktop.WriteFile("/tmp/url-app", "#!/bin/sh\nprintf %s \"$1\" >/tmp/opened-url\n")
	desktop.Shell("chmod +x /tmp/url-app")
	desktop.WriteFile(".local/share/applications/url-app.desktop", "[Desktop Entry]\nType=Application\nName=x\nExec=/tmp/url-app %u\n")
	desktop.WriteFile(".config/mimeapps.list", "[Default Applications]\nx-scheme-handler/demo=url-app.desktop\n")

	vm.Run("open", "demo://host/?a=1&b='2'").OK(t)
	desktop.Witness().AwaitFile("/tmp/opened-url", "demo://host/?a=1&b='2'")
	vm.Run("open", "unknown://host").Exits(t, 1, "cannot open")
}

func TestTheIDECommandsSayThatTheyNeedAMac(t *testing.T) {
	t.Parallel()
	vm := native.New(t, native.Options{}).Attach(t)
	missing := "file://" + t.TempDir() + "/releases"

	vm.Run("start-ide", "--ide-releases", missing).Exits(t, 1, "needs a macOS guest")
	vm.Run("cache-setup", "--ide-releases", missing, "--cache-dir", t.TempDir()).Exits(t, 1, "is for a Mac")
}

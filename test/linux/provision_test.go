package linux_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProvisionDoesWhatAppliesToLinux(t *testing.T) {
	guest := sharedVM(t)
	script := filepath.Join(t.TempDir(), "setup.sh")
	require.NoError(t, os.WriteFile(script, []byte("echo \"size $TART_DISPLAY_SIZE.\"\r\n"), 0o600))
	result := guest.Run("provision", "--provision", script).Exits(t, 0, "capture", "input", "size 1280x800.")
	assert.NotContains(t, result.Stderr, "failed")
	assert.Equal(t, "yes", guest.Status("provisioned"))
	guest.Run("permission", "grant", "camera", "com.example.App").Exits(t, 1, "only macOS")
}

func TestOpenDetachesAProgramInTheDesktopSession(t *testing.T) {
	guest := sharedVM(t)
	guest.Shell(`mkdir -p open && cd open &&
		printf '#!/bin/sh\necho $$ >~/open/pid; printf %%s "$DISPLAY $DBUS_SESSION_BUS_ADDRESS" >~/open/seen; exec sleep 600\n' >"it's \"an\" app" &&
		printf '#!/bin/sh\necho no licence >&2; exit 3\n' >broken && chmod +x *`)
	t.Cleanup(func() { guest.Shell("kill $(cat open/pid) && rm -r open") }) // it must still run

	guest.Run("open", `~/open/it's "an" app`).OK(t)
	awaitFile(guest, "open/seen", ":0 unix:path=/run/user/1000/bus")
	guest.Run("open", "open/broken").Exits(t, 1, "code 3", "no licence")
	guest.Run("open", "no-such-app").Exits(t, 1, "no program or file")
}

func TestOpenHandsAURLToItsApp(t *testing.T) {
	guest := sharedVM(t)
	guest.Shell(`mkdir -p .local/share/applications .config &&
		printf '#!/bin/sh\nprintf %%s "$1" >/tmp/opened-url\n' >/tmp/url-app && chmod +x /tmp/url-app &&
		printf '[Desktop Entry]\nType=Application\nName=x\nExec=/tmp/url-app %%u\n' >.local/share/applications/url-app.desktop &&
		printf '[Default Applications]\nx-scheme-handler/demo=url-app.desktop\n' >.config/mimeapps.list`)
	t.Cleanup(func() { guest.Shell("rm .config/mimeapps.list .local/share/applications/url-app.desktop") })

	guest.Run("open", "demo://host/?a=1&b='2'").OK(t)
	awaitFile(guest, "/tmp/opened-url", "demo://host/?a=1&b='2'")
	guest.Run("open", "unknown://host").Exits(t, 1, "cannot open")
}

func TestWhatNeedsAMacSaysSo(t *testing.T) {
	guest := sharedVM(t)
	missing := "file://" + t.TempDir() + "/releases"

	guest.Run("start-ide", "--ide-releases", missing).Exits(t, 1, "needs a macOS guest")
	guest.Run("cache-setup", "--ide-releases", missing, "--cache-dir", t.TempDir()).Exits(t, 1, "is for a Mac")
}

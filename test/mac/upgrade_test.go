package mac_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

func TestWhatTheFirstReleaseMadeOpensUnderThisBuild(t *testing.T) {
	t.Parallel()
	released := testkit.Released(t)
	mac := standin.New(t, standin.Options{Cliclick: true, NoTartRemote: true, GuestPassword: "hunter2"})
	mac.Install(released, "~/bin/tart-remote")
	old := newVM(t, mac, "Running", "TART_OWNER=ada", "TART_PASS=hunter2", "TART_DRIVER=stock")
	old.run("vm-up", "--ttl", "1h", "--display", "1024x768").OK(t)
	old.run("provision").OK(t)
	old.run("guest", "echo saved >note.txt").OK(t)
	old.run("snapshot", "save", "base").OK(t)
	old.run("vm-create", "--vm", "stopped", "--cpu", "2").OK(t)
	old.run("trace", "start").OK(t)
	old.run("open", "note.txt").OK(t)
	old.run("type", "before").OK(t)
	boot := old.guest()

	mac.Install(testkit.Binary(t), "~/bin/tart-remote")

	// The password and the settings must now come from the records.
	v := newVM(t, mac, "Running", "TART_OWNER=ada")
	assert.Subset(t, strings.Fields(v.run("vm-status").OK(t).Stdout),
		[]string{"running=yes", "provisioned=yes", "managed=yes", "owner=ada", "ttl=1h0m0s", "display=1024x768"})
	v.with("TART_OWNER=bob").run("type", "never").Exits(t, 4, "belongs to ada")
	v.run("type", "after").OK(t)
	assert.Contains(t, boot.Text(), "beforeafter")
	v.run("trace", "stop", "~/trace").OK(t)
	assert.Regexp(t, `(?s)\nopen note.txt\n.*type before\n.*type after\n`, mac.ReadFile("~/trace/replay.txt"))

	v.run("guest", "echo changed >note.txt").OK(t)
	v.run("snapshot", "restore", "base").OK(t)
	assert.Equal(t, "saved", v.run("guest", "cat note.txt").OK(t).Line())
	v.run("vm-gc").OK(t)

	stopped := newVM(t, mac, "stopped", "TART_OWNER=ada")
	stopped.run("vm-up").OK(t)
	assert.Equal(t, "2", stopped.status("cpu"))
	copied := newVM(t, mac, "copy")
	copied.run("vm-up", "--from", "base").OK(t)
	assert.Equal(t, "saved", copied.run("guest", "cat note.txt").OK(t).Line())

	// Callers of both releases share a Mac.
	mac.Install(released, "~/bin/tart-remote")
	assert.Equal(t, "yes", copied.status("managed"))
	assert.Equal(t, "saved", copied.run("guest", "cat note.txt").OK(t).Line())
}

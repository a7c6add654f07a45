package mac_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

func TestARecordingOutlivesTheGuestThatMadeIt(t *testing.T) {
	t.Parallel()
	booted := bootedVM(t, standin.Options{Cliclick: true}, "TART_DISPLAY=1024x768")
	// A snapshot must not bring back the recording that ran when it was saved.
	for _, interruption := range [][][]string{
		{{"snapshot", "save", "clean"}},
		{{"snapshot", "restore", "clean"}},
		{{"vm-down"}, {"vm-up"}},
		{{"vm-up", "--driver", "stock"}},
	} {
		t.Run(strings.Join(interruption[0], " "), func(t *testing.T) {
			v := booted.in(t)
			v.run("record", "start").OK(t)
			v.run("type", "before").OK(t)
			for _, command := range interruption {
				v.run(command...).OK(t)
			}
			v.run("record", "start").Exits(t, 1, "record stop")
			v.mac.Run(v.line("record", "stop")+" 1</dev/null").Exits(t, 1, "the VM keeps it")
			assert.Greater(t, playable(t, v.run("record", "stop").Exits(t, 0, "ended early").Stdout).Streams[0].Frames, 1)
			v.run("record", "stop").Exits(t, 1, "no recording")
		})
	}

	t.Run("a host that cannot store it", func(t *testing.T) {
		v := booted.in(t)
		v.run("record", "start").OK(t)
		v.mac.Run("chmod u-w ~/.tart-remote/vms/x").OK(t)
		v.run("vm-down").Exits(t, 1, "its recording would be lost")
		v.run("snapshot", "restore", "clean").Exits(t, 1, "its recording would be lost")
		v.mac.Run("chmod u+w ~/.tart-remote/vms/x").OK(t)
		playable(t, v.run("record", "stop").OK(t).Stdout)
	})
}

func TestNoRecordingStaysOnAMacThatIsDetached(t *testing.T) {
	t.Parallel()
	v, g := spareMac(t, standin.Options{})
	v.attach().OK(t)
	v.run("record", "start").OK(t)
	v.run("vm-down").OK(t)
	assert.False(t, g.Exists("/tmp/tart-remote-recording"))
	v.run("vm-up").OK(t)
	playable(t, v.run("record", "stop").OK(t).Stdout)

	v.run("record", "start").OK(t)
	v.run("vm-gc").OK(t)
	assert.False(t, g.Exists("/tmp/tart-remote-recording"))
	testkit.Eventually(t, "nothing records", func() bool { return len(g.Find("screencapture")) == 0 })
}

package provision

import (
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

func TestADesktopThatHasEndedIsToldFromNone(t *testing.T) {
	machine := native.New(t, native.Options{NoDesktop: true})
	look := func() testkit.Result {
		return machine.Run(shellescape.QuoteCommand([]string{"sh", "-c", linuxSession + linuxDesktopScript, "sh", "", ""}))
	}
	assert.Equal(t, "none", look().OK(t).Line())

	machine.Shell("mkdir -p .local/share/xorg && touch -d 2001-01-01 .local/share/xorg/Xorg.0.log")
	assert.Equal(t, "none", look().OK(t).Line(), "X ran in an earlier boot")
	machine.Shell("touch .local/share/xorg/Xorg.0.log")
	assert.Equal(t, "ended", look().OK(t).Line(), "X crashed before anyone looked")
	machine.Shell("rm .local/share/xorg/Xorg.0.log")

	machine.StartDesktop()
	assert.Empty(t, look().OK(t).Line())

	machine.Shell(`kill -STOP $(ps -o ppid= -C openbox); kill -KILL "$(pgrep -x openbox)"; while pgrep -r D,R,S -x openbox; do sleep 0.1; done`)
	look().Exits(t, 1, "no window manager")

	machine.Shell(`kill "$(pgrep -x Xvfb)"; while pgrep -r D,R,S -x Xvfb; do sleep 0.1; done`)
	assert.Equal(t, "ended", look().OK(t).Line())
}

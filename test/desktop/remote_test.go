package desktop_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/native"
)

func TestADesktopIsDrivenThroughItsHostsRealSSHD(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm, sshd := desktop.Attach(t), testkit.StartSSHD(t)
	login := "export TART_STATE_DIR=" + shellescape.Quote(vm.State) + "\necho a banner\n"
	require.NoError(t, os.WriteFile(filepath.Join(sshd.Home, ".bashrc"), []byte(login), 0o644))

	for i, transport := range caller.Transports() {
		t.Run(string(transport), func(t *testing.T) {
			desktop := desktop.In(t)
			c := caller.New(t, transport, sshd.Config(t, caller.Host, sshd.Port)).With("TART_VM=" + vm.Name)

			c.Run("move", fmt.Sprint(600+i), "400").OK(t)
			assert.Contains(t, desktop.Shell("xdotool getmouselocation"), fmt.Sprintf("x:%d y:400 ", 600+i))

			c.Run("screenshot", "shot.png").OK(t)
			assert.Equal(t, native.Width, testkit.PNG(t, c.ReadFile("shot.png")).Bounds().Dx())

			// The picture is the caller's file, and the pointer is not in it.
			c.Run("move", "20", "20").OK(t)
			c.Run("expect", "--image", "shot.png").OK(t)
			c.Run("expect", "--image", "shot.png", "--region", "0,0,9,9", "--timeout", "1ms", "--screenshot", "failed.png").Exits(t, 5, "is 9x9")
			assert.Equal(t, 9, testkit.PNG(t, c.ReadFile("failed-actual.png")).Bounds().Dx())

			// This machine has GNU tar, where the stand-in Mac has bsdtar.
			defer desktop.Shell("chmod -R u+w 'a: b'; rm -r 'a: b'")
			testkit.WriteBundle(t, c.Path("Demo.app"))
			c.Run("push", "Demo.app", "~/a: b/").OK(t)
			c.Run("pull", "a: b/Demo.app", "back").OK(t)
			assert.Equal(t, testkit.Tree(t, c.Path("Demo.app")), testkit.Tree(t, c.Path("back")))
		})
	}
}

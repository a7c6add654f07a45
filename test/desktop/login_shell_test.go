package desktop_test

import (
	"path/filepath"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/native"
)

func TestEveryLoginShellWorksAndItsGreetingIsDropped(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	const greeting = "echo Welcome; sh -c 'echo Beware >&2'\n"
	const text = "it's !! \\ \\\\n \\0101 $HOME `id` \"ü\" {a,b} %s #\nnext\\\n"
	setShell := func(t *testing.T, path string) {
		desktop.RunAsRoot("sed -i '/^" + native.User + ":/s|[^:]*$|" + path + "|' /etc/passwd").OK(t)
	}

	for shell, startup := range map[string]string{"bash": ".bashrc", "fish": ".config/fish/config.fish", "tcsh": ".tcshrc"} {
		t.Run(shell, func(t *testing.T) {
			testkit.Needs(t, shell)
			desktop := desktop.In(t)
			desktop.WriteFile(startup, greeting)
			setShell(t, "/usr/bin/"+shell)

			c := caller.New(t, caller.SystemSSH, desktop.Config(t, caller.Host, desktop.Port))
			assert.JSONEq(t, "[]", c.Run("ls", "--json").OK(t).Stdout, "as a host")

			vm := desktop.Attach(t, "--driver", "helper")
			vm.Run("move", "61", "40").OK(t)
			assert.Contains(t, desktop.Shell("xdotool getmouselocation"), "x:61 y:40 ")
			vm.Run("move", "1", "1").OK(t)
			for _, args := range [][]string{{"exec", "--", "printf", "%s", text}, {"guest", "x=" + shellescape.Quote(text) + `; printf %s "$x$*"`}} {
				result := vm.Run(args...).OK(t)
				assert.Equal(t, text, result.Stdout)
				assert.Empty(t, result.Stderr)
			}
			const withParam = "param V\nguest printf %s ${V} \"${V}\"\nguest 'cd /; printf %s ${V}'"
			assert.Equal(t, text+text+text, vm.Feed(withParam, "do", "--var", "V="+text).OK(t).Stdout)
			failed := vm.Feed(text, "guest", "cat >&2; exit 42").Exits(t, 42)
			assert.Equal(t, text, failed.Stderr)
			assert.Contains(t, vm.Run("guest", "--tty", "tty").OK(t).Stdout, "/dev/pts/")
			assert.Regexp(t, "(^|\n)read\n", vm.Feed("echo read\n", "guest").OK(t).Stdout, "the login shell itself")
			vm.Run("exec", "--", "true", strings.Repeat("x", 100<<10)).OK(t)

			local := t.TempDir()
			testkit.WriteBundle(t, local+"/out")
			vm.Run("push", local+"/out", shell+text).OK(t)
			require.DirExists(t, desktop.Path(shell+text))
			assert.Empty(t, vm.Run("pull", shell+text, filepath.Join(local, "back")).OK(t).Stderr)
			assert.Equal(t, testkit.Tree(t, local+"/out"), testkit.Tree(t, local+"/back"))
			testkit.Unseal(t, local+"/back")

			sleeping := func() bool { return desktop.Run("pgrep -f '^sleep 86400'").Code == 0 }
			for _, end := range []func(*testkit.Process){
				func(command *testkit.Process) { command.Kill() },
				func(*testkit.Process) { testkit.KillOnly(t, vm.Supervisors()) },
			} {
				command := vm.Start("guest", "sleep 86400; true")
				testkit.Eventually(t, "the command runs", sleeping)
				end(command)
				testkit.Eventually(t, "the command has been killed", func() bool { return !sleeping() })
			}
		})
	}

	t.Run("a shell that runs nothing is named as the cause", func(t *testing.T) {
		setShell(t, "/usr/sbin/nologin")
		refused := testkit.NewVM(t, "x").Run("vm-up", "--ssh", native.Alias, "--ssh-config", desktop.SSHConfig)
		assert.NotContains(t, refused.Exits(t, 1, "login shell", "not available").Stderr, "cannot log in")
	})
}

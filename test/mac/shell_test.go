package mac_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
)

func TestGuestAndExecPassEverythingThrough(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true})
	binary := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(binary)

	t.Run("stdin, its end, binary output, stderr and the code", func(t *testing.T) {
		const script = "cat; echo trouble >&2; exit 42"
		for _, args := range [][]string{{"guest", script}, {"exec", "--", "sh", "-c", script}} {
			result := v.in(t).feed(string(binary), args...).Exits(t, 42)
			assert.True(t, result.Stdout == string(binary), "%s changed the bytes", args[0])
			assert.Equal(t, "trouble\n", result.Stderr)
		}
	})

	t.Run("the unreadable stdin of nohup is an empty one", func(t *testing.T) {
		assert.Equal(t, "done\n", v.in(t).mac.SSH(v.line("guest", "cat; echo done")+" 0>/dev/null").OK(t).Stdout)
	})

	t.Run("exec's arguments arrive exactly", func(t *testing.T) {
		args := []string{"", "two words", "it's", `"$HOME"`, "*", "=ls", "~", "a\nb", "--json", "é", `\`, "!x"}
		result := v.in(t).run(append([]string{"exec", "printf", `%s\0`}, args...)...).OK(t)
		assert.Equal(t, strings.Join(args, "\x00")+"\x00", result.Stdout)
		v.in(t).run("exec", "--", "no-such-program").Exits(t, 127, "no-such-program")
	})

	t.Run("guest joins its words for the shell, with Homebrew on PATH", func(t *testing.T) {
		result := v.in(t).run("guest", "echo", "$USER", "&&", "command", "-v", "brew", "--json").Stdout
		assert.Equal(t, "admin\n/opt/homebrew/bin/brew\n", result)
		v.in(t).run("guest", "kill -TERM $$").Exits(t, 128+int(syscall.SIGTERM))
	})

	t.Run("zsh leaves a job that holds its output", func(t *testing.T) {
		v := v.in(t)
		result := v.run("guest", "--leave-jobs", "nohup sleep 86397 & print -r -- ${ZSH_VERSION:+zsh}; command -v brew; exit 3").Exits(t, 3)
		assert.Equal(t, "zsh\n/opt/homebrew/bin/brew\n", result.Stdout)
		assert.Len(t, v.guest().Find("sleep 86397"), 1)
	})

	t.Run("a failure of its own is 125", func(t *testing.T) {
		newVM(t, v.mac, "absent").run("exec", "true").Exits(t, 125, "absent")
	})

	t.Run("other commands leave stdin unread", func(t *testing.T) {
		var script []string
		for _, args := range [][]string{{"vm-up"}, {"vm-status"}, {"click", "9", "9"}, {"type", "x"}, {"key", "tab"}, {"screenshot", "-"}} {
			script = append(script, v.line(args...)+" >/dev/null")
		}
		cmd := v.mac.SSHCommand(strings.Join(append(script, "cat"), " && "))
		cmd.Stdin = strings.NewReader("the rest of a script\n")
		assert.Equal(t, "the rest of a script\n", testkit.Run(t, cmd).OK(t).Stdout)
	})

	t.Run("guest without words is a terminal, in which Ctrl-C reaches the guest", func(t *testing.T) {
		v := v.in(t)
		cmd := v.mac.SSHCommand("stty rows 31 cols 99; "+v.line("guest"), "-tt")
		keyboard, err := cmd.StdinPipe()
		require.NoError(t, err)
		terminal := testkit.Start(t, cmd)
		fmt.Fprint(keyboard, "stty size; sleep 86398\n")
		testkit.Eventually(t, "the command runs", func() bool { return len(v.guest().Find("sleep 86398")) > 0 })
		fmt.Fprint(keyboard, "\x03")
		testkit.Eventually(t, "the command has ended", func() bool { return len(v.guest().Find("sleep 86398")) == 0 })
		fmt.Fprint(keyboard, "exit 7\n")
		assert.Contains(t, terminal.Wait().Exits(t, 7).Stdout, "31 99")
	})

	t.Run("a command ends when nobody reads its output", func(t *testing.T) {
		v := v.in(t)
		assert.Equal(t, "again\n", v.mac.SSH(v.line("exec", "yes", "again")+" | head -1").OK(t).Stdout)
		testkit.Eventually(t, "the command has ended", func() bool { return len(v.guest().Find("yes again")) == 0 })
	})

	t.Run("a command ends with its caller", func(t *testing.T) {
		v := v.in(t)
		caller := v.start("exec", "sleep", "86399")
		testkit.Eventually(t, "the command runs", func() bool { return len(v.guest().Find("sleep 86399")) > 0 })
		caller.Kill()
		testkit.Eventually(t, "the command has ended", func() bool { return len(v.guest().Find("sleep 86399")) == 0 })
	})
}

// The guest's sshd allows ten sessions to a connection.
func TestThirtyCommandsRunAtOnceAndDoNotHoldUpAClick(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true})
	const commands = 30
	// Each waits for the end of this one stdin.
	cmd := v.mac.SSHCommand(fmt.Sprintf(`exec 3<&0; for i in {1..%d}; do { %s $i <&3 || echo failed } & done; wait`,
		commands, v.line("exec", "sh", "-c", `echo "$0"; cat`)))
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	all := testkit.Start(t, cmd)
	testkit.Eventually(t, "all of them have begun", func() bool { return strings.Count(all.Stdout(), "\n") >= commands })

	v.run("click", "50", "60").OK(t)
	assert.Len(t, v.guest().Events(spec.Down), 1)
	assert.True(t, all.Running())

	require.NoError(t, stdin.Close())
	var want []string
	for i := range commands {
		want = append(want, strconv.Itoa(i+1))
	}
	assert.ElementsMatch(t, want, strings.Fields(all.Wait().OK(t).Stdout), all.Stderr())
}

// startLongCommand returns once a command that never ends is running in the guest.
func (v vm) startLongCommand() *testkit.Process {
	v.t.Helper()
	long := v.start("guest", "echo begun; sleep 86400")
	testkit.Eventually(v.t, "the command has begun", func() bool { return long.Stdout() != "" })
	return long
}

func TestADeadGuestIsAnErrorAndNoHang(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]func(*standin.Guest){"hung": (*standin.Guest).Hang, "crashed": (*standin.Guest).Crash} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			v := bootedVM(t, standin.Options{Cliclick: true})
			long := v.startLongCommand()
			kill(v.guest())
			died := time.Now()
			command, click := v.start("exec", "true"), v.start("click", "5", "5")
			long.Wait().Exits(t, 125)
			command.Wait().Exits(t, 125)
			assert.NotZero(t, click.Wait().Code)
			// The promise is 15 s; the rest allows for a busy machine.
			assert.Less(t, time.Since(died), 25*time.Second)
		})
	}
}

func TestAKilledSupervisorIsReplaced(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true})
	guest, long := v.guest(), v.startLongCommand()
	stubborn := v.start("guest", "trap '' TERM; echo begun; sleep 86401; true")
	testkit.Eventually(t, "the command has begun", func() bool { return stubborn.Stdout() != "" })
	v.run("guest", "sleep 86402 >/dev/null 2>&1 &").OK(t)
	v.mac.Signal("supervise", syscall.SIGKILL)
	long.Wait().Exits(t, 125)
	stubborn.Wait().Exits(t, 125)
	testkit.Eventually(t, "the commands that failed have ended", func() bool {
		return len(guest.Find("sleep 86400"))+len(guest.Find("sleep 86401")) == 0
	})
	assert.Len(t, guest.Find("sleep 86402"), 1, "what a finished command left in the background stays")

	assert.Equal(t, "again", v.typedBy(func() { v.run("type", "again").OK(t) }))
	assert.True(t, guest.Running(), "it is still the same boot")
	testkit.Eventually(t, "one supervisor is left", func() bool { return len(v.mac.Find("supervise")) == 1 })

	// The connection that started it has ended, and with that its exemption from Local Network Privacy.
	calls := len(v.mac.Calls())
	v.run("click", "5", "5").OK(t)
	assert.Empty(t, v.mac.Calls()[calls:], "a click starts no tart and opens no connection")
}

package desktop_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/mcpclient"
	"tart-remote/internal/testkit/native"
)

func TestExecReturnsWhenItsCommandExitsAndLeavesItsJobs(t *testing.T) {
	t.Parallel()
	desktop := native.New(t, native.Options{})
	vm := desktop.Attach(t)
	client := mcpclient.Connect(t, vm, "2026-07-28")
	desktop.WriteFile(".bashrc", "echo Welcome; echo Beware >&2; greet() { printf out; }\n")
	// A job holds both streams, and when told to, writes more to each than a pipe holds.
	desktop.WriteFile("/tmp/job", `until [ -e /tmp/go ]; do sleep 0.1; done; seq 99999 && seq 99999 >&2 && echo lived >"/tmp/job.$1"`)
	numbers := desktop.Run("seq 200000").OK(t).Stdout

	result := client.Try("exec", mcpclient.Arguments{
		"command": "nohup sh /tmp/job mcp & greet; printf err >&2; exit 3", "timeout": "10s", "stdin": nil, "wait_for_previous": true,
	})
	assert.Regexp(t, `^out\n\[stderr\]\nerr\nError: the command exited with code 3`, result.Text())
	if t.Failed() {
		return // the other forms have no timeout
	}
	ran := vm.Run("exec", "--leave-jobs", "--", "sh", "-c", "sh /tmp/job exec & seq 200000; seq 200000 >&2; exit 4").Exits(t, 4)
	assert.True(t, ran.Stdout == numbers && ran.Stderr == numbers, "the command's own output is whole")
	vm.Feed("exec --leave-jobs -- sh -c 'nohup sh /tmp/job script &'\nguest --leave-jobs 'nohup sh /tmp/job guest &'\n", "do").OK(t)

	t.Run("the command cannot tell", func(t *testing.T) {
		vm := vm.In(t)
		vm.Run("exec", "--leave-jobs", "--", "pgrep", "-f", "no-such-process").Exits(t, 1)
		vm.Run("guest", "--leave-jobs", "pgrep -f no-such-process").Exits(t, 1)
		assert.Empty(t, vm.Run("guest", "--leave-jobs", "kill -INT $$; echo survived").Exits(t, 130).Stderr)
		vm.Run("guest", "--leave-jobs", "echo (").Exits(t, 2, "yntax error")
		for _, look := range []string{"env | grep -v '^SHLVL=\\|^_=' | sort", "ls /proc/self/fd", "grep SigIgn /proc/self/status"} {
			assert.Equal(t, vm.Run("guest", look).OK(t).Stdout, vm.Run("guest", "--leave-jobs", look).OK(t).Stdout)
		}
	})
	t.Run("a command that signals its own process group keeps its output and exit code", func(t *testing.T) {
		for _, signal := range []string{"HUP", "INT", "QUIT", "TERM", "USR1", "USR2"} {
			assert.Equal(t, "done\n", vm.In(t).Run("exec", "--leave-jobs", "--", "sh", "-c", "trap '' $0; kill -s $0 0; echo done; exit 3", signal).Exits(t, 3).Stdout)
		}
	})
	t.Run("a command that makes its own process group is still ended", func(t *testing.T) {
		const killItsSSHD = "kill -KILL $(ps -o ppid= -p $(ps -o sid= -p $(pgrep -xf 'sleep 601')))"
		for _, end := range []func(*testkit.Process){
			func(caller *testkit.Process) { caller.Signal(os.Interrupt) },
			func(*testkit.Process) { desktop.In(t).Shell(killItsSSHD) },
		} {
			caller := testkit.Start(t, vm.In(t).Command("exec", "--leave-jobs", "--", "timeout", "600", "sleep", "601"))
			sleeps := func() bool { return desktop.In(t).Run("pgrep -xf 'sleep 601'").Code == 0 }
			testkit.Eventually(t, "the command runs", sleeps)
			end(caller)
			assert.NotZero(t, caller.Wait().Code)
			testkit.Eventually(t, "the command has ended", func() bool { return !sleeps() })
		}
	})
	t.Run("output through another process still arrives", func(t *testing.T) {
		assert.Equal(t, "a\nb\n", vm.In(t).Run("exec", "--leave-jobs", "--", "bash", "--norc", "-c", "exec > >(sort); echo b; echo a").OK(t).Stdout)
	})
	t.Run("without the flag, a command waits for a job's output, as ssh does", func(t *testing.T) {
		assert.Equal(t, "late\n", vm.In(t).Run("guest", "(sleep 2; echo late) &").OK(t).Stdout)
		assert.Equal(t, "late\n", vm.In(t).Run("exec", "--", "sh", "-c", "(sleep 2; echo late) &").OK(t).Stdout)
	})

	vm.Run("vm-down").OK(t)
	desktop.AwaitDetached()
	desktop.WriteFile("/tmp/go", "")
	testkit.Eventually(t, "every job has outlived the connection", func() bool {
		return strings.Count(desktop.Run("cat /tmp/job.*").Stdout, "lived") == 4
	})
	testkit.Eventually(t, "nothing of ours outlives the jobs", func() bool { return desktop.Run("pgrep -u "+native.User+" -x cat").Code == 1 })
}

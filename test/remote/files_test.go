package remote_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

func TestFilesTravelThroughBothHops(t *testing.T) {
	t.Parallel()
	l := upThroughLink(t, caller.SystemSSH, standin.Options{})
	l.run(t, "an app bundle survives", bundleSurvives)
	l.run(t, "a copy lands where scp puts it", landsAsWithSCP)
	l.run(t, "a failure names its cause and changes nothing", failuresChangeNothing)
	l.run(t, "a killed copy leaves the old file", killsLeaveTheOldFile)
	l.run(t, "a large file streams", largeFileStreams)
	l.run(t, "a push clears away what a power cut left", pushClearsAwayAfterAPowerCut)
}

func bundleSurvives(t *testing.T, l linked) {
	const odd = `it's: a "b" $c`
	testkit.WriteBundle(t, l.Path("Demo.app"))
	want := testkit.Tree(t, l.Path("Demo.app"))

	pushed := l.Run("push", "Demo.app", "~/new/"+odd+"/").OK(t)
	assert.Empty(t, pushed.Stdout)
	assert.Equal(t, want, testkit.Tree(t, l.guest.Path("~/new/"+odd+"/Demo.app")))

	l.Run("pull", "new/"+odd+"/Demo.app", "~/back/"+odd).OK(t)
	assert.Equal(t, want, testkit.Tree(t, l.Path("back/"+odd)))
	assert.Empty(t, l.mac.Run("find ~/.tart-remote ~/Documents $TMPDIR -name Info.plist").OK(t).Stdout, "the Mac stores nothing")
}

func landsAsWithSCP(t *testing.T, l linked) {
	l.WriteFile("src/a", "new a")
	l.WriteFile("src/.deep/b", "new b")
	require.NoError(t, os.Symlink("src", l.Path("alias")))
	l.guest.Run("mkdir -p into/src/.deep && echo old >into/src/a && echo kept >into/src/.deep/c && echo old >real && ln -s real dotfile").OK(t)

	for _, test := range [][3]string{
		{"src", "into", "into/src/a"}, {"src/", "renamed", "renamed/a"}, {"src/.", "into", "into/a"}, {"alias", "into", "into/alias/a"},
		{"src/a", "~", "a"}, {"src/a", "-flag", "-flag"}, {"src/a", "dotfile", "real"}, {"src/a", "/tmp", "../../private/tmp/a"},
	} {
		l.Run("push", "--", test[0], test[1]).OK(t)
		assert.Equal(t, "new a", l.guest.ReadFile("~/"+test[2]), "push %s %s", test[0], test[1])
	}
	assert.Equal(t, "new bkept\n", l.guest.Run("cat into/src/.deep/*").OK(t).Stdout, "folders merge")

	l.guest.Run("cp a @a && ln a into/hard && ln a into/twin").OK(t)
	for _, test := range [][3]string{
		{"dotfile", ".", "dotfile"}, {"-flag", "out/", "out/-flag"}, {"@a", "out", "out/@a"}, {"/tmp", "out", "out/tmp/a"},
		{"into/.", "out", "out/twin"}, {"~/into", "alias", "src/into/hard"},
	} {
		l.Run("pull", "--", test[0], test[1]).OK(t)
		assert.Equal(t, "new a", l.ReadFile(test[2]), "pull %s %s", test[0], test[1])
	}
}

func failuresChangeNothing(t *testing.T, l linked) {
	l.WriteFile("folder/file", "text")
	l.guest.Run("mkdir -p secretive && echo 1 >secretive/open && echo 2 >secretive/shut && chmod 0 secretive/shut && echo old >plain").OK(t)

	l.Run("push", "absent", "x").Exits(t, 1, `"absent"`, "no such file")
	l.Run("push", "folder", "/usr/folder").Exits(t, 1, "/usr/folder", "Permission denied")
	l.Run("push", "folder", "plain").Exits(t, 1, "a folder cannot replace a file")
	l.Run("push", "folder/file", "/dev/null").Exits(t, 1, "neither a file nor a folder")
	l.Run("push", "folder", "").Exits(t, 2, "empty")
	l.Run("pull", "absent", "unmade/x").Exits(t, 1, `"absent"`, "no such file")
	l.Run("pull", "secretive", "unmade/x").Exits(t, 1, "shut", "Permission denied")
	assert.NoDirExists(t, l.Path("unmade"))
	assert.Equal(t, "old\n", l.guest.ReadFile("~/plain"))
	assert.Empty(t, append(staging(l.Home), staging(l.guest.Path("~/"))...))
}

func staging(folder string) []string {
	found, _ := filepath.Glob(folder + "/.tart-remote-????????*/copy")
	return found
}

func killsLeaveTheOldFile(t *testing.T, l linked) {
	l.between.Set(relay.Network{BitsPerSecond: 8_000_000})
	defer l.between.Set(relay.Network{})
	sparseFile(t, l.Path("slow"), 100<<20)
	l.WriteFile("precious", "old")
	l.guest.Run("printf old >precious").OK(t)
	inGuest := l.guest.Path("~/")

	push := l.Start("push", "slow", "precious")
	testkit.Eventually(t, "the push is under way", func() bool { return len(staging(inGuest)) > 0 })
	push.Kill()
	testkit.Eventually(t, "the guest has cleaned up", func() bool { return len(staging(inGuest)) == 0 })
	assert.Equal(t, "old", l.guest.ReadFile("~/precious"))

	l.guest.Run("head -c 30000000 /dev/urandom >slow").OK(t)
	interrupted, killed := l.Start("pull", "slow", "precious"), l.Start("pull", "slow", "precious")
	testkit.Eventually(t, "the pulls are under way", func() bool { return len(staging(l.Home)) == 2 })
	killed.Kill()
	l.Run("pull", "precious", "another").OK(t)
	assert.Len(t, staging(l.Home), 1, "a pull clears away a dead one's folder, and not a live one's")
	interrupted.Signal(os.Interrupt)
	interrupted.Wait().Exits(t, 130)
	assert.Empty(t, staging(l.Home))
	assert.Equal(t, "old", l.ReadFile("precious"))
}

func pushClearsAwayAfterAPowerCut(t *testing.T, l linked) {
	l.guest.Run("rm -f slow && mkdir elsewhere").OK(t)
	l.between.Set(relay.Network{BitsPerSecond: 2_000_000})
	halfPushed := func() []string { return staging(l.mac.Guest("x").Path("~/elsewhere")) }
	sparseFile(t, l.Path("slow"), 100<<20)
	push := l.Start("push", "slow", "elsewhere")
	testkit.Eventually(t, "the push is under way", func() bool { return len(halfPushed()) > 0 })
	l.WriteFile("small", "small")
	l.Run("push", "small", "small").OK(t)
	require.Len(t, halfPushed(), 1, "a live push is left alone")
	l.guest.Run("sync").OK(t)
	l.guest.Crash()
	l.between.Set(relay.Network{})
	push.Wait()

	testkit.Eventually(t, "the VM has stopped", func() bool { return len(l.mac.Find("tart run")) == 0 })
	l.Run("vm-up").OK(t)
	require.Len(t, halfPushed(), 1)
	l.Run("push", "small", "small").OK(t)
	assert.Empty(t, halfPushed())
}

func sparseFile(t testing.TB, path string, size int64) {
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, size))
}

// largeFileStreams moves more than any process may hold. BenchmarkGigabyte moves a gigabyte.
func largeFileStreams(t *testing.T, l linked) {
	l.EndLinks() // a fresh link has pushed no build
	assert.Less(t, roundTripMemory(t, l, 150<<20), int64(100<<20))
}

// roundTripMemory pushes and pulls a file, and returns the most memory that any process on its way has had.
func roundTripMemory(t testing.TB, l linked, size int64) (peak int64) {
	sparseFile(t, l.Path("large"), size)
	for _, cmd := range []*exec.Cmd{l.Command("push", "large", "large"), l.Command("pull", "large", "large.back")} {
		testkit.Run(t, cmd).OK(t)
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
	}
	info, err := os.Stat(l.Path("large.back"))
	require.NoError(t, err)
	require.Equal(t, size, info.Size())
	l.guest.Run("rm large").OK(t)

	pids := l.Links()
	for _, process := range l.mac.Find("tart-remote") {
		pids = append(pids, process.PID)
	}
	require.GreaterOrEqual(t, len(pids), 3, "the link, its other end and the supervisor")
	for _, pid := range pids {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if found := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); err == nil && found != nil {
			kib, _ := strconv.ParseInt(string(found[1]), 10, 64)
			peak = max(peak, kib<<10)
		}
	}
	return peak
}

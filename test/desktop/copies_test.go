package desktop_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/mcpclient"
	"tart-remote/internal/testkit/native"
)

// tarWrapper runs a real tar. If ~/meanwhile exists, it runs that while tar is held up in
// the middle of a large file. If ~/fold exists, names are unpacked as on a disk that ignores case.
const tarWrapper = `#!/bin/bash
set -o pipefail
export TAR_READER_OPTIONS=tar:mac-ext,$TAR_READER_OPTIONS # the default on macOS
if [ -e ~/fold ]; then
	exec /usr/bin/tar --transform 's/.*/\L&/' "$@"
elif [ -e ~/meanwhile ] && [ "$1" != --version ]; then
	REAL "$@" | { dd bs=100k count=1 iflag=fullblock status=none; (cd; sh meanwhile); cat; }
else
	exec REAL "$@"
fi
`

type copier struct {
	desktop *native.Machine
	vm      testkit.VM
}

func TestCopiesAreWholeOrRefused(t *testing.T) {
	t.Parallel()
	testkit.Needs(t, "bsdtar")
	desktop := native.New(t, native.Options{})
	vm := desktop.Attach(t)
	run := func(name string, test func(*testing.T, copier)) {
		t.Run(name, func(t *testing.T) {
			defer desktop.RunAsRoot("cd " + native.Home + "; rm -rf to from fold meanwhile")
			test(t, copier{desktop.In(t), vm.In(t)})
		})
	}
	for _, tar := range []string{"bsdtar", "tar"} {
		desktop.WriteFile("tar", strings.ReplaceAll(tarWrapper, "REAL", "/usr/bin/"+tar))
		desktop.RunAsRoot("install " + native.Home + "/tar /usr/local/bin").OK(t)
		run(tar+": a file changes during a pull", fileChangesDuringAPull)
		run(tar+": times are kept", timesAreKept)
		run(tar+": a name may start with ._", dotUnderscoreFilesAreKept)
	}
	run("a push that clashes changes nothing", pushClashChangesNothing)
	run("a folder that was there keeps its mode", mergedFolderKeepsItsMode)
	run("a pull to stdout", pullToStdout)
	run("a file that hides its size is not pulled as empty", func(t *testing.T, c copier) {
		c.vm.Run("pull", "/proc/version", t.TempDir()).Exits(t, 1, "has no size")
		c.desktop.Shell(": >from")
		assert.Empty(t, c.vm.Run("pull", "from", "-").OK(t).Stdout)
	})
	run("MCP keeps times", mcpKeepsTimes)
}

func fileChangesDuringAPull(t *testing.T, c copier) {
	const fill = "rm -rf from; mkdir from; for f in a b c; do yes | head -c 2000000 >from/$f; done"
	for change, sources := range map[string][]string{
		"truncate -s 500000 from/*": {"from/a", "from"},
		"for f in from/*; do yes n | head -c 2000000 | dd of=$f conv=notrunc status=none; done": {"from/a", "from"},
		"for f in from/*; do yes n | head -c 3000000 >$f; done":                                 {"from/a"},
		"rm from/*": {"from/a", "from"},
		// This spares the file that is being read, and the last.
		"cd from; rm $(ls -f | grep '[abc]' | sed -n 2p)": {"from"},
	} {
		for _, source := range sources {
			c.desktop.Shell(fill)
			c.desktop.WriteFile("meanwhile", change)
			local := t.TempDir()
			result := c.vm.Run("pull", source, local)
			assert.Equal(t, 1, result.Code, "pull %s during %s", source, change)
			assert.Contains(t, result.Stderr, "while it was being copied", change)
			assert.Len(t, testkit.Tree(t, local), 1, change)
		}
	}

	c.desktop.Shell(fill)
	c.desktop.WriteFile("meanwhile", "echo more | tee -a from/* >from/new")
	local := t.TempDir()
	assert.Empty(t, c.vm.Run("pull", "from", local).OK(t).Stderr, "a log may grow")
	for _, name := range []string{"a", "b", "c"} {
		pulled, err := os.ReadFile(filepath.Join(local, "from", name))
		require.NoError(t, err)
		assert.True(t, len(pulled) >= 2000000 && strings.HasPrefix(c.desktop.ReadFile("from/"+name), string(pulled)))
	}
}

// times lists when each file and folder was modified.
func times(t *testing.T, dir string) map[string]int64 {
	found := map[string]int64{}
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Type() != fs.ModeSymlink {
			found[strings.TrimPrefix(path, dir)] = info.ModTime().Unix()
		}
		return err
	}))
	return found
}

// backdate gives each file and folder a time of its own.
func backdate(t *testing.T, dir string, from time.Time) map[string]int64 {
	for name := range times(t, dir) {
		from = from.Add(time.Hour + time.Second)
		require.NoError(t, os.Chtimes(dir+name, from, from))
	}
	return times(t, dir)
}

func timesAreKept(t *testing.T, c copier) {
	local := t.TempDir()
	testkit.WriteBundle(t, local+"/out")
	// The second round merges into the first one's folders, and is ahead of the guest's clock.
	for _, year := range []int{2001, 2071} {
		want := backdate(t, local+"/out", time.Date(year, 2, 3, 4, 5, 6, 7e8, time.UTC))
		assert.Empty(t, c.vm.Run("push", local+"/out/.", "to").OK(t).Stderr)
		assert.Equal(t, want, times(t, c.desktop.Path("to")))
		c.vm.Run("pull", "to/.", local+"/back").OK(t)
		assert.Equal(t, want, times(t, local+"/back"))
		c.desktop.Shell("chmod u+w to/sealed")

		c.vm.Run("push", local+"/out/.hidden", "from").OK(t)
		c.vm.Run("pull", "from", local+"/file").OK(t)
		assert.Equal(t, want["/.hidden"], times(t, local+"/file")[""])
	}
}

// macOS's tar would take ._a for the attributes of the next entry.
func dotUnderscoreFilesAreKept(t *testing.T, c copier) {
	local := t.TempDir()
	for _, name := range []string{"._a", "a"} {
		require.NoError(t, os.WriteFile(filepath.Join(local, name), []byte(name), 0o644))
	}
	c.vm.Run("push", local, "to").OK(t)
	assert.Equal(t, "._aa", c.desktop.Shell("cat to/._a to/a"))
}

func mcpKeepsTimes(t *testing.T, c copier) {
	client := mcpclient.Connect(t, c.vm, "2026-07-28")
	testkit.WriteBundle(t, client.Root+"/out")
	want := backdate(t, client.Root+"/out", time.Unix(1e9, 0))
	client.Call("copy", mcpclient.Arguments{"direction": "push", "local": "out", "guest": "to"})
	client.Call("copy", mcpclient.Arguments{"direction": "pull", "local": "back", "guest": "to"})
	assert.Equal(t, want, times(t, client.Root+"/back"))
}

func pushClashChangesNothing(t *testing.T, c copier) {
	local := t.TempDir()
	for _, name := range []string{"a/file", "file", "m/deep/file", "m/deep/folder/file", "m/README", "m/readme", "z/file"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(local, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(local, name), []byte("new"), 0o644))
	}
	require.NoError(t, os.Symlink("file", local+"/m/deep/link"))
	for clash, says := range map[string][]string{
		"mkdir file":                             {"to/m/deep/file", "a file cannot replace a folder"},
		"mkdir link":                             {"to/m/deep/link", "a file cannot replace a folder"},
		"touch folder":                           {"to/m/deep/folder", "a folder cannot replace a file"},
		"ln -s ../../a folder":                   {"to/m/deep/folder", "a folder cannot replace a link"},
		"ln -s nowhere folder":                   {"to/m/deep/folder", "a folder cannot replace a link"},
		"chmod 555 .":                            {"to/m/deep", "read-only"},
		"touch file; chown root .; chmod 1777 .": {"to/m/deep/file", "another user"},
		"touch " + native.Home + "/fold":         {"readme", "only in case"},
	} {
		c.desktop.RunAsRoot("cd " + native.Home + "; rm -rf to fold; mkdir -p to/{a,m/deep,z}; echo old | tee to/{a/,,z/}file; chown -R " + native.User + " to; cd to/m/deep; " + clash).OK(t)
		before := testkit.Tree(t, c.desktop.Path("to"))
		result := c.vm.Run("push", local+"/.", "to")
		assert.Equal(t, 1, result.Code, clash)
		for _, words := range says {
			assert.Contains(t, strings.ToLower(result.Stderr), words, clash)
		}
		assert.Equal(t, before, testkit.Tree(t, c.desktop.Path("to")), clash)
	}
}

func mergedFolderKeepsItsMode(t *testing.T, c copier) {
	local := t.TempDir()
	testkit.WriteBundle(t, local+"/out")
	c.desktop.Shell("mkdir -p to/sealed; chmod 750 to/sealed")
	c.vm.Run("push", local+"/out/.", "to").OK(t)
	assert.Equal(t, "750\n", c.desktop.Shell("stat -c %a to/sealed"))
}

func pullToStdout(t *testing.T, c copier) {
	pull := func(source string) testkit.Result {
		cmd := c.vm.Command("pull", source, "-")
		cmd.Dir = t.TempDir()
		return testkit.Run(t, cmd)
	}
	c.desktop.Shell("mkdir from; yes | head -c 2000000 >from/a; chmod 444 from/a")
	assert.True(t, strings.Repeat("y\n", 1000000) == pull("from/a").OK(t).Stdout)
	assert.Empty(t, pull("from").Exits(t, 2, "is a folder").Stdout)
	c.desktop.WriteFile("meanwhile", "chmod u+w from/a; truncate -s 500000 from/a")
	assert.Empty(t, pull("from/a").Exits(t, 1, "while it was being copied").Stdout)
}

package files_test

import (
	"archive/tar"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/files"
)

func TestAPullThatClashesChangesNothing(t *testing.T) {
	testkit.SkipIfShort(t, "another user's files")
	const nobody = 65534
	guest := sending(t, folder("."), folder("a"), file("a/file"), folder("m"), file("m/file"), file("m/other"),
		folder("m/folder"), link(tar.TypeSymlink, "m/link", "file"), folder("z"), file("z/file"))
	for clash, says := range map[string]string{
		"mkdir file":                             "cannot replace each other",
		"mkdir link":                             "cannot replace each other",
		"touch folder":                           "cannot replace each other",
		"ln -s ../a folder":                      "cannot replace each other",
		"chmod 555 .":                            "read-only",
		"touch file; chown root .; chmod 1777 .": "another user",
	} {
		t.Run(clash, func(t *testing.T) {
			dir := testkit.ShortDir(t)
			prepare := exec.Command("bash", "-ec", "mkdir a m z; echo old | tee {a,z}/file m/other; chown -R 65534 .; cd m; "+clash)
			prepare.Dir = dir
			testkit.Run(t, prepare).OK(t)
			before := testkit.Tree(t, dir)

			runtime.LockOSThread() // the thread ends with this subtest
			require.NoError(t, unix.Setfsuid(nobody))
			_, err := files.Pull(t.Context(), guest, "x/.", dir)
			require.NoError(t, unix.Setfsuid(os.Geteuid()))

			assert.ErrorContains(t, err, says)
			assert.ErrorContains(t, err, dir+"/m")
			assert.Equal(t, before, testkit.Tree(t, dir))
		})
	}
}

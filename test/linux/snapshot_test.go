package linux_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// mark writes a word to the guest's disk, a UEFI variable and the TPM.
func mark(guest testkit.VM, word string) {
	guest.T.Helper()
	markScript(guest, word)
}

// assertMarked asserts that each of those places holds the word.
func assertMarked(guest testkit.VM, word string) {
	guest.T.Helper()
	assert.Equal(guest.T, fmt.Sprintf("disk=%[1]s\nuefi=%[1]s\ntpm=%[1]s\n", word), markScript(guest))
}

func markScript(guest testkit.VM, args ...string) string {
	guest.T.Helper()
	script, err := os.ReadFile("testdata/mark.sh")
	require.NoError(guest.T, err)
	return guest.Feed(string(script), append([]string{"exec", "--", "sudo", "sh", "-s"}, args...)...).OK(guest.T).Stdout
}

func saveSnapshot(guest testkit.VM, name string) {
	guest.T.Helper()
	guest.Run("snapshot", "save", name).OK(guest.T)
	guest.T.Cleanup(func() { guest.Run("snapshot", "delete", name).OK(guest.T) })
}

// editorShows waits until the front window holds the text, and checks that it lacks another.
func editorShows(guest testkit.VM, text, butNot string) {
	guest.T.Helper()
	guest.Run("wait", "--text", text, "--timeout", "4m").OK(guest.T)
	if butNot != "" {
		assert.NotContains(guest.T, guest.Run("text").OK(guest.T).Stdout, butNot)
	}
}

// reaches reports whether the guest can fetch a page from this machine's loopback.
func reaches(guest testkit.VM, server *httptest.Server) bool {
	guest.T.Helper()
	// QEMU's NAT shows the host's loopback at the address of its gateway.
	page := guest.Run("guest", fmt.Sprintf("timeout 20 wget -q -O - http://10.0.2.2:%d", server.Listener.Addr().(*net.TCPAddr).Port))
	require.Contains(guest.T, []int{0, 1, 124}, page.Code, "wget must have tried: %s", page)
	return strings.Contains(page.Stdout, "from the host")
}

// The steps share one start of the editor and one further boot, which take most of the time.
func TestSnapshotsHoldMemoryDiskUEFIVariablesAndTPM(t *testing.T) {
	guest := sharedVM(t)
	guest.Witness().OpenWindow("mousepad --disable-server", "Untitled")
	guest.Run("wait", "--text", "Document", "--timeout", "4m").OK(t) // its window has the focus before it takes keys
	byConsole(guest, "type", "never saved").OK(t)
	editorShows(guest, "never saved", "")
	mark(guest, "saved")
	saveSnapshot(guest, "editing")
	clone := guest.Neighbour("clone")

	t.Run("restore brings them back", func(t *testing.T) {
		guest := guest.In(t)
		byConsole(guest, "type", " and then changed").OK(t)
		editorShows(guest, "never saved and then changed", "")
		mark(guest, "later")
		assertMarked(guest, "later")

		guest.Run("snapshot", "restore", "editing").OK(t)

		editorShows(guest, "never saved", "changed")
		assertMarked(guest, "saved")
		byHelper(guest, "type", " "+testkit.Greeting).OK(t)
		editorShows(guest, "never saved "+testkit.Greeting, "")
	})

	t.Run("a new VM starts from them", func(t *testing.T) {
		guest, clone := guest.In(t), clone.In(t)
		clone.Run("vm-up", "--from", "editing").OK(t)

		editorShows(clone, "never saved", "changed")
		assertMarked(clone, "saved")
		mark(clone, "clone")
		assertMarked(guest, "saved")
	})

	t.Run("a restart", func(t *testing.T) { testRestart(t, clone.In(t)) })
}

// testRestart restarts a guest that is marked "clone" with the settings that take a boot.
func testRestart(t *testing.T, guest testkit.VM) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "from the host")
	}))
	defer server.Close()
	assert.False(t, reaches(guest, server), "a guest is isolated unless it is given NAT")
	input, output := filepath.Join(t.TempDir(), "in, put"), t.TempDir()
	require.NoError(t, os.CopyFS(input, fstest.MapFS{"file": {Data: []byte("shared")}}))

	saveSnapshot(guest, "cloned")
	mark(guest, "later")
	guest.Run("snapshot", "restore", "cloned").OK(t)
	boot := guest.Shell("echo last words >note; cat /proc/sys/kernel/random/boot_id")
	guest.Run("vm-down").OK(t)
	guest.Run("vm-up", "--network", "nat", "--dir", "in:"+input, "--dir", "out:"+output+":rw").OK(t)
	require.NotEqual(t, boot, guest.Shell("cat /proc/sys/kernel/random/boot_id"))

	t.Run("keeps what was restored", func(t *testing.T) { assertMarked(guest.In(t), "clone") })
	t.Run("keeps a last-moment write", func(t *testing.T) { assert.Equal(t, "last words\n", guest.In(t).Shell("cat note")) })
	t.Run("with NAT reaches the host", func(t *testing.T) { assert.True(t, reaches(guest.In(t), server)) })
	t.Run("with shares writes only to the writable one", func(t *testing.T) {
		guest := guest.In(t)
		guest.Run("guest", "sudo touch /mnt/shared/in/new").Exits(t, 1, "Read-only file system")
		guest.Shell("sudo cp /mnt/shared/in/file /mnt/shared/out/copy")
		copied, err := os.ReadFile(filepath.Join(output, "copy"))
		require.NoError(t, err)
		assert.Equal(t, "shared", string(copied))
	})
}

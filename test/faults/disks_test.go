package faults_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

// giveOwnDisk puts a caller's home folder, and so its links' files too, on a tmpfs.
func giveOwnDisk(t *testing.T, c caller.Caller) {
	config, err := os.ReadFile(c.Path("ssh_config"))
	require.NoError(t, err)
	testkit.Run(t, exec.Command("mount", "-t", "tmpfs", "-o", "size=64m,mode=700", "tmpfs", c.Home)).OK(t)
	t.Cleanup(func() {
		c.EndLinks()
		testkit.Run(t, exec.Command("umount", "--lazy", c.Home)).OK(t)
	})
	c.WriteFile("ssh_config", string(config))
}

// fill shrinks the tmpfs at path to what it holds and a few blocks, until the fault is mended.
func (r *round) fill(path string, resize func(blocks uint64) testkit.Result) {
	usage := func() (disk unix.Statfs_t) {
		require.NoError(r.t, unix.Statfs(path, &disk))
		return disk
	}
	spare, before := []uint64{0, 0, 1, 4, 64}[r.random.IntN(5)], usage()
	r.mend = func() { resize(before.Blocks).OK(r.t) }
	// A tmpfs refuses a size that it has outgrown meanwhile.
	r.await("the disk is full", func() string {
		disk := usage()
		return resize(disk.Blocks - disk.Bfree + spare).Stderr
	})
}

func fillHostDisk(r *round) bool {
	r.fill(r.mac.Path("/"), func(blocks uint64) testkit.Result {
		return r.mac.RunAsRoot(fmt.Sprintf("mount -t tmpfs -o remount,nr_blocks=%d tmpfs /", blocks))
	})
	makeRoom := r.mend
	r.mend = func() {
		makeRoom()
		// The DHCP server saves a lease that it had no room for along with its next one.
		r.mac.SetLease("02:00:00:00:00:fe", "192.168.64.254")
	}
	return true
}

func fillCallerDisk(r *round) bool {
	home := r.victim.caller.Home
	r.fill(home, func(blocks uint64) testkit.Result {
		return testkit.Run(r.t, exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("remount,nr_blocks=", blocks), "tmpfs", home))
	})
	r.callerIsFull = true
	return true
}

// removeRecord takes away a file that describes the VM or a snapshot. Before it is put back,
// a stranger runs the commands that clear things away. The round's checks then find any loss.
func removeRecord(r *round) bool {
	records := []string{
		".tart-remote/vms/" + vmName + "/record.json", ".tart-remote/vms/" + vmName + "/password", ".tart/vms/" + vmName + "/tart-remote.id",
		".tart-remote/snapshots/" + baseSnapshot + "/record.json", ".tart/vms/" + snapshotPrefix + baseSnapshot + "/tart-remote.id",
	}
	record, aside := r.mac.Path("~/"+records[r.random.IntN(len(records))]), r.mac.Path("~/removed-record")
	if os.Rename(record, aside) != nil { // a restore is moving its folder
		return false
	}
	r.mend = func() {
		stranger := []string{"--owner", "stranger"}
		r.run(append(stranger, "vm-gc", "--vm", "another")...).OK(r.t)
		r.run(append(stranger, "snapshot", "delete", "another")...).OK(r.t)
		for _, destroy := range [][]string{{"vm-gc"}, {"snapshot", "delete", baseSnapshot}} {
			assert.NotZero(r.t, r.run(append(stranger, destroy...)...).Code, "a stranger's %s", destroy)
		}
		assert.Regexp(r.t, "(?m)^"+vmName+" ", r.run("ls").OK(r.t).Stdout)
		assert.Regexp(r.t, "(?m)^"+baseSnapshot+" ", r.run("snapshot", "list").OK(r.t).Stdout)
		require.DirExists(r.t, filepath.Dir(record))
		if err := os.Link(aside, record); !os.IsExist(err) { // a command under way may have written it anew
			require.NoError(r.t, err)
		}
		require.NoError(r.t, os.Remove(aside))
	}
	return true
}

package firmware_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// The guest accepts the rest of the password only if its memory holds the start, and no more.
var start, rest = password[:10], password[10:]

// halfway returns a guest whose snapshot "halfway" has been typed the password's start.
func halfway(t *testing.T) testkit.VM {
	t.Helper()
	guest := biosGuest(t, "--tpm")
	guest.Run("type", start).OK(t)
	guest.Run("snapshot", "save", "halfway").OK(t)
	return guest
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, change(content), 0o600))
}

func TestTheNewestSnapshotIsRestoredInPlaceAndAnOlderOneFromItsFiles(t *testing.T) {
	t.Parallel()
	guest := halfway(t)
	qemu := guest.Processes("qemu-system")
	guest.Run("type", "wrong").OK(t)

	guest.Run("snapshot", "restore", "halfway").OK(t)
	assert.Equal(t, qemu, guest.Processes("qemu-system"))
	enter(guest, rest)

	guest.Run("snapshot", "save", "installed").OK(t)
	guest.Run("snapshot", "restore", "halfway").OK(t)
	guest.Run("wait", "--gone", "Text accepted").OK(t)
	guest.Run("vm-down").OK(t)
	guest.Run("vm-up").OK(t)
	see(guest, "Installer ready") // the disk is blank again
}

func TestARestoreThatChangesTheLoginKeepsTheVMOurs(t *testing.T) {
	t.Parallel()
	guest := testkit.NewVM(t, "pc")
	up(guest, "--iso", biosISO(t), "--boot", "bios").OK(t)
	guest.Run("snapshot", "save", "base").OK(t)
	guest.Run("vm-up", "--user", "carol").OK(t)

	guest.Run("snapshot", "restore", "base").OK(t)

	assert.NotContains(t, guest.Run("vm-status", "--json").OK(t).Stdout, "carol")
	guest.Run("vm-gc").OK(t)
}

func TestASnapshotOutlivesItsVMAndItsCopiesOutliveIt(t *testing.T) {
	t.Parallel()
	guest := halfway(t)
	assert.NotZero(t, guest.Run("snapshot", "save", "HALFWAY").Code, "a snapshot is never overwritten")
	guest.Run("vm-gc", "--force").OK(t)

	clone := guest.Neighbour("clone")
	clone.Run("vm-up", "--from", "halfway").OK(t)
	clone.Run("snapshot", "delete", "halfway").OK(t)

	enter(clone, rest)
	assert.Empty(t, files(clone, "qemu/snapshots"))
}

func TestAStoppedVMsSnapshotHoldsItsDisk(t *testing.T) {
	t.Parallel()
	guest := biosGuest(t)
	guest.Run("vm-down").OK(t)
	guest.Run("snapshot", "save", "blank").OK(t)
	guest.Run("vm-up").OK(t)
	see(guest, "Installer ready")
	enter(guest, password)

	guest.Run("snapshot", "restore", "blank").OK(t)
	guest.Run("vm-up").OK(t)

	see(guest, "Installer ready")
}

func TestADamagedSnapshotIsRefusedAndTheVMRunsOn(t *testing.T) {
	t.Parallel()
	guest := halfway(t)
	disk := filepath.Join(guest.State, "qemu/snapshots/halfway/disk.qcow2")
	guest.Run("type", rest[:5]).OK(t)
	before := files(guest, "qemu/vms")

	rewrite(t, disk, func(content []byte) []byte {
		content[len(content)/2] ^= 1
		return content
	})
	guest.Run("snapshot", "restore", "halfway").Exits(t, 1, "damaged", "disk.qcow2 has changed")
	require.NoError(t, os.Remove(disk))
	guest.Run("snapshot", "restore", "halfway").Exits(t, 1, "damaged", "disk.qcow2 is missing")
	guest.Neighbour("clone").Run("vm-up", "--from", "halfway").Exits(t, 1, "damaged")

	assert.Equal(t, before, files(guest, "qemu/vms"))
	enter(guest, rest[5:])
}

func TestMemoryThatQEMUCannotLoadLeavesTheDiskAsItWas(t *testing.T) {
	t.Parallel()
	guest := halfway(t)
	enter(guest, rest)
	guest.Run("vm-down").OK(t)
	// As if another QEMU had saved it.
	rewrite(t, filepath.Join(guest.State, "qemu/snapshots/halfway/snapshot.json"), func(content []byte) []byte {
		return bytes.Replace(content, []byte("pc-q35-"), []byte("pc-q99-"), 1)
	})

	guest.Run("snapshot", "restore", "halfway").Exits(t, 1, "unsupported machine type")
	assert.Empty(t, guest.Processes("swtpm"), "this QEMU ended before it had used its TPM")

	guest.Run("vm-up").OK(t)
	see(guest, "System ready")
}

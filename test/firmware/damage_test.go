package firmware_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

func createArgs(iso string) []string {
	return []string{"vm-create", "--iso", iso, "--boot", "bios", "--cpu", "1", "--memory", "128", "--disk", "1"}
}

// damage runs a script in the state folder.
func damage(guest testkit.VM, script string) {
	guest.T.Helper()
	guest.Run("vm-gc", "--vm", "another").OK(guest.T) // this makes the queue's folder
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = guest.State
	testkit.Run(guest.T, cmd).OK(guest.T)
}

func TestADamagedVMIsListedKeptAndDeletedByName(t *testing.T) {
	t.Parallel()
	create := createArgs(biosISO(t))
	for _, c := range []struct{ damage, cause string }{
		{"rm qemu/vms/pc/vm.json", "vm.json"},
		{": >qemu/vms/pc/vm.json", "vm.json"},
		{"truncate -s 40 qemu/vms/pc/vm.json", "vm.json"},
		{"mv qemu/vms/pc/state-* qemu/vms/pc/state-LATER", "vm.json"},
		{"rm -r qemu/vms/pc/vm.json vms/pc", "vm.json"},
		{"rm vms/pc/record.json", "record.json"},
		{"rm -r vms/pc", "record.json"},
	} {
		t.Run(c.damage, func(t *testing.T) {
			guest := testkit.NewVM(t, "pc")
			guest.Run(append(create, "--owner", "alice", "--ttl", "1h")...).OK(t)
			damage(guest, ": >vms/pc/used; touch -d yesterday vms/pc/used; "+c.damage)
			before := testkit.Tree(t, guest.State)

			assert.Regexp(t, `(?m)^pc +stopped .*damaged.*`+c.cause, guest.Run("ls").OK(t).Stdout)
			guest.Run("vm-gc", "--vm", "another").OK(t)
			guest.Run("vm-up", "--force").Exits(t, 1, "damaged", c.cause)
			assert.NotZero(t, guest.Run("vm-gc", "--owner", "bob").Code)
			require.Equal(t, before, testkit.Tree(t, guest.State))

			guest.Run("vm-gc", "--force").OK(t)
			assertNothingLeft(guest)
			assert.Empty(t, files(guest, "vms"))
		})
	}
}

func TestARunningVMWithoutItsRecordIsDeletedByItsOwner(t *testing.T) {
	t.Parallel()
	guest := testkit.NewVM(t, "pc")
	up(guest, "--iso", biosISO(t), "--boot", "bios", "--owner", "alice").OK(t)
	damage(guest, "rm qemu/vms/pc/vm.json")
	assert.Equal(t, "running", guest.Status("state"))

	guest.Run("vm-gc", "--owner", "bob").Exits(t, 4, "belongs to alice")
	guest.Run("vm-gc", "--owner", "alice").OK(t)

	assertNothingLeft(guest)
}

func TestADamagedSnapshotIsListedKeptAndDeletedByName(t *testing.T) {
	t.Parallel()
	create := createArgs(biosISO(t))
	for _, c := range []struct{ damage, cause string }{
		{"rm snapshots/s/record.json", "record.json"},
		{"truncate -s 40 snapshots/s/record.json", "record.json"},
		{"rm qemu/snapshots/s/snapshot.json", "snapshot.json"},
		{": >qemu/snapshots/s/snapshot.json", "snapshot.json"},
		{"rm -r snapshots/s qemu/snapshots/s/snapshot.json", "record.json"},
	} {
		t.Run(c.damage, func(t *testing.T) {
			guest := testkit.NewVM(t, "pc")
			guest.Run(create...).OK(t)
			guest.Run("snapshot", "save", "s", "--owner", "alice").OK(t)
			damage(guest, c.damage)
			before := testkit.Tree(t, guest.State)

			assert.Regexp(t, `(?m)^s .*damaged.*`+c.cause, guest.Run("snapshot", "list").OK(t).Stdout)
			guest.Run("vm-gc", "--vm", "another").OK(t)
			guest.Run("snapshot", "save", "s").Exits(t, 1, "damaged", c.cause)
			guest.Run("vm-up", "--vm", "copy", "--from", "s").Exits(t, 1, "damaged", c.cause)
			assert.NotZero(t, guest.Run("snapshot", "delete", "s").Code)
			require.Equal(t, before, testkit.Tree(t, guest.State))

			guest.Run("snapshot", "delete", "s", "--force").OK(t)
			assert.Empty(t, append(files(guest, "snapshots"), files(guest, "qemu/snapshots")...))
		})
	}
}

func TestTheDraftOfAKilledCreationIsClearedAwayAlsoFromTheFirstRelease(t *testing.T) {
	t.Parallel()
	create, killer := createArgs(biosISO(t)), t.TempDir()
	imageTool, err := exec.LookPath("qemu-img")
	require.NoError(t, err)
	script := "#!/bin/sh\n" + imageTool + ` "$@" || exit; [ "$1" != create ] || kill -9 $PPID`
	require.NoError(t, os.WriteFile(filepath.Join(killer, "qemu-img"), []byte(script), 0o700))
	for _, binary := range []string{testkit.Binary(t), testkit.Released(t)} {
		guest := testkit.NewVM(t, "pc")
		leaveDraft := func() {
			cmd := guest.Command(create...)
			cmd.Path, cmd.Env = binary, append(cmd.Env, "PATH="+killer+":"+os.Getenv("PATH"))
			require.Error(t, cmd.Run())
			require.Len(t, files(guest, "qemu/vms"), 1)
		}

		leaveDraft()
		assert.JSONEq(t, "[]", guest.Run("ls", "--json").OK(t).Stdout)
		guest.Run("vm-gc", "--vm", "another").OK(t)
		assertNothingLeft(guest)

		leaveDraft()
		guest.Run(create...).OK(t)
		assert.Len(t, files(guest, "qemu/vms"), 2, "a record and one disk")
	}
}

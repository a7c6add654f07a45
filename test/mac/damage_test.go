package mac_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
)

// stored is every file of the records and of Tart's VMs.
func stored(t *testing.T, mac *standin.Mac) []map[string]string {
	t.Helper()
	var trees []map[string]string
	for _, folder := range []string{"~/.tart-remote/vms", "~/.tart-remote/snapshots", "~/.tart/vms"} {
		trees = append(trees, testkit.Tree(t, mac.Path(folder)))
	}
	return trees
}

func TestADamagedVMIsListedKeptAndDeletedByName(t *testing.T) {
	t.Parallel()
	mac := standin.New(t, standin.Options{})
	for _, c := range []struct{ damage, cause string }{
		{"rm .tart-remote/vms/x/record.json", "record.json"},
		{": >.tart-remote/vms/x/record.json", "end of JSON"},
		{"rm .tart-remote/vms/x/password", "password"},
		{": >.tart-remote/vms/x/password", "password"},
		{"rm .tart/vms/x/tart-remote.id", "ID"},
		{"id=$(head -c 9 .tart/vms/x/tart-remote.id); printf $id >.tart/vms/x/tart-remote.id", "ID"},
		{"rm .tart/vms/x/config.json", "config.json"},
	} {
		t.Run(c.damage, func(t *testing.T) {
			v := newVM(t, mac, "x", "TART_OWNER=alice")
			v.with("TART_PASS=hunter2").run("vm-create").OK(t)
			t.Cleanup(func() { mac.For(t).SSH("rm -rf .tart/vms/x .tart-remote/vms/x") })
			v.mac.SSH(c.damage).OK(t)
			before := stored(t, mac)

			assert.Regexp(t, `(?m)^x +stopped .*damaged.*`+c.cause, v.run("ls").OK(t).Stdout)
			v.run("vm-up", "--force", "--timeout", "5").Exits(t, 1, "damaged", c.cause)
			assert.NotZero(t, v.with("TART_OWNER=bob").run("vm-gc").Code)
			v.run("vm-gc", "--force", "--vm", "another").OK(t)
			require.Equal(t, before, stored(t, mac))

			v.run("vm-gc", "--force").OK(t)
			requireNothingLeft(t, v.mac)
		})
	}
}

func TestADamagedSnapshotIsListedKeptAndDeletedByName(t *testing.T) {
	t.Parallel()
	mac := standin.New(t, standin.Options{})
	newVM(t, mac, "x", "TART_OWNER=alice").run("vm-create").OK(t)
	for _, c := range []struct{ damage, cause string }{
		{"rm -r .tart-remote/snapshots/s", "record.json"},
		{"rm .tart-remote/snapshots/s/record.json", "record.json"},
		{"rm .tart-remote/snapshots/s/password", "password"},
		{"rm .tart/vms/tart-remote.snapshot.s/tart-remote.id", "ID"},
		{"rm .tart/vms/tart-remote.snapshot.s/config.json", "config.json"},
	} {
		t.Run(c.damage, func(t *testing.T) {
			v := newVM(t, mac, "x", "TART_OWNER=alice")
			v.run("snapshot", "save", "s").OK(t)
			t.Cleanup(func() { mac.For(t).SSH("rm -rf .tart/vms/tart-remote.snapshot.s .tart-remote/snapshots/s") })
			v.mac.SSH(c.damage).OK(t)
			before := stored(t, mac)

			assert.Regexp(t, `(?m)^s .*damaged.*`+c.cause, v.run("snapshot", "list").OK(t).Stdout)
			v.run("snapshot", "save", "s").Exits(t, 1, "damaged", c.cause)
			v.run("snapshot", "restore", "s").Exits(t, 1, "damaged", c.cause)
			assert.NotZero(t, v.with("TART_OWNER=bob").run("snapshot", "delete", "s").Code)
			v.run("vm-gc", "--vm", "another").OK(t)
			require.Equal(t, before, stored(t, mac))

			v.run("snapshot", "delete", "s", "--force").OK(t)
			assert.Equal(t, []string{"x"}, tartVMs(mac))
			assert.Empty(t, namesIn(mac, "~/.tart-remote/snapshots"))
		})
	}
}

func TestALostPasswordCanBeGivenAgain(t *testing.T) {
	t.Parallel()
	v := newVM(t, standin.New(t, standin.Options{GuestPassword: "hunter2"}), "x")
	v.with("TART_PASS=hunter2").run("vm-create").OK(t)
	require.NoError(t, os.Remove(v.mac.Path("~/.tart-remote/vms/x/password")))

	v.run("vm-up").Exits(t, 1, "damaged", "TART_PASS")
	v.with("TART_PASS=hunter2").run("vm-up").OK(t)

	assert.Empty(t, v.status("problem"))
}

func TestRecordsOutlastAnUnmountedDisk(t *testing.T) {
	t.Parallel()
	for maker, binary := range map[string]func(testing.TB) string{"this build": testkit.Binary, "the FirstRelease": testkit.Released} {
		t.Run(maker, func(t *testing.T) {
			mac := standin.New(t, standin.Options{NoTartRemote: true})
			mac.Install(binary(t), "~/bin/tart-remote")
			alice, bob := newVM(t, mac, "x", "TART_OWNER=alice"), newVM(t, mac, "x", "TART_OWNER=bob")
			alice.run("vm-create").OK(t)
			alice.run("snapshot", "save", "s").OK(t)
			mac.Install(testkit.Binary(t), "~/bin/tart-remote")
			before := stored(t, mac)

			// First the mount point is empty, and then Tart has made a new home in it.
			mac.SSH("mv .tart unplugged && mkdir .tart").OK(t)
			for _, command := range []string{"vm-gc", "vm-create", "vm-gc"} {
				bob.run(command, "--force", "--vm", "another").OK(t)
				bob.run("vm-gc").Exits(t, 1, "mount")
				bob.run("vm-create", "--force").Exits(t, 1, "mount")
				alice.run("snapshot", "delete", "s").Exits(t, 1, "mount")
			}
			assert.Regexp(t, `(?m)^x +absent .*missing`, alice.run("ls").OK(t).Stdout)
			assert.Contains(t, alice.status("problem"), "missing")
			assert.Regexp(t, `(?m)^s .*missing`, alice.run("snapshot", "list").OK(t).Stdout)

			mac.SSH("mv .tart fresh && mv unplugged .tart").OK(t)
			require.Equal(t, before, stored(t, mac))
			assert.Equal(t, "alice", bob.status("owner"))

			mac.SSH("rm -r .tart && mv fresh .tart").OK(t)
			bob.run("vm-gc", "--force").OK(t)
			bob.run("snapshot", "delete", "s", "--force").OK(t)
			requireNothingLeft(t, mac)
			assert.Empty(t, namesIn(mac, "~/.tart-remote/snapshots"))
		})
	}
}

func TestWhatTartItselfDeletedFreesItsName(t *testing.T) {
	t.Parallel()
	v := newVM(t, standin.New(t, standin.Options{}), "x", "TART_OWNER=alice")
	v.run("vm-create").OK(t)
	v.run("snapshot", "save", "s").OK(t)
	v.with("TART_HOME="+standin.Home+"/other").run("snapshot", "delete", "s", "--force").Exits(t, 1, "another TART_HOME")
	v.mac.Tart("delete", "x", "tart-remote.snapshot.s").OK(t)

	v.run("snapshot", "delete", "s").OK(t)
	v.with("TART_OWNER=bob").run("vm-create").OK(t)

	assert.Equal(t, "bob", v.status("owner"))
}

func TestADamagedVMIsSyncedBeforeItsPowerIsCut(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{})
	v.run("guest", "echo kept >notes").OK(t)
	v.mac.SSH("mv .tart-remote/vms/x/record.json .").OK(t)

	v.run("vm-down", "--force").OK(t)

	v.mac.SSH("mv record.json .tart-remote/vms/x").OK(t)
	v.run("vm-up").OK(t)
	assert.Equal(t, "kept\n", v.run("guest", "cat notes").Stdout)
}

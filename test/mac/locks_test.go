package mac_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
	"tart-remote/pkg/lock"
)

func TestASyncsFailureIsNotACommandsOwn(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{})
	v.run("guest", `echo 'case $ZSH_EXECUTION_STRING in *fsync_volume_np*) exit 1; esac' >.zshenv`).OK(t)
	v.mac.WriteFile("~/parcel", "pushed")
	v.mac.WriteFile("~/.tart-remote/locks/vm.x", "")
	changing, err := lock.Try(v.mac.Path("~/.tart-remote/locks/vm.x"))
	require.NoError(t, err)
	defer changing.Release()

	assert.Equal(t, "worked\n", v.run("guest", "echo worked").Exits(t, 0, "not be synced").Stdout)
	v.run("guest", "exit 7").Exits(t, 7)
	v.run("push", "parcel", "parcel").Exits(t, 0, "not be synced")
}

func TestASupervisorThatCannotReapItsVMKeepsItsLock(t *testing.T) {
	t.Parallel()
	v := newVM(t, standin.New(t, standin.Options{}), "x")
	v.mac.WriteFile("~/broken/tart", "#!/bin/sh\n[ $1 != stop ] && exec "+spec.HomebrewBin+`/tart "$@"`)
	v.mac.SSH("chmod +x broken/tart && PATH=~/broken:$PATH " + v.line("vm-up", "--ttl", "3s")).OK(t)
	testkit.Eventually(t, "the supervisor has tried", func() bool {
		return strings.Contains(v.mac.ReadFile("~/.tart-remote/vms/x/supervisor.log"), "cannot remove x")
	})

	_, held, err := lock.Holder(v.mac.Path("~/.tart-remote/vms/x/supervisor"))

	require.NoError(t, err)
	require.True(t, held)
	v.run("vm-gc").OK(t)
	requireNothingLeft(t, v.mac)
}

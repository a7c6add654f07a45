package mac_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/standin"
)

// Without --vm, the advised command would cut the power of the default VM, whoever owns that.
func TestAdviceToForceAStopNamesTheVMAndItsOwner(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{}, "TART_OWNER=alice")
	alice, bob := newVM(t, v.mac, "another", "TART_OWNER=alice"), newVM(t, v.mac, "another", "TART_OWNER=bob")
	v.guest().Hang()

	command, own, forced := alice.start("guest", "--vm", "x", "true"), alice.start("doctor", "--json"), bob.start("doctor", "--json", "--force")

	assert.Contains(t, command.Wait().Stderr, "vm-down --force --vm x`")
	assert.Regexp(t, "^run .*vm-down --force --vm x`", findingsOf(t, own.Wait())["vm x"].Fix)
	assert.Regexp(t, "^it belongs to alice.*vm-down --force --vm x`", findingsOf(t, forced.Wait())["vm x"].Fix)
}

func TestAdviceToForceADeletionSaysWhoseItIs(t *testing.T) {
	t.Parallel()
	mac := standin.New(t, standin.Options{})
	alice, bob := newVM(t, mac, "x", "TART_OWNER=alice"), newVM(t, mac, "x", "TART_OWNER=bob")
	alice.run("vm-create").OK(t)
	alice.run("snapshot", "save", "s").OK(t)
	// Each damage adds to those before it.
	for _, c := range []struct{ damage, whose string }{
		{"rm .tart/vms/*/tart-remote.id", "belongs to alice"},
		{"rm .tart/vms/*/config.json", "belongs to alice"},
		{"mv .tart unplugged", "belongs to alice"},
		{"mv unplugged .tart; : >.tart-remote/vms/x/record.json; : >.tart-remote/snapshots/s/record.json", "no known owner"},
	} {
		mac.SSH(c.damage).OK(t)
		bob.run("vm-up").Exits(t, 1, c.whose, "vm-gc --force --vm x")
		bob.run("vm-up", "--vm", "copy", "--from", "s").Exits(t, 1, c.whose, "snapshot delete --force s")
	}
}

package remote_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

func TestDeletingOnlyWhatHasExpiredSparesTheNamedVM(t *testing.T) {
	t.Parallel()
	laptop, _ := caller.OfMac(t, caller.BuiltIn, standin.New(t, standin.Options{}), relay.Network{})
	laptop.Run("vm-create").OK(t)
	laptop.Run("vm-create", "--vm", "brief", "--ttl", "1s").OK(t)
	testkit.Eventually(t, "the expired VM is deleted", func() bool {
		return strings.Contains(laptop.Run("vm-gc", "--expired").OK(t).Stderr, "deleting brief")
	})
	assert.Empty(t, laptop.Run("vm-gc", "--expired").OK(t).Stderr)
	assert.Contains(t, laptop.Run("vm-status").OK(t).Stdout, "exists=yes")
}

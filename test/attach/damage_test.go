package attach_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

func TestADamagedNameIsListedKeptAndForgottenByName(t *testing.T) {
	t.Parallel()
	for _, damage := range []string{"rm ssh/machines/x.json", ": >ssh/machines/x.json", "rm vms/x/record.json", "rm vms/x/password"} {
		t.Run(damage, func(t *testing.T) {
			name := testkit.NewVM(t, "x")
			name.Run("vm-create", "--ssh", "machine.invalid", "--owner", "alice").OK(t) // which does not log in
			name.Run("vm-gc", "--vm", "another").OK(t)                                  // this makes the queue's folder
			script := exec.Command("sh", "-c", damage)
			script.Dir = name.State
			testkit.Run(t, script).OK(t)
			before := testkit.Tree(t, name.State)

			assert.Regexp(t, `(?m)^x .*(damaged|missing)`, name.Run("ls").OK(t).Stdout)
			name.Run("vm-gc", "--vm", "another").OK(t)
			name.Run("vm-create", "--force").Exits(t, 1)
			assert.NotZero(t, name.Run("vm-gc", "--owner", "bob").Code)
			require.Equal(t, before, testkit.Tree(t, name.State))

			name.Run("vm-gc", "--force").OK(t)
			assert.JSONEq(t, "[]", name.Run("ls", "--json").OK(t).Stdout)
		})
	}
}

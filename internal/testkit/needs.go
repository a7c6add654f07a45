package testkit

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Needs requires programs that a machine with only Go may lack. Under -short, a missing one skips
// the test instead.
func Needs(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		_, err := exec.LookPath(program)
		if err != nil && testing.Short() {
			t.Skipf("-short: %s is not installed", program)
		}
		require.NoError(t, err, "scripts/install-packages installs what the tests need")
	}
}

// SkipIfShort skips the test under -short, because what it uses needs root or takes long.
func SkipIfShort(t testing.TB, uses string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short: the test uses %s", uses)
	}
}

package linux_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit"
)

// The suites start from a snapshot of the shared guest, which saves a boot for each.
func TestSuitesRunOnVMsOfTheirOwn(t *testing.T) {
	guest := sharedVM(t)
	saveSnapshot(guest, "suites")
	before := guest.Run("snapshot", "list", "--json").OK(t).Stdout

	// Its first test changes the file that its last one reads, so it passes only if resets work.
	t.Run("the example passes", func(t *testing.T) {
		examples := filepath.Join(testkit.Root(t), "examples", "linux")
		guest.In(t).RunSuite(examples, "--setup", filepath.Join(examples, "_setup.steps"), "--from", "suites").Exits(t, 0, "[3/3] passed")
	})
	t.Run("exactly the planted faults are reported", func(t *testing.T) {
		if testkit.Setting(t, "TEST_PLANTED", 0) == 0 {
			t.Skip("it takes minutes, and test/desktop runs the same suite; set TEST_PLANTED=1")
		}
		assert.Empty(t, testkit.RunPlantedSuite(guest.In(t), "--from", "suites").Notes)
	})

	assert.JSONEq(t, before, guest.Run("snapshot", "list", "--json").OK(t).Stdout)
	assert.NotContains(t, guest.Run("ls").OK(t).Stdout, guest.Name+"-")
}

package testkit

import (
	"cmp"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// Setting is the number in a variable that makes a test longer or picks its seed.
func Setting(t testing.TB, name string, usual int) int {
	t.Helper()
	number, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(usual)))
	require.NoError(t, err, name)
	return number
}

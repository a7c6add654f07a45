// Package desktop_test drives the shipped binary against a Linux desktop that runs at native speed,
// attached with `vm-up --ssh`. Each test has a desktop of its own.
package desktop_test

import (
	"testing"

	"tart-remote/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunParallel(m, 4) }

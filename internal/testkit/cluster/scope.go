package cluster

import (
	"runtime"
	"slices"
	"testing"

	"tart-remote/internal/testkit"
)

// scope is a test's handle for one guest, which boots on another goroutine and may end before the
// test does. Its failures fail the test.
type scope struct {
	testing.TB
	cleanups []func()
}

func (s *scope) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *scope) TempDir() string { return testkit.ShortDir(s) }

// FailNow ends only the calling goroutine, since the test's own FailNow is for the test's goroutine.
func (s *scope) FailNow() {
	s.Fail()
	runtime.Goexit()
}

func (s *scope) end() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

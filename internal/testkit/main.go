package testkit

import (
	"flag"
	"strconv"
	"testing"
)

// RunParallel is a TestMain for tests that mostly wait: unless -parallel says otherwise, it runs so
// many of them at once, however few processors there are.
func RunParallel(m *testing.M, tests int) {
	if err := flag.Set("test.parallel", strconv.Itoa(tests)); err != nil {
		panic(err)
	}
	m.Run()
}

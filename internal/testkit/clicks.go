package testkit

import (
	"strconv"
	"sync/atomic"
)

var clicksGiven atomic.Int64

// Aimed completes a benchmark's bare `click` with a point, and leaves other commands as they are.
// The point changes, because a click in the place of the last waits out the double-click time.
func Aimed(args ...string) []string {
	const places, apart = 7, 10
	if args[0] != "click" {
		return args
	}
	return []string{"click", strconv.Itoa(300 + apart*int(clicksGiven.Add(1)%places)), "300"}
}

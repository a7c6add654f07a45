package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// The sections of this file run the benchmarks that live beside their packages' tests.

// benchmark is one line of `go test -bench`.
type benchmark struct {
	// name is what follows the function's name, with commas for slashes.
	name    string
	metrics map[string]float64
}

var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark\w+/?(\S*?)(?:-\d+)?\s+\d+\s+(.*)$`)

// goBench runs a function, or with "Function/part" only that part of it.
func goBench(b *testing.B, pkg, function string, runs int, env ...string) (all []benchmark) {
	pattern := "^Benchmark" + strings.ReplaceAll(function, "/", "$/^") + "$"
	cmd := exec.Command("go", "test", pkg, "-run", "^$", "-bench", pattern, "-benchtime", fmt.Sprintf("%dx", runs))
	cmd.Dir, cmd.Env = testkit.Root(b), append(os.Environ(), env...)
	for _, line := range benchmarkLine.FindAllStringSubmatch(output(b, cmd), -1) {
		found := benchmark{name: strings.ReplaceAll(line[1], "/", ", "), metrics: map[string]float64{}}
		for fields := strings.Fields(line[2]); len(fields) >= 2; fields = fields[2:] {
			value, err := strconv.ParseFloat(fields[0], 64)
			require.NoError(b, err)
			found.metrics[fields[1]] = value
		}
		all = append(all, found)
	}
	require.NotEmpty(b, all, "%s has no Benchmark%s", pkg, function)
	return all
}

func (r benchmark) get(b *testing.B, unit string) float64 {
	require.Contains(b, r.metrics, unit)
	return r.metrics[unit]
}

func link(b *testing.B) {
	t := newTable("Round trips of the link", "Transport, work", "On loopback, ms", "Round trips added", "Target")
	for _, r := range goBench(b, "./test/remote", "Action", 5) {
		trips := r.get(b, "round-trips")
		t.add(r.name, figure(r.get(b, "loopback-ms")), figure(trips), verdict("one", trips < 1.5))
	}
	t.print(b)

	t = newTable("Files, at 50 ms and no limit of bandwidth", "Transport, work", "tart-remote, s", "`scp`, or `tar` through `ssh`, s", "Ratio", "Target")
	for _, r := range goBench(b, "./test/remote", "Transfer/system-ssh", 1) {
		ours, theirs, limit := r.get(b, "s"), r.get(b, "openssh-s"), 1.25
		if strings.HasSuffix(r.name, "files") {
			limit = 2
		}
		t.add(r.name, figure(ours), figure(theirs), times(ours/theirs), within(limit, ours/theirs))
	}
	t.print(b)

	t = newTable("A click beside other work, relay", "Transport, other work", "Click, ms", "Carried, Mbit/s")
	for _, r := range goBench(b, "./test/remote", "ClickDuringTransfer/system-ssh", 5) {
		t.add(r.name, figure(r.get(b, "click-ms")), figure(r.get(b, "Mbit/s")))
	}
	t.print(b)

	t = newTable("Memory of a transfer", "Work", "Peak of the largest process, MB")
	t.add("push and pull 1 GiB", figure(goBench(b, "./test/remote", "Gigabyte", 1)[0].get(b, "peak-MB")))
	t.print(b)
}

func pngEncoder(b *testing.B) {
	t := newTable("Encoding a PNG", "Picture, encoder", "Time, ms", "Size, kB")
	for _, r := range goBench(b, "./pkg/desktop/picture", "PNG", 10) {
		t.add(r.name, figure(r.get(b, "ns/op")/1e6), figure(r.get(b, "bytes")/1e3))
	}
	t.print(b)
}

func typing(b *testing.B, guest testkit.VM) {
	t := newTable("Typing through the helper", "Desktop, text", "Characters a second", "Target")
	add := func(desktop string, all []benchmark) {
		for _, r := range all {
			rate := r.get(b, "chars/s")
			t.add(desktop+", "+r.name, figure(rate), verdict("200", rate >= 200))
		}
	}
	add("real guest", goBench(b, "./test/linux", "HelperTyping", 1, "TEST_STATE_DIR="+guest.State))
	add("native X server", goBench(b, "./pkg/desktop/helper", "Typing", 1))
	t.print(b)
}

func restore(b *testing.B, guest testkit.VM) {
	const runs = 3
	r := goBench(b, "./test/linux", "Restore", runs, "TEST_STATE_DIR="+guest.State)[0]
	ours, bare := r.get(b, "s/restore"), r.get(b, "s/loadvm")
	t := newTable("Restoring a snapshot of the real guest", "Runs", "`snapshot restore`, mean s", "`loadvm`, mean s", "Ratio", "Target")
	t.add(count(runs), figure(ours), figure(bare), times(ours/bare), within(2, ours/bare))
	t.print(b)
}

package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
)

// oneTest is five steps in Mousepad. Its texts differ from test to test, so that the screen does.
const oneTest = `fill --role textarea 'Order %[1]d'
key end
type ' is paid'
click --role textarea
expect --role textarea --value 'Order %[1]d is paid'
`

// writeSuite returns a folder of so many tests, and one script with all of their steps.
func writeSuite(b *testing.B, tests int) (dir, script string) {
	dir, script = b.TempDir(), filepath.Join(b.TempDir(), "all.txt")
	var all strings.Builder
	for i := range tests {
		text := fmt.Sprintf(oneTest, i)
		all.WriteString(text)
		require.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d.steps", i)), []byte(text), 0o600))
	}
	require.NoError(b, os.WriteFile(script, []byte(all.String()), 0o600))
	return dir, script
}

// suites runs on an attached desktop, where there are no resets.
func suites(b *testing.B) {
	const few, many = 20, 200
	vm := native.New(b, native.Options{}).Attach(b)
	vm.Run("open", "mousepad").OK(b)
	vm.Run("wait", "--window", "Untitled").OK(b)
	small, script := writeSuite(b, few)
	large, _ := writeSuite(b, many)
	junit, report := filepath.Join(b.TempDir(), "junit.xml"), b.TempDir()

	t := newTable("`test` against `do`, 20 tests of 5 steps", "Flags of both", "Runs", "`test`, ms", "`do`, ms", "Added", "Target")
	for _, flags := range [][]string{{"--junit", junit}, {"--report", report}} {
		run := func(args ...string) func() { return func() { vm.Run(append(args, flags...)...).OK(b) } }
		all := race{rounds: 7}.run(run("test", small), run("do", script))
		added := 100 * (all[0].median()/all[1].median() - 1)
		t.add("`"+flags[0]+"`", count(len(all[0])), all[0].String(), all[1].String(), fmt.Sprintf("%+.1f%%", added), verdict("under 10%", added < 10))
	}
	t.print(b)

	var peaks [2]samples
	measure := func(i int, dir string) func() {
		return func() {
			cmd := vm.Command("test", dir, "--junit", junit, "--report", report)
			testkit.Run(b, cmd).OK(b)
			peaks[i] = append(peaks[i], float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024)
		}
	}
	took := race{rounds: 3, warm: true}.run(measure(0, small), measure(1, large))
	t = newTable("`test` with both reports, by the number of tests", "Measure", "Runs", count(few)+" tests", count(many)+" tests", "Ratio", "Target")
	for i, both := range [][]samples{took, peaks[:]} {
		// A tenth is allowed for noise, since ten times the steps take ten times as long at best.
		ratio := both[1].median() / both[0].median()
		t.add([]string{"Time, ms", "Peak memory, MiB"}[i], count(len(both[0])), both[0].String(), both[1].String(), times(ratio), verdict("linear", ratio <= 1.1*many/few))
	}
	t.print(b)
}

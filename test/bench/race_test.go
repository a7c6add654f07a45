package bench_test

import (
	"bufio"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// samples are milliseconds.
type samples []float64

// percentile goes by nearest rank, so of fewer than 20 samples the 95th is the slowest.
func (s samples) percentile(p float64) float64 {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(p/100*float64(len(s))))-1]
}

func (s samples) median() float64 { return s.percentile(50) }

func (s samples) String() string {
	return fmt.Sprintf("%s (%s)", figure(s.median()), figure(s.percentile(95)))
}

// race times several ways to do one thing.
type race struct {
	rounds int
	// before runs ahead of each sample, untimed.
	before func()
	// warm leaves out the first, untimed round.
	warm bool
}

// run interleaves the contenders, and lets a different one go first in each round.
func (r race) run(contenders ...func()) []samples {
	results := make([]samples, len(contenders))
	if !r.warm {
		for _, contender := range contenders {
			r.time(contender)
		}
	}
	for round := range atMost(1, r.rounds) {
		for turn := range contenders {
			i := (round + turn) % len(contenders)
			results[i] = append(results[i], r.time(contenders[i]))
		}
	}
	return results
}

// atMost lowers a count under -short, which tries the benchmark itself out.
func atMost(short, usual int) int {
	if testing.Short() {
		return short
	}
	return usual
}

func (r race) time(contender func()) float64 {
	if r.before != nil {
		r.before()
	}
	began := time.Now()
	contender()
	return time.Since(began).Seconds() * 1000
}

// settle keeps what one contender leaves a guest to do, such as a repaint or a session's end,
// out of the next one's time.
func settle() { time.Sleep(25 * time.Millisecond) }

// output runs a command, which must succeed.
func output(b *testing.B, cmd *exec.Cmd) string {
	out, err := cmd.Output()
	if exit, failed := err.(*exec.ExitError); failed { //nolint:errorlint // Output does not wrap it
		b.Fatalf("%s: %v\n%s%s", cmd, err, out, exit.Stderr)
	}
	require.NoError(b, err)
	return string(out)
}

// keptShell starts a shell, and returns a way to run a line in it, which must succeed. That times a
// program in a stand-in machine without the cost of getting in.
func keptShell(b *testing.B, shell *exec.Cmd) (run func(line string)) {
	lines, err := shell.StdinPipe()
	require.NoError(b, err)
	stdout, err := shell.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, shell.Start())
	b.Cleanup(func() {
		lines.Close()
		require.NoError(b, shell.Wait())
	})
	replies := bufio.NewReader(stdout)
	return func(line string) {
		fmt.Fprintf(lines, "{ %s; } </dev/null >/dev/null 2>/tmp/said; echo $?\n", line)
		code, err := replies.ReadString('\n')
		require.NoError(b, err)
		if code != "0\n" {
			fmt.Fprintln(lines, `tr '\n' ' ' </tmp/said; echo`)
			said, _ := replies.ReadString('\n')
			b.Fatalf("%s: %s", line, said)
		}
	}
}

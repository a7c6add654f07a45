package remote_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
)

const roundTrip = 50 * time.Millisecond

func benchEachTransport(b *testing.B, bench func(*testing.B, linked)) {
	for _, transport := range caller.Transports() {
		b.Run(string(transport), func(b *testing.B) { bench(b, upThroughLink(b, transport, standin.Options{})) })
	}
}

func timed(b *testing.B, cmd *exec.Cmd) float64 {
	start := time.Now()
	testkit.Run(b, cmd).OK(b)
	return time.Since(start).Seconds()
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

// tool is one of OpenSSH's programs, on the caller's machine and through the same relay.
func (l linked) tool(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = l.Home
	return cmd
}

// BenchmarkAction counts the round trips that an action costs on top of its cost on loopback.
func BenchmarkAction(b *testing.B) {
	benchEachTransport(b, func(b *testing.B, l linked) {
		for _, args := range [][]string{{"click"}, {"exec", "--", "true"}, {"screenshot", "--region", "0,0,200,100"}} {
			b.Run(args[0], func(b *testing.B) {
				var near, far []float64
				for b.Loop() {
					l.between.Set(relay.Network{})
					near = append(near, timed(b, l.Command(testkit.Aimed(args...)...)))
					l.between.Set(relay.Network{RoundTrip: roundTrip})
					far = append(far, timed(b, l.Command(testkit.Aimed(args...)...)))
				}
				b.ReportMetric(median(near)*1000, "loopback-ms")
				b.ReportMetric((median(far)-median(near))/roundTrip.Seconds(), "round-trips")
			})
		}
	})
}

func randomFile(b *testing.B, path string, size int64) {
	file, err := os.Create(path)
	require.NoError(b, err)
	defer file.Close()
	_, err = io.CopyN(file, rand.Reader, size)
	require.NoError(b, err)
}

// BenchmarkTransfer compares with OpenSSH's tools, which go only as far as the host.
func BenchmarkTransfer(b *testing.B) {
	benchEachTransport(b, func(b *testing.B, l linked) {
		randomFile(b, l.Path("large"), 200e6)
		for i := range 2000 {
			l.WriteFile(fmt.Sprintf("small/%d/%d", i/50, i), fmt.Sprintf("%1000d", i))
		}
		l.between.Set(relay.Network{RoundTrip: roundTrip})
		for _, test := range []struct{ name, verb, path, theirs string }{
			{"push-200MB", "push", "large", "scp -F ssh_config large mac:"},
			{"pull-200MB", "pull", "large", "scp -F ssh_config mac:large ."},
			{"push-2000-files", "push", "small", "tar -cf - small | ssh -F ssh_config mac tar -xf -"},
			{"pull-2000-files", "pull", "small", "ssh -F ssh_config mac tar -cf - small | tar -xf -"},
		} {
			b.Run(test.name, func(b *testing.B) {
				var ours, theirs []float64
				for b.Loop() {
					ours = append(ours, timed(b, l.Command(test.verb, test.path, ".")))
					theirs = append(theirs, timed(b, l.tool(test.theirs)))
				}
				b.ReportMetric(median(ours), "s")
				b.ReportMetric(median(theirs), "openssh-s")
			})
		}
	})
}

// BenchmarkClickDuringTransfer runs on a link of 20 Mbit/s.
func BenchmarkClickDuringTransfer(b *testing.B) {
	benchEachTransport(b, func(b *testing.B, l linked) {
		randomFile(b, l.Path("large"), 200e6)
		l.Run("push", "large", ".").OK(b)
		l.between.Set(relay.Network{RoundTrip: roundTrip, BitsPerSecond: 20e6})
		carried := func() int64 { up, down := l.between.Bytes(); return up + down }
		for _, args := range [][]string{{"exec", "sleep", "1000"}, {"push", "large", "."}, {"pull", "large", "."}} {
			b.Run(args[0], func(b *testing.B) {
				other := l.Start(args...)
				defer other.Kill()
				time.Sleep(3 * time.Second) // the window that suited loopback drains
				var clicks []float64
				before := carried()
				for b.Loop() {
					clicks = append(clicks, timed(b, l.Command(testkit.Aimed("click")...)))
				}
				require.True(b, other.Running())
				b.ReportMetric(median(clicks)*1000, "click-ms")
				b.ReportMetric(float64(carried()-before)*8/1e6/b.Elapsed().Seconds(), "Mbit/s")
			})
		}
	})
}

func BenchmarkGigabyte(b *testing.B) {
	l := upThroughLink(b, caller.SystemSSH, standin.Options{})
	l.EndLinks()
	for b.Loop() {
		b.ReportMetric(float64(roundTripMemory(b, l, 1<<30))/1e6, "peak-MB")
	}
}

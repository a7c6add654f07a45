package linux_test

import (
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/pkg/qmp"
)

// BenchmarkRestore times the whole command `snapshot restore` in turn
// with QEMU's own loadvm of the same snapshot. It also times what a reset between
// tests adds to that: the wait for the desktop, which is vm-up's, and the first step.
func BenchmarkRestore(b *testing.B) {
	guest := sharedVM(b)
	guest.Witness().OpenWindow("mousepad --disable-server", "Mousepad")
	saveSnapshot(guest, "benchmark")
	sockets, err := filepath.Glob(filepath.Join(guest.State, "run", "*.ctl"))
	require.NoError(b, err)
	require.Len(b, sockets, 1)

	timeCommand := func(args ...string) time.Duration {
		began := time.Now()
		guest.Run(args...).OK(b)
		return time.Since(began)
	}
	var loadvm, restore, ready, firstStep time.Duration
	for b.Loop() {
		loadvm += timeLoadVM(b, sockets[0])
		restore += timeCommand("snapshot", "restore", "benchmark")
		ready += timeCommand("vm-up")
		firstStep += timeCommand("click", "5", "5")
	}

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(loadvm.Seconds()/float64(b.N), "s/loadvm")
	b.ReportMetric(restore.Seconds()/float64(b.N), "s/restore")
	b.ReportMetric(float64(restore)/float64(loadvm), "restore/loadvm")
	b.ReportMetric(ready.Seconds()/float64(b.N), "s/ready")
	b.ReportMetric(firstStep.Seconds()/float64(b.N), "s/first-step")
}

func timeLoadVM(b *testing.B, socket string) time.Duration {
	conn, err := qmp.Dial(b.Context(), socket)
	require.NoError(b, err)
	defer conn.Close()
	listing, err := conn.Human(b.Context(), "info snapshots")
	require.NoError(b, err)

	began := time.Now()
	complaint, err := conn.Human(b.Context(), "loadvm "+regexp.MustCompile(`tart-remote-\w+`).FindString(listing))
	require.NoError(b, err)
	require.Empty(b, complaint)
	return time.Since(began)
}

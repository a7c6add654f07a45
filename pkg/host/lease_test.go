package host

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/store"
)

func TestAReaperRunsFromBeforeALeasedVMUntilAllHasGone(t *testing.T) {
	b := newComplete()
	h := newHost(t, b, b.minimal)

	up(t, h, leased("x", ""))
	assert.Equal(t, "start-reaper x, recover x, create x, recover x, start x, await x", b.takeCalls())
	require.NoError(t, h.SaveSnapshot(t.Context(), baseOfX()))
	b.takeCalls()
	require.Error(t, failUp(t, h, leased("y", "base")))
	assert.Equal(t, "start-reaper y, stop-reaper y", b.takeCalls())
	deleteVM(t, h, "x")
	assert.Equal(t, "stop x, recover x, delete x, delete-snapshot base, stop-reaper x", b.takeCalls())
}

func TestTheRecordOfAKilledCreationStaysUntilItsLeaseEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newComplete()
		h := newHost(t, b, b.minimal)
		folder := h.store.VM("x")
		require.NoError(t, folder.Write(store.Record{Name: "x", Backend: b.Name(), Created: time.Now(), TTL: lifetime(lease), Leased: true}))

		h.reap(t.Context())
		assert.DirExists(t, folder.Path)
		time.Sleep(lease)
		h.reap(t.Context())

		assert.Equal(t, "recover x", b.takeCalls())
		assert.NoDirExists(t, folder.Path)
	})
}

func TestAResetLongerThanTheLeaseLosesNeitherTheVMNorItsSlot(t *testing.T) {
	h, b := withTemporarySnapshot(t)
	b.whileRestoring = func() {
		require.NoError(t, h.store.VM("x").MarkUsed(2*lease))
		assertKind(t, failUp(t, h, request("other", "")), api.Refused, "held by x")
	}

	require.NoError(t, h.RestoreSnapshot(t.Context(), baseOfX()))
	h.reap(t.Context())

	assert.Equal(t, api.Running, stateOfX(t, h))
}

func TestAResetSyncsOnlyForWritableShares(t *testing.T) {
	for readOnly, want := range map[bool]string{true: "recover x, restore base", false: "recover x, sync x, restore base"} {
		b := newComplete()
		h, req := newHost(t, b, b.minimal), leased("x", "")
		req.Settings.Shares = []api.Share{{Name: "out", Path: t.TempDir(), ReadOnly: readOnly}}
		up(t, h, req)
		require.NoError(t, h.SaveSnapshot(t.Context(), baseOfX()))
		b.takeCalls()

		require.NoError(t, h.RestoreSnapshot(t.Context(), baseOfX()))

		assert.Equal(t, want+", recover x, start x, await x", b.takeCalls())
	}
}

func TestOnlyTheLeaseholdersRestoreDropsTheRecordingTraceAndRefs(t *testing.T) {
	for _, leaseholder := range []bool{true, false} {
		h, _ := withTemporarySnapshot(t)
		names := []string{"recording.h264", "recording.json", "recording.in-guest", "recording.mov", "trace.jsonl", "refs"}
		for _, name := range names {
			require.NoError(t, os.WriteFile(filepath.Join(h.store.VM("x").Path, name), nil, 0o600))
		}
		req := baseOfX()
		req.Leaseholder = leaseholder

		require.NoError(t, h.RestoreSnapshot(t.Context(), req))

		for _, name := range names {
			_, err := os.Stat(filepath.Join(h.store.VM("x").Path, name))
			assert.Equal(t, leaseholder, os.IsNotExist(err), name)
		}
	}
}

func TestAResetBootsAGuestThatHasStoppedIfItsSlotIsFree(t *testing.T) {
	h, b := withTemporarySnapshot(t)
	crash := b.set(backend.Spec{Name: "x", ID: b.vms["x"].ID}, api.Stopped)
	crash()
	require.NoError(t, h.RestoreSnapshot(t.Context(), baseOfX()))
	assert.Equal(t, api.Running, stateOfX(t, h))

	crash()
	up(t, h, request("other", ""))
	assertKind(t, h.RestoreSnapshot(t.Context(), baseOfX()), api.Refused, "held by other")
	deleteVM(t, h, "x")
	assert.Empty(t, snapshotNames(t, h))
}

package host

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/lock"
)

const lease = 90 * time.Second

func leased(name, from api.Name) api.UpRequest {
	return api.UpRequest{Target: api.Target{VM: name, Leaseholder: true}, TTL: lease, From: from}
}

func baseOfX() api.SnapshotRequest {
	return api.SnapshotRequest{Target: leased("x", "").Target, Snapshot: "base", Temporary: true}
}

// withTemporarySnapshot returns a host on which the leased VM x runs, and was saved as base.
func withTemporarySnapshot(t *testing.T) (*Host, complete) {
	t.Helper()
	b := newComplete()
	h := newHost(t, b, b.minimal)
	up(t, h, leased("x", ""))
	require.NoError(t, h.SaveSnapshot(t.Context(), baseOfX()))
	b.takeCalls()
	return h, b
}

func deleteVM(t *testing.T, h *Host, name api.Name) {
	t.Helper()
	require.NoError(t, h.Delete(t.Context(), api.Target{VM: name}))
}

func snapshotNames(t *testing.T, h *Host) (names []api.Name) {
	t.Helper()
	list, err := h.ListSnapshots(t.Context())
	require.NoError(t, err)
	for _, snapshot := range list {
		names = append(names, snapshot.Name)
	}
	return names
}

func TestATemporarySnapshotGoesWithTheLastOfItsVMs(t *testing.T) {
	for _, order := range [][]api.Name{{"x", "y", "z"}, {"z", "y", "x"}, {"y", "x", "z"}} {
		h, _ := withTemporarySnapshot(t)
		require.NoError(t, h.SaveSnapshot(t.Context(), api.SnapshotRequest{Target: api.Target{VM: "x"}, Snapshot: "ordinary"}))
		require.NoError(t, h.Create(t.Context(), leased("y", "base")))
		require.NoError(t, h.Create(t.Context(), leased("z", "base")))
		for _, name := range order {
			require.Equal(t, []api.Name{"base", "ordinary"}, snapshotNames(t, h), order)
			deleteVM(t, h, name)
		}
		assert.Equal(t, []api.Name{"ordinary"}, snapshotNames(t, h), order)
		assert.NoDirExists(t, h.store.Snapshot("base").Path)
	}
}

func TestOnlyItsOwnVMsKeepATemporarySnapshot(t *testing.T) {
	h, _ := withTemporarySnapshot(t)
	require.NoError(t, h.Create(t.Context(), leased("of-an-earlier-base", "base")))
	require.NoError(t, h.DeleteSnapshot(t.Context(), baseOfX()))
	require.NoError(t, h.SaveSnapshot(t.Context(), baseOfX()))
	require.NoError(t, h.Create(t.Context(), leased("y", "base")))
	require.NoError(t, h.Create(t.Context(), api.UpRequest{Target: api.Target{VM: "lasting"}, From: "base"}))
	deleteVM(t, h, "x")
	up(t, h, leased("x", ""))

	deleteVM(t, h, "y")

	assert.Empty(t, snapshotNames(t, h))
	list, err := h.List(t.Context())
	require.NoError(t, err)
	assert.Len(t, list, 3)
}

func TestAVMKeepsItsTemporarySnapshotThoughARestoreChangesItsID(t *testing.T) {
	h, b := withTemporarySnapshot(t)
	id, changed := b.vms["x"].ID, leased("x", "")
	changed.Password = "another"
	up(t, h, changed)
	require.NoError(t, h.RestoreSnapshot(t.Context(), baseOfX()))
	require.NotEqual(t, id, b.vms["x"].ID)

	deleteVM(t, h, "another")

	assert.Equal(t, []api.Name{"base"}, snapshotNames(t, h))
}

func TestACopyThatQueuesKeepsATemporarySnapshot(t *testing.T) {
	for _, givesUp := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			h, _ := withTemporarySnapshot(t)
			require.NoError(t, h.Down(t.Context(), baseOfX().Target))
			up(t, h, request("holder", ""))
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			queued, result := leased("y", "base"), make(chan error)
			queued.Wait = time.Hour
			go func() {
				_, err := h.Up(ctx, queued)
				result <- err
			}()
			synctest.Wait()

			deleteVM(t, h, "x")
			require.Equal(t, []api.Name{"base"}, snapshotNames(t, h))

			if givesUp {
				giveUp()
				require.ErrorIs(t, <-result, context.Canceled)
			} else {
				deleteVM(t, h, "holder")
				require.NoError(t, <-result)
				deleteVM(t, h, "y")
			}
			assert.Empty(t, snapshotNames(t, h))
		})
	}
}

func TestATemporarySnapshotGoesWhenTheLastLeaseRunsOut(t *testing.T) {
	for who, reap := range map[string]func(*Host, complete){
		"the supervisor": func(h *Host, b complete) {
			h.reapOne(t.Context(), "x", onlyIf(b.vms["x"].ID, func() bool { return true }))
		},
		"vm-gc": func(h *Host, _ complete) { deleteVM(t, h, "another") },
		"vm-up": func(h *Host, _ complete) { up(t, h, request("another", "")) },
	} {
		h, b := withTemporarySnapshot(t)
		require.NoError(t, h.store.VM("x").MarkUsed(lease))

		reap(h, b)

		assert.Empty(t, snapshotNames(t, h), who)
	}
}

func TestAnUnfinishedTemporarySnapshotGoesWithItsVM(t *testing.T) {
	h, b := withTemporarySnapshot(t)
	folder := h.store.Snapshot("base")
	record, err := folder.Read()
	require.NoError(t, err)
	record.Unfinished = true
	require.NoError(t, folder.Write(record))

	deleteVM(t, h, "another")
	assert.DirExists(t, folder.Path)
	deleteVM(t, h, "x")

	assert.Contains(t, b.takeCalls(), "delete x, abandon-snapshot base")
	assert.NoDirExists(t, folder.Path)
}

func TestRestoresOfOneSnapshotDoNotWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := withTemporarySnapshot(t)
		release, err := h.lockSnapshot(t.Context(), "base", lock.WaitShared)
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()

		require.NoError(t, h.RestoreSnapshot(ctx, baseOfX()))
		require.ErrorIs(t, h.DeleteSnapshot(ctx, baseOfX()), context.DeadlineExceeded)

		release()
		assert.NoFileExists(t, h.store.Snapshot("base").Lock)
	})
}

package host

import (
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/store"
)

var errBroken = errors.New("broken")

func request(name api.Name, owner api.Owner) api.UpRequest {
	return api.UpRequest{Target: api.Target{VM: name, Owner: owner}}
}

func up(t *testing.T, h *Host, req api.UpRequest) api.Status {
	t.Helper()
	status, err := h.Up(t.Context(), req)
	require.NoError(t, err)
	return status
}

func failUp(t *testing.T, h *Host, req api.UpRequest) error {
	_, err := h.Up(t.Context(), req)
	return err
}

func stateOfX(t *testing.T, h *Host) api.State {
	t.Helper()
	status, err := h.Status(t.Context(), "x")
	require.NoError(t, err)
	return status.State
}

func assertKind(t *testing.T, err error, kind api.Kind, text string) {
	t.Helper()
	require.ErrorContains(t, err, text)
	assert.Equal(t, kind, api.AsError(err).Kind)
}

func TestTheRequiredInterfaceIsEnoughForAVMsLife(t *testing.T) {
	b := newMinimal()
	h, req := newHost(t, b, b), request("x", "")

	assert.True(t, up(t, h, req).New)
	assert.False(t, up(t, h, request("X", "")).New)
	require.NoError(t, h.Down(t.Context(), req.Target))
	require.NoError(t, h.Delete(t.Context(), req.Target))

	assert.Equal(t, "create x, start x, await x, start x, await x, sync x, stop x, stop x, delete x", b.takeCalls())
	assert.NoDirExists(t, h.store.VM("x").Path)
}

func TestWhatABackEndLacksIsRefusedBeforeAnythingChanges(t *testing.T) {
	b := newMinimal()
	h, req := newHost(t, b, b), request("x", "")
	up(t, h, req)
	b.takeCalls()
	bigger, copied, snapshot := req, request("y", ""), api.SnapshotRequest{Target: req.Target, Snapshot: "base"}
	bigger.Settings.CPU, copied.From = 9, "base"

	assertKind(t, failUp(t, h, bigger), api.Usage, "cannot change the size")
	assertKind(t, failUp(t, h, copied), api.Usage, "no snapshots")
	assertKind(t, h.SaveSnapshot(t.Context(), snapshot), api.Usage, "no snapshots")
	assertKind(t, h.RestoreSnapshot(t.Context(), snapshot), api.Usage, "no snapshots")
	assertKind(t, h.Eject(t.Context(), req.Target), api.Usage, "no ISO")

	assert.Empty(t, b.takeCalls())
}

func TestARecordOfAnUnknownBackEndIsAnErrorAndIsLeftAlone(t *testing.T) {
	b := newComplete()
	h, req := newHost(t, b, b.minimal), request("x", "")
	for _, folder := range []store.Folder{h.store.VM("x"), h.store.Snapshot("base")} {
		require.NoError(t, folder.Write(store.Record{Name: "x", Backend: "future", TTL: 1}))
	}
	req.Force = true
	copied := request("y", "")
	copied.From = "base"

	assertKind(t, failUp(t, h, req), api.Failed, `"future"`)
	assertKind(t, h.Down(t.Context(), req.Target), api.Failed, `"future"`)
	assertKind(t, h.Delete(t.Context(), req.Target), api.Failed, `"future"`)
	assertKind(t, failUp(t, h, copied), api.Failed, `"future"`)
	assertKind(t, h.DeleteSnapshot(t.Context(), api.SnapshotRequest{Target: req.Target, Snapshot: "base"}), api.Failed, `"future"`)

	assert.Empty(t, b.takeCalls())
	assert.DirExists(t, h.store.VM("x").Path)
	assert.DirExists(t, h.store.Snapshot("base").Path)
}

func TestABackEndThatCannotAnswerIsNotAMissingVM(t *testing.T) {
	b := newMinimal()
	h, req := newHost(t, b, b), request("x", "ada")
	up(t, h, req)
	clear(b.vms)
	b.fail("inspect", errBroken)

	require.ErrorIs(t, h.Delete(t.Context(), req.Target), errBroken)

	assert.DirExists(t, h.store.VM("x").Path)
}

func TestOnlyTheOwnerOrForceChangesAVM(t *testing.T) {
	b := newComplete()
	h, bob := newHost(t, b, b.minimal), request("x", "bob")
	up(t, h, request("x", "Ada"))
	b.takeCalls()

	assertKind(t, failUp(t, h, bob), api.Refused, "belongs to Ada")
	assertKind(t, h.Down(t.Context(), bob.Target), api.Refused, "belongs to Ada")
	assertKind(t, h.Delete(t.Context(), bob.Target), api.Refused, "belongs to Ada")
	assertKind(t, h.SaveSnapshot(t.Context(), api.SnapshotRequest{Target: bob.Target, Snapshot: "base"}), api.Refused, "belongs to Ada")
	assert.Empty(t, b.takeCalls())

	up(t, h, request("x", "ada"))
	bob.Force = true
	require.NoError(t, h.Delete(t.Context(), bob.Target))
	assert.Equal(t, api.Absent, stateOfX(t, h))
}

func TestARecordDoesNotPassToALaterVMOfItsName(t *testing.T) {
	b := newMinimal()
	h, req := newHost(t, b, b), request("x", "ada")
	req.TTL = time.Minute
	up(t, h, req)
	require.NoError(t, h.store.VM("x").MarkUsed(time.Hour))
	b.set(backend.Spec{Name: "x"}, api.Running)()

	assertKind(t, h.Delete(t.Context(), req.Target), api.Refused, "did not create x")

	assert.Equal(t, api.Running, stateOfX(t, h))
}

func TestAGuestThatCannotBeSyncedIsLeftRunningWithoutForce(t *testing.T) {
	b := newMinimal()
	h, req := newHost(t, b, b), request("x", "")
	up(t, h, req)
	b.fail("sync", errBroken)

	require.ErrorIs(t, h.Down(t.Context(), req.Target), errBroken)
	assert.Equal(t, api.Running, stateOfX(t, h))

	req.Force = true
	require.NoError(t, h.Down(t.Context(), req.Target))
	assert.Equal(t, api.Stopped, stateOfX(t, h))
}

func TestAFailedUpKeepsOnlyAVMThatRuns(t *testing.T) {
	for _, c := range []struct {
		failing  string
		attached bool
		want     api.State
	}{{"create", false, api.Absent}, {"start", false, api.Absent}, {"await", false, api.Running}, {"await", true, api.Absent}} {
		b := newMinimal()
		b.attached = c.attached
		b.fail(c.failing, errBroken)
		h := newHost(t, b, b)

		require.ErrorIs(t, failUp(t, h, request("x", "")), errBroken)

		assert.Equal(t, c.want, stateOfX(t, h), c)
		_, err := h.store.VM("x").Read()
		assert.Equal(t, c.want == api.Absent, os.IsNotExist(err), c)
	}
}

func TestAnAttachedMachineIsNeverSyncedOrAdopted(t *testing.T) {
	b := newMinimal()
	b.attached = true
	h, req := newHost(t, b, b), request("x", "")
	up(t, h, req)
	b.takeCalls()

	require.NoError(t, h.Down(t.Context(), req.Target))
	require.NoError(t, h.store.VM("x").Remove())
	assertKind(t, failUp(t, h, req), api.Failed, "its record is missing")

	assert.Equal(t, "stop x", b.takeCalls())
}

func TestAnyonesCommandDeletesOnlyWhatHasExpired(t *testing.T) {
	b := newMinimal()
	h := newHost(t, b, b)
	for name, ttl := range map[api.Name]time.Duration{"expired": time.Minute, "used": 2 * time.Hour, "kept": 0} {
		req := request(name, "ada")
		req.TTL = ttl
		up(t, h, req)
	}
	for _, name := range []api.Name{"expired", "used", "kept"} {
		require.NoError(t, h.store.VM(name).MarkUsed(time.Hour))
	}
	b.takeCalls()

	require.NoError(t, h.Delete(t.Context(), api.Target{VM: "another", Owner: "bob"}))

	assert.Equal(t, "stop expired, delete expired", b.takeCalls())
}

func TestRecoveryComesBeforeEachChange(t *testing.T) {
	b := newComplete()
	h, req := newHost(t, b, b.minimal), request("x", "")
	snapshot := api.SnapshotRequest{Target: req.Target, Snapshot: "base"}

	up(t, h, req)
	assert.Equal(t, "recover x, create x, recover x, start x, await x", b.takeCalls())
	require.NoError(t, h.SaveSnapshot(t.Context(), snapshot))
	assert.Equal(t, "recover x, sync x, stop x, save base, recover x, start x, await x", b.takeCalls())
	require.NoError(t, h.RestoreSnapshot(t.Context(), snapshot))
	assert.Equal(t, "recover x, sync x, restore base, recover x, start x, await x", b.takeCalls())
	require.NoError(t, h.Down(t.Context(), req.Target))
	req.Settings.CPU = 9
	up(t, h, req)
	assert.Equal(t, "sync x, stop x, recover x, resize x, recover x, start x, await x", b.takeCalls())
	require.NoError(t, h.Delete(t.Context(), req.Target))
	assert.Equal(t, "stop x, recover x, delete x", b.takeCalls())
	require.NoError(t, h.Delete(t.Context(), req.Target))
	assert.Equal(t, "recover x", b.takeCalls())
}

func TestAFailedSaveLeavesNoSnapshotAndTheVMRunning(t *testing.T) {
	b := newComplete()
	h, req := newHost(t, b, b.minimal), request("x", "")
	up(t, h, req)
	b.fail("save", errBroken)

	require.ErrorIs(t, h.SaveSnapshot(t.Context(), api.SnapshotRequest{Target: req.Target, Snapshot: "base"}), errBroken)

	assert.Contains(t, b.takeCalls(), "save base, abandon-snapshot base, recover x, start x")
	assert.NoDirExists(t, h.store.Snapshot("base").Path)
}

func TestAFullPoolRefusesOrQueuesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newComplete()
		h := newHost(t, b, b.minimal)
		up(t, h, request("holder", "ada"))
		impatient := request("x", "")
		assertKind(t, failUp(t, h, impatient), api.Refused, "full: one at a time, and it is held by holder (ada)")
		impatient.Wait = time.Second
		assertKind(t, failUp(t, h, impatient), api.TimedOut, "no slot came free in 1s")
		assert.Equal(t, api.Absent, stateOfX(t, h))

		waiters, admitted := []api.Name{"c", "a", "b"}, make(chan api.Name)
		for _, name := range waiters {
			go func() {
				req := request(name, "")
				req.Wait = time.Minute
				assert.NoError(t, failUp(t, h, req))
				admitted <- name
			}()
			time.Sleep(time.Second)
		}
		holder := api.Name("holder")
		for _, want := range waiters {
			require.NoError(t, h.Delete(t.Context(), api.Target{VM: holder, Force: true}))
			holder = <-admitted
			assert.Equal(t, want, holder)
		}
	})
}

func TestABackEndsOwnRefusalIsRetriedForAsLongAsTheCallerWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newMinimal()
		h, req := newHost(t, b, b), request("x", "")
		b.fail("start", backend.NoSlotError{Reason: api.Errorf(api.Refused, "no room")})

		assertKind(t, failUp(t, h, req), api.Refused, "no room")
		req.Wait = 10 * time.Second
		assertKind(t, failUp(t, h, req), api.TimedOut, "no room")
		assert.Equal(t, api.Absent, stateOfX(t, h))

		time.AfterFunc(5*time.Second, func() { b.fail("start", nil) })
		assert.True(t, up(t, h, req).Running)
	})
}

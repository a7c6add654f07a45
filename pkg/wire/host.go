package wire

import (
	"context"
	"net/http"

	"tart-remote/pkg/api"
)

const (
	callCreate          Call[api.UpRequest, api.None]          = "create"
	callUp              Call[api.UpRequest, api.Status]        = "up"
	callPlatform        Call[api.UpRequest, api.Platform]      = "platform"
	callCancelPull      Call[api.CancelPullRequest, api.None]  = "cancel-pull"
	callStatus          Call[api.Name, api.Status]             = "status"
	callList            Call[api.None, []api.Status]           = "list"
	callDown            Call[api.Target, api.None]             = "down"
	callDelete          Call[api.Target, api.None]             = "delete"
	callReap            Call[api.None, api.None]               = "reap"
	callEject           Call[api.Target, api.None]             = "eject"
	callSaveSnapshot    Call[api.SnapshotRequest, api.None]    = "snapshot/save"
	callRestoreSnapshot Call[api.SnapshotRequest, api.None]    = "snapshot/restore"
	callDeleteSnapshot  Call[api.SnapshotRequest, api.None]    = "snapshot/delete"
	callListSnapshots   Call[api.None, []api.Snapshot]         = "snapshot/list"
	callSetUpCache      Call[cacheRequest, api.None]           = "cache/setup"
	callCacheStatus     Call[string, api.CacheStatus]          = "cache/status"
	callDoctor          Call[api.DoctorRequest, api.Diagnosis] = "doctor"
	callLogs            Call[api.Target, []api.Log]            = "logs"
)

type cacheRequest struct {
	Dir string
	IDE api.IDE
}

// HandleHost serves a host and its machines.
func HandleHost(mux *http.ServeMux, host api.Host) {
	callCreate.Handle(mux, withNoResult(host.Create))
	callUp.Handle(mux, host.Up)
	callPlatform.Handle(mux, host.Platform)
	callCancelPull.Handle(mux, withNoResult(host.CancelPull))
	callStatus.Handle(mux, host.Status)
	callList.Handle(mux, withNoRequest(host.List))
	callDown.Handle(mux, withNoResult(host.Down))
	callDelete.Handle(mux, withNoResult(host.Delete))
	callReap.Handle(mux, withNoResult(func(ctx context.Context, _ api.None) error { return host.Reap(ctx) }))
	callEject.Handle(mux, withNoResult(host.Eject))
	callSaveSnapshot.Handle(mux, withNoResult(host.SaveSnapshot))
	callRestoreSnapshot.Handle(mux, withNoResult(host.RestoreSnapshot))
	callDeleteSnapshot.Handle(mux, withNoResult(host.DeleteSnapshot))
	callListSnapshots.Handle(mux, withNoRequest(host.ListSnapshots))
	callSetUpCache.Handle(mux, withNoResult(func(ctx context.Context, req cacheRequest) error {
		return host.SetUpCache(ctx, req.Dir, req.IDE)
	}))
	callCacheStatus.Handle(mux, host.CacheStatus)
	callDoctor.Handle(mux, host.Doctor)
	callLogs.Handle(mux, host.Logs)
	HandleMachines(mux, func(ctx context.Context, target api.Target, use func(context.Context, api.Machine) error) error {
		return use(ctx, host.Machine(target))
	})
}

func withNoResult[Req any](serve func(context.Context, Req) error) func(context.Context, Req) (api.None, error) {
	return func(ctx context.Context, req Req) (api.None, error) { return api.None{}, serve(ctx, req) }
}

func withNoRequest[Res any](serve func(context.Context) (Res, error)) func(context.Context, api.None) (Res, error) {
	return func(ctx context.Context, _ api.None) (Res, error) { return serve(ctx) }
}

func errorOnly(_ api.None, err error) error { return err }

// Host is the host that a client's peer serves.
func Host(client Client) api.Host { return host{client} }

type host struct{ client Client }

func (h host) Create(ctx context.Context, req api.UpRequest) error {
	return errorOnly(callCreate.Do(ctx, h.client, req))
}

func (h host) Up(ctx context.Context, req api.UpRequest) (api.Status, error) {
	return callUp.Do(ctx, h.client, req)
}

func (h host) Platform(ctx context.Context, req api.UpRequest) (api.Platform, error) {
	return callPlatform.Do(ctx, h.client, req)
}

func (h host) CancelPull(ctx context.Context, req api.CancelPullRequest) error {
	return errorOnly(callCancelPull.Do(ctx, h.client, req))
}

func (h host) Status(ctx context.Context, vm api.Name) (api.Status, error) {
	return callStatus.Do(ctx, h.client, vm)
}

func (h host) List(ctx context.Context) ([]api.Status, error) {
	return callList.Do(ctx, h.client, api.None{})
}

func (h host) Down(ctx context.Context, target api.Target) error {
	return errorOnly(callDown.Do(ctx, h.client, target))
}

func (h host) Delete(ctx context.Context, target api.Target) error {
	return errorOnly(callDelete.Do(ctx, h.client, target))
}

func (h host) Reap(ctx context.Context) error {
	return errorOnly(callReap.Do(ctx, h.client, api.None{}))
}

func (h host) Eject(ctx context.Context, target api.Target) error {
	return errorOnly(callEject.Do(ctx, h.client, target))
}

func (h host) SaveSnapshot(ctx context.Context, req api.SnapshotRequest) error {
	return errorOnly(callSaveSnapshot.Do(ctx, h.client, req))
}

func (h host) RestoreSnapshot(ctx context.Context, req api.SnapshotRequest) error {
	return errorOnly(callRestoreSnapshot.Do(ctx, h.client, req))
}

func (h host) DeleteSnapshot(ctx context.Context, req api.SnapshotRequest) error {
	return errorOnly(callDeleteSnapshot.Do(ctx, h.client, req))
}

func (h host) ListSnapshots(ctx context.Context) ([]api.Snapshot, error) {
	return callListSnapshots.Do(ctx, h.client, api.None{})
}

func (h host) SetUpCache(ctx context.Context, dir string, ide api.IDE) error {
	return errorOnly(callSetUpCache.Do(ctx, h.client, cacheRequest{Dir: dir, IDE: ide}))
}

func (h host) CacheStatus(ctx context.Context, dir string) (api.CacheStatus, error) {
	return callCacheStatus.Do(ctx, h.client, dir)
}

func (h host) Doctor(ctx context.Context, req api.DoctorRequest) (api.Diagnosis, error) {
	return callDoctor.Do(ctx, h.client, req)
}

func (h host) Logs(ctx context.Context, target api.Target) ([]api.Log, error) {
	return callLogs.Do(ctx, h.client, target)
}

func (h host) Machine(target api.Target) api.Machine { return Machine(h.client, target) }

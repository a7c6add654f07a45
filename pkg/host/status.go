package host

import (
	"cmp"
	"context"
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// Status implements api.Lifecycle.
func (h *Host) Status(ctx context.Context, name api.Name) (api.Status, error) {
	f, err := h.find(ctx, name)
	if err != nil {
		return api.Status{}, err
	}
	if h.cluster != nil && f.exists() {
		infos := []backend.Info{f.Info}
		if err := h.cluster.Detail(ctx, infos); err != nil {
			return api.Status{}, err
		}
		f.Info = infos[0]
	}
	status := f.status()
	if !f.running() {
		return status, nil
	}
	if report, err := h.supervisor(name).Report(ctx); err == nil {
		status.IP, status.Drivers = report.Address, report.Drivers
		if idle := api.SecondsOf(report.Idle); !f.inCluster() || idle < status.Idle { // other machines may use it too
			status.Idle = idle
		}
	}
	if status.IP == "" {
		// A VM that has only just started has no address yet, which is no error.
		if endpoint, err := f.backend.Connect(ctx, f.spec()); err == nil {
			status.IP = endpoint.Address
		}
	}
	return status, nil
}

func (f found) status() api.Status {
	status := api.Status{VM: f.Name, State: f.State, Exists: f.exists(), Running: f.running(), Problem: f.Problem}
	if f.unusable != nil {
		status.Problem = f.unusable.Error()
	}
	if !f.exists() {
		return status
	}
	status.Backend, status.Attached, status.Managed, status.Settings = f.backend.Name(), f.Attached, f.managed(), f.settings()
	status.Worker, status.Reason, status.Idle = f.Worker, f.Reason, api.SecondsOf(f.Idle)
	if f.recorded() {
		status.Owner, status.TTL, status.Provisioned = f.record.Owner, f.record.TTL, f.stored() && f.folder.Provisioned()
		if !f.inCluster() {
			status.Idle = api.SecondsOf(f.folder.Idle(f.record))
		}
	}
	if f.managed() {
		status.Created = f.record.Created
	}
	return status
}

// List implements api.Lifecycle.
func (h *Host) List(ctx context.Context) ([]api.Status, error) {
	var list []api.Status
	for _, b := range h.backends {
		infos, err := b.List(ctx)
		if err == nil && h.cluster != nil {
			err = h.cluster.Detail(ctx, infos)
		}
		if err != nil {
			return nil, err
		}
		for _, info := range infos {
			if f := h.addRecord(ctx, b, info); f.exists() {
				list = append(list, f.status())
			}
		}
	}
	lost, err := h.outOfSight(ctx)
	if err != nil {
		return nil, err
	}
	for _, f := range lost {
		list = append(list, f.status())
	}
	slices.SortFunc(list, func(a, b api.Status) int { return cmp.Compare(a.VM.Key(), b.VM.Key()) })
	return list, nil
}

// Package orchard is the back end for an Orchard cluster, whose controller schedules
// VMs on its workers. It runs on the caller's machine, speaks the controller's REST
// API with the orchard CLI's login, and reaches guests through the controller.
package orchard

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// Name is this back end's.
const Name api.Backend = "orchard"

// requestsAtOnce bounds the requests that one command makes about many VMs.
const requestsAtOnce = 8

// Backend is one cluster.
type Backend struct {
	*client
	// aliveUntil has, by UID, the time.Time before which a VM cannot expire.
	aliveUntil *sync.Map
}

var _ interface {
	backend.Cluster
	backend.ExitExplainer
	backend.Doctor
} = Backend{}

// New uses a context of the orchard CLI, or its default one. Without a login, each call says so.
func New(context string) Backend { return Backend{newClient(context), new(sync.Map)} }

// Key tells clusters apart in file names.
func (b Backend) Key() string {
	sum := sha256.Sum256([]byte(b.url.String()))
	return fmt.Sprintf("%x", sum[:4])
}

// Name implements backend.Backend.
func (Backend) Name() api.Backend { return Name }

// Accepts implements backend.Backend.
func (Backend) Accepts(api.Settings) bool { return true }

// Inspect implements backend.Backend.
func (b Backend) Inspect(ctx context.Context, name api.Name) (backend.Info, error) {
	v, err := b.vm(ctx, name)
	if v.state() == api.Absent {
		v.Name = name
	}
	return b.infoOf(v), err
}

// List implements backend.Backend.
func (b Backend) List(ctx context.Context) (infos []backend.Info, err error) {
	vms, err := b.vms(ctx)
	for _, v := range vms {
		infos = append(infos, b.infoOf(v))
	}
	return infos, err
}

func (b Backend) infoOf(v vm) backend.Info {
	m := v.marks()
	info := backend.Info{Name: v.Name, ID: v.id(), State: v.state(), CPU: v.CPU, MemoryMiB: v.MemoryMiB}
	// The orchard CLI says darwin of any VM, unless it is told otherwise.
	info.MacOS = v.OS == api.Darwin && (m.isOurs() || v.Runtime == tartRuntime)
	info.Worker = v.Worker
	if info.State != api.Running {
		info.Reason = v.Message
	}
	switch {
	case m.format > format:
		info.Problem = fmt.Sprintf("%s was made by a newer tart-remote, in format %d", v.Name, m.format)
	case m.isOurs():
		info.Made = &backend.Made{
			Created: v.Created.Add(-b.clockSkew()), Owner: m.owner, TTL: m.ttl, Leased: m.leased,
			Settings: api.Settings{
				Image: v.Image, OS: v.OS, Arch: archs[v.Arch], Labels: v.Labels, CPU: v.CPU, MemoryMiB: v.MemoryMiB, DiskGiB: diskGiB(v.DiskGB),
				Display: m.display, User: m.user, Driver: m.driver,
			},
		}
	}
	return info
}

// Detail implements backend.Cluster.
func (b Backend) Detail(ctx context.Context, infos []backend.Info) error {
	if len(infos) == 0 {
		return nil
	}
	cluster, err := b.survey(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i := range infos {
		info := &infos[i]
		at := slices.IndexFunc(cluster.vms, func(v vm) bool { return v.Name == info.Name && v.id() == info.ID })
		if at < 0 {
			continue
		}
		v := cluster.vms[at]
		if reason := cluster.whyWaiting(v); reason != "" {
			info.Reason = reason
		}
		if v.marks().isOurs() {
			group.Go(func() (err error) {
				info.Idle, err = b.idle(ctx, v)
				return err
			})
		}
	}
	return group.Wait()
}

// Create implements backend.Backend. The VM is pending, and the controller starts it when it can.
func (b Backend) Create(ctx context.Context, spec backend.Spec) error {
	wanted, err := b.specFor(ctx, spec)
	if err != nil {
		return err
	}
	maps.Copy(wanted.Resources, marksFor(spec))
	body, err := json.Marshal(wanted)
	if err != nil {
		return err
	}
	err = b.retry(ctx, func() error {
		// A request that is cut off could make the VM after the clean-up has looked for it.
		_, err := b.send(context.WithoutCancel(ctx), http.MethodPost, "vms", body)
		return err
	})
	if !errors.Is(err, errExists) {
		return err
	}
	// An earlier try may have lost only its answer.
	if v, err := b.vmOf(ctx, spec); err != nil || v.state() != api.Absent {
		return err
	}
	return api.Errorf(api.Refused, "another caller has just made a VM named %s", spec.Name).WithFix("choose another name, or run the command again")
}

// WhyStopped implements backend.ExitExplainer.
func (b Backend) WhyStopped(ctx context.Context, spec backend.Spec) error {
	v, err := b.vmOf(ctx, spec)
	if err != nil {
		return err
	}
	return b.errEnded(ctx, spec.Name, v)
}

// errEnded explains why a VM that is neither pending nor running will never run.
func (b Backend) errEnded(ctx context.Context, name api.Name, v vm) error {
	switch v.state() {
	case api.Absent:
		return api.Errorf(api.NotRunning, "%s was deleted from the cluster", name).WithFix("make a new one with `tart-remote vm-up --vm %s`", name).AsLost()
	case api.FailedState:
		failed := api.Errorf(api.Failed, "%s has failed on the worker %s: %s", name, v.Worker, v.Message)
		if v.Started.IsZero() && b.isReporting(ctx, v.Worker) {
			return failed.WithFix("check --image, and that the worker can pull it")
		}
		return failed.WithFix("make a new one with `tart-remote vm-up --vm %s`", name).AsLost()
	}
	return api.Errorf(api.NotRunning, "%s was %s through Orchard, which cannot start it again", name, v.state()).
		WithFix("delete it with `tart-remote vm-gc --vm %s`, and make a new one", name)
}

// isReporting has little slack, since the controller may give a worker up after one missed report.
func (b Backend) isReporting(ctx context.Context, name string) bool {
	workers, _ := b.workers(ctx)
	return slices.ContainsFunc(workers, func(w worker) bool { return w.Name == name && b.now().Sub(w.LastSeen) < reportEvery+2*time.Second })
}

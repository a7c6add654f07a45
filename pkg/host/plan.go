package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/host/store"
)

// plan is what a request asks of a VM. Making one changes nothing, so a bad
// request leaves nothing half made.
type plan struct {
	// found is the VM as it shall be.
	found
	create, resize bool
	// resizeDisk says that the disk's size differs from the VM's or its snapshot's.
	resizeDisk bool
	// newLogin says that a supervisor must start afresh.
	newLogin bool
	// provisioned is what a new VM inherits from its snapshot.
	provisioned bool
	// fromTemporary says that a new VM's snapshot is a temporary one.
	fromTemporary bool
	// isos are those that the request names, which the VM may have ejected.
	isos []string
}

// resizeSpec leaves out a disk size that has been applied: a disk may have been
// rounded up, and the same number would then ask it to shrink.
func (p plan) resizeSpec() backend.Spec {
	spec := p.spec()
	if !p.resizeDisk {
		spec.DiskGiB = 0
	}
	return spec
}

// preview plans a request without the VM's lock.
func (h *Host) preview(ctx context.Context, req api.UpRequest) (plan, error) {
	f, err := h.find(ctx, req.VM)
	if err != nil {
		return plan{}, err
	}
	if h.expired(ctx, f) { // Up will make a new one
		f.State = api.Absent
	}
	return h.plan(ctx, f, req)
}

// Platform implements api.Lifecycle.
func (h *Host) Platform(ctx context.Context, req api.UpRequest) (api.Platform, error) {
	p, err := h.preview(ctx, req)
	if crossPlatform, ok := p.backend.(backend.CrossPlatform); ok && err == nil {
		return crossPlatform.Platform(ctx, p.spec())
	}
	return api.Platform{}, err
}

func (h *Host) plan(ctx context.Context, f found, req api.UpRequest) (p plan, err error) {
	req.Settings.User = cmp.Or(req.Settings.User, req.User)
	if req.Settings, err = absolutePaths(req.Settings); err != nil {
		return p, err
	}
	switch {
	case f.exists():
		p, err = planChanges(ctx, f, req)
	case f.keepRecord != keepNever:
		err = f.unusable
	case req.From != "":
		p, err = h.planFromSnapshot(ctx, f, req)
	default:
		p, err = h.planFromImage(ctx, f, req)
	}
	if err != nil {
		return p, err
	}
	p.isos = req.Settings.ISOs()
	if !f.running() {
		err = checkShares(p.record.Settings.Shares)
	}
	return p, cmp.Or(err, daemon.CheckSocketPath(f.folder.Socket))
}

// lifetime rounds a time to live up, so that none becomes "for ever".
func lifetime(ttl time.Duration) api.Seconds { return api.SecondsOf(ttl + time.Second - 1) }

func newID() backend.ID { return backend.ID(rand.Text()) }

// planNew plans a VM that is absent.
func planNew(ctx context.Context, f found, req api.UpRequest, b backend.Backend) (plan, error) {
	p := plan{create: true, found: found{backend: b, folder: f.folder, draftIn: f.draftIn}}
	p.Info = backend.Info{Name: req.VM, ID: newID(), State: api.Absent}
	p.record = store.Record{
		Format: store.Format, Name: req.VM, Backend: b.Name(), ID: p.ID, Owner: req.Owner,
		TTL: lifetime(req.TTL), Leased: req.Leaseholder, From: req.From, Settings: req.Settings, Password: req.Password,
	}
	err := p.complete(ctx)
	return p, err
}

// complete has the back end check the planned settings, and fill in its defaults.
func (p *plan) complete(ctx context.Context) error {
	spec, err := p.backend.Complete(ctx, p.spec())
	p.record.Settings, p.record.Password = spec.Settings, spec.Password
	return err
}

func (h *Host) planFromImage(ctx context.Context, f found, req api.UpRequest) (plan, error) {
	b, err := h.backendFor(req.Settings)
	if err != nil {
		return plan{}, err
	}
	return planNew(ctx, f, req, b)
}

func (h *Host) planFromSnapshot(ctx context.Context, f found, req api.UpRequest) (plan, error) {
	if b, err := h.backendFor(req.Settings); err == nil {
		if _, err := snapshotterOf(b); err != nil {
			return plan{}, err
		}
	}
	snapshot, err := h.readSnapshot(ctx, req.From)
	if err == nil && len(req.Settings.Shares) == 0 {
		err = mayInheritShares(req.Target, snapshot)
	}
	if err != nil {
		return plan{}, err
	}
	state := api.Stopped
	if snapshot.Memory {
		state = api.Suspended
	}
	settings, changes := backend.Overlay(snapshot.Settings, req.Settings)
	b, err := h.backendOf(snapshot)
	if err := cmp.Or(err, refuseChanges("the snapshot "+req.From, state, changes)); err != nil {
		return plan{}, err
	}
	req.Settings, req.Password = settings, cmp.Or(req.Password, snapshot.Password)
	p, err := planNew(ctx, f, req, b)
	p.resizeDisk = settings.DiskGiB != snapshot.Settings.DiskGiB
	p.provisioned = h.store.Snapshot(req.From).Provisioned()
	p.record.FromCreated, p.fromTemporary = snapshot.Created, snapshot.Temporary
	return p, err
}

func planChanges(ctx context.Context, f found, req api.UpRequest) (p plan, err error) {
	if errors.Is(f.unusable, store.ErrNoPassword) && req.Password != "" {
		f.unusable = nil
	}
	if err := f.mayUse(req.Target); err != nil {
		return p, err
	}
	p.found = f
	if !f.recorded() {
		if p.record, err = f.adoption(req.Target); err != nil {
			return p, err
		}
	}
	if err := p.checkOrigin(req); err != nil {
		return p, err
	}
	if p.record.Adopted {
		req.Settings.Image = "" // nobody knows what it was cloned from
	}
	settings, changes := backend.Overlay(p.settings(), req.Settings)
	p.resize = anyOf(changes, backend.ByResizing)
	p.resizeDisk = settings.DiskGiB != p.record.Settings.DiskGiB
	p.newLogin = anyOf(changes, backend.AnyTime) || req.Password != "" && req.Password != p.record.Password
	p.CPU, p.MemoryMiB, p.Display = settings.CPU, settings.MemoryMiB, settings.Display
	p.record.Settings, p.record.Password = settings, cmp.Or(req.Password, p.record.Password)
	p.record.TTL = cmp.Or(lifetime(req.TTL), p.record.TTL)
	if len(changes) > 0 {
		// First, since stopping the VM is bad advice for a setting that it can never have.
		err = p.complete(ctx)
	}
	if p.resize {
		err = cmp.Or(err, f.mayDisturb(req.Target))
		if _, ok := f.backend.(backend.Resizer); !ok {
			err = cmp.Or[error](err, api.Errorf(api.Usage, "the back end %s cannot change the size of %s", f.backend.Name(), f.Name).
				WithFix("leave out --cpu, --memory, --disk and --display, or make a new VM under another name"))
		}
	}
	return p, cmp.Or(err, refuseChanges(f.Name, f.State, changes))
}

// checkOrigin refuses what only a new VM can be given.
func (p plan) checkOrigin(req api.UpRequest) error {
	switch {
	case req.TTL > 0 && p.record.TTL == 0 && !p.Attached:
		return api.Errorf(api.Usage, "%s exists and has no time to live, and --ttl would get it deleted", p.Name).
			WithFix("leave --ttl out, or make a new VM under another name")
	case req.TTL > 0 && lifetime(req.TTL) != p.record.TTL && p.inCluster():
		return api.Errorf(api.Usage, "%s has a time to live of %s, which a cluster cannot change", p.Name, p.record.TTL.Duration()).
			WithFix("leave --ttl out, or make a new VM under another name")
	case req.From != "" && req.From.Key() != p.record.From.Key():
		return api.Errorf(api.Usage, "%s exists, and was not made from the snapshot %s", p.Name, req.From).
			WithFix("make a new VM under another name, or run `tart-remote snapshot restore %s`", req.From)
	}
	return nil
}

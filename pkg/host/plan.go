package host

import (
	"cmp"
	"crypto/rand"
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
	// newLogin says that a supervisor must start afresh.
	newLogin bool
	// provisioned is what a new VM inherits from its snapshot.
	provisioned bool
}

func (h *Host) plan(f found, req api.UpRequest) (p plan, err error) {
	req.Settings.User = cmp.Or(req.Settings.User, req.User)
	if req.Settings, err = absolutePaths(req.Settings); err != nil {
		return p, err
	}
	switch {
	case f.exists():
		p, err = planChanges(f, req)
	case f.keepsRecord():
		err = f.unreadable
	case req.From != "":
		p, err = h.planFromSnapshot(f, req)
	default:
		p, err = h.planNew(f, req)
	}
	if err != nil {
		return p, err
	}
	if !f.running() {
		err = checkShares(p.record.Settings.Shares)
	}
	return p, cmp.Or(err, daemon.CheckSocketPath(f.folder.Socket))
}

// lifetime rounds a time to live up, so that none becomes "for ever".
func lifetime(ttl time.Duration) api.Seconds { return api.SecondsOf(ttl + time.Second - 1) }

func newID() backend.ID { return backend.ID(rand.Text()) }

func (h *Host) newborn(f found, req api.UpRequest, kind api.Backend, settings api.Settings) (p plan, err error) {
	p = plan{create: true, found: found{hypervisor: h.hypervisor(kind), folder: f.folder}}
	p.Info = backend.Info{Name: req.VM, ID: newID(), State: api.Absent}
	p.record = store.Record{
		Format: store.Format, Name: req.VM, Backend: kind, ID: p.ID, TartHome: p.tartHome(), Owner: req.Owner, Created: time.Now(),
		TTL: lifetime(req.TTL), Leased: req.Leaseholder, From: req.From, Password: cmp.Or(req.Password, api.DefaultPassword),
	}
	p.record.Settings, err = p.hypervisor.Complete(settings)
	return p, err
}

func (h *Host) planNew(f found, req api.UpRequest) (plan, error) {
	settings, err := withDefaults(req.Settings)
	if err != nil {
		return plan{}, err
	}
	backend := backendOf(settings)
	p, err := h.newborn(f, req, backend, settings)
	p.MacOS = backend == api.Tart && !h.tart.IsLinux(settings.Image)
	return p, err
}

func (h *Host) planFromSnapshot(f found, req api.UpRequest) (plan, error) {
	snapshot, err := h.readSnapshot(req.From)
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
	settings, changes := overlay(snapshot.Settings, req.Settings)
	if err := refuseChanges("the snapshot "+req.From, state, changes); err != nil {
		return plan{}, err
	}
	req.Password = cmp.Or(req.Password, snapshot.Password)
	p, err := h.newborn(f, req, snapshot.Backend, settings)
	p.MacOS, p.provisioned = snapshot.MacOS, h.store.Snapshot(req.From).Provisioned()
	return p, err
}

func planChanges(f found, req api.UpRequest) (p plan, err error) {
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
	settings, changes := overlay(p.settings(), req.Settings)
	if p.resize = anyOf(changes, hardware); p.resize {
		err = f.mayDisturb(req.Target)
	}
	if err := cmp.Or(err, refuseChanges(f.Name, f.State, changes)); err != nil {
		return p, err
	}
	if len(changes) > 0 {
		settings, err = f.hypervisor.Complete(settings)
	}
	p.newLogin = anyOf(changes, login) || req.Password != "" && req.Password != p.record.Password
	p.CPU, p.MemoryMiB, p.Display = settings.CPU, settings.MemoryMiB, settings.Display
	p.record.Settings, p.record.Password = settings, cmp.Or(req.Password, p.record.Password)
	p.record.TTL = cmp.Or(lifetime(req.TTL), p.record.TTL)
	return p, err
}

// checkOrigin refuses what only a new VM can be given.
func (p plan) checkOrigin(req api.UpRequest) error {
	switch {
	case req.TTL > 0 && p.record.TTL == 0:
		return api.Errorf(api.Usage, "%s exists and has no time to live, and --ttl would get it deleted", p.Name).
			WithFix("leave --ttl out, or make a new VM under another name")
	case req.From != "" && req.From.Key() != p.record.From.Key():
		return api.Errorf(api.Usage, "%s exists, and was not made from the snapshot %s", p.Name, req.From).
			WithFix("make a new VM under another name, or run `tart-remote snapshot restore %s`", req.From)
	}
	return nil
}

package host

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/backend/tart"
	"tart-remote/pkg/host/store"
)

// found is what the hypervisor and our record say about a VM.
type found struct {
	backend.Info
	hypervisor backend.Hypervisor
	folder     store.Folder
	// record is zero unless it is this very VM's.
	record store.Record
	// unreadable is why the record cannot be used: it is damaged, newer, or errElsewhere.
	unreadable error
}

func checkName(name api.Name) error {
	if strings.HasPrefix(name.Key(), tart.ReservedPrefix) {
		return api.Errorf(api.Usage, "names that start with %q are tart-remote's own", tart.ReservedPrefix)
	}
	return name.Check()
}

func (h *Host) find(name api.Name) (found, error) {
	if err := checkName(name); err != nil {
		return found{}, err
	}
	for _, hypervisor := range h.hypervisors() {
		if info, err := hypervisor.Inspect(name); err != nil || info.State != api.Absent {
			return h.join(hypervisor, info), err
		}
	}
	return h.join(h.tart, backend.Info{Name: name, State: api.Absent}), nil
}

// join adds the record to what the hypervisor says. A record outlives a VM that
// was deleted behind our back, and must not claim a later VM of that name.
func (h *Host) join(hypervisor backend.Hypervisor, info backend.Info) found {
	f := found{Info: info, hypervisor: hypervisor}
	if info.Name.Check() != nil {
		return f
	}
	f.folder = h.store.VM(info.Name)
	record, err := f.folder.ReadFor(info.ID)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		f.unreadable = err
	case f.exists() && record.ID == info.ID && record.Backend == hypervisor.Backend():
		f.record = record
	case h.isElsewhere(record):
		f.unreadable = api.Errorf(api.Failed, "%s %w: %s, and not %s", info.Name, errElsewhere, record.TartHome, h.tart.Home()).
			WithFix("set TART_HOME on the host (for ssh and zsh, in ~/.zshenv), or choose another name")
	}
	return f
}

// errElsewhere means that the record is that of a VM which this caller cannot
// see. A login at the desktop and one over SSH often differ in their variables.
var errElsewhere = errors.New("is in another TART_HOME")

func (h *Host) isElsewhere(record store.Record) bool {
	if record.TartHome == "" || record.TartHome == h.tart.Home() {
		return false
	}
	info, err := tart.At(record.TartHome).Inspect(record.Name)
	if err != nil || info.State == api.Absent {
		return false
	}
	record, err = h.store.VM(record.Name).ReadFor(info.ID)
	return err == nil && info.ID == record.ID
}

// tartHome is what a new record of this VM notes.
func (f found) tartHome() string {
	if hypervisor, ok := f.hypervisor.(*tart.Hypervisor); ok {
		return hypervisor.Home()
	}
	return ""
}

// keepsRecord reports whether the record must stay although the VM seems absent.
func (f found) keepsRecord() bool {
	return errors.Is(f.unreadable, store.ErrNewer) || errors.Is(f.unreadable, errElsewhere)
}

func (f found) exists() bool   { return f.State != api.Absent }
func (f found) running() bool  { return f.State == api.Running }
func (f found) recorded() bool { return f.record.Format != 0 }

// managed reports whether tart-remote created the VM, with this state folder.
func (f found) managed() bool { return f.recorded() && !f.record.Adopted }

// settings are the VM's, as far as they are known. `tart set` by hand wins.
func (f found) settings() api.Settings {
	s := f.record.Settings
	s.CPU, s.MemoryMiB, s.Display = cmp.Or(f.CPU, s.CPU), cmp.Or(f.MemoryMiB, s.MemoryMiB), cmp.Or(f.Display, s.Display)
	return s
}

func (f found) spec() backend.Spec {
	return backend.Spec{Name: f.Name, ID: f.ID, Settings: f.settings(), Log: f.folder.HypervisorLog()}
}

// mayUse refuses a caller who is not the VM's owner, or may not be.
func (f found) mayUse(target api.Target) error {
	return cmp.Or(f.unreadable, target.MayUse(f.Name, f.record.Owner))
}

// mayDisturb refuses to stop, delete or resize what is not the caller's.
func (f found) mayDisturb(target api.Target) error {
	if target.Force {
		return nil
	}
	if err := f.mayUse(target); err != nil || f.managed() {
		return err
	}
	return api.Errorf(api.Refused, "tart-remote did not create %s", f.Name).WithFix("if it is yours, add --force")
}

// adoption is the record for a VM that tart-remote did not create. Such a VM
// has no owner and no time to live, and keeps its own size.
func (f found) adoption(target api.Target) (store.Record, error) {
	settings, err := absolutePaths(api.Settings{
		CPU: f.CPU, MemoryMiB: f.MemoryMiB, Display: f.Display,
		User: cmp.Or(target.User, api.DefaultUser), CacheDir: api.DefaultCacheDir,
	})
	return store.Record{
		Format: store.Format, Name: f.Name, Backend: f.hypervisor.Backend(), ID: f.ID, Adopted: true, Created: time.Now(),
		TartHome: f.tartHome(), Settings: settings, Password: cmp.Or(target.Password, api.DefaultPassword),
	}, err
}

// adopt records a VM that has no record, for its supervisor.
func (f *found) adopt(target api.Target) (err error) {
	if f.recorded() || f.unreadable != nil {
		return f.unreadable
	}
	if f.record, err = f.adoption(target); err != nil {
		return err
	}
	return cmp.Or(f.folder.SetProvisioned(false), f.folder.Write(f.record))
}

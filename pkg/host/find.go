package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/store"
)

// found is what a back end and our record say about a VM.
type found struct {
	backend.Info
	// backend is nil if the VM is absent.
	backend backend.Backend
	folder  store.Folder
	// record is zero unless it is this very VM's.
	record store.Record
	// unusable is why the record cannot be used.
	unusable error
	// keepRecord says that the record may be of a VM that this caller cannot see.
	keepRecord keepRecord
}

// keepRecord says who may erase the record of a VM that seems absent.
type keepRecord int

const (
	keepNever keepRecord = iota
	keepUnlessForced
	keepAlways
)

func checkName(name api.Name) error {
	if strings.HasPrefix(name.Key(), backend.ReservedPrefix) {
		return api.Errorf(api.Usage, "names that start with %q are tart-remote's own", backend.ReservedPrefix)
	}
	return name.Check()
}

func (h *Host) find(ctx context.Context, name api.Name) (found, error) {
	if err := checkName(name); err != nil {
		return found{}, err
	}
	for _, b := range h.backends {
		info, err := b.Inspect(ctx, name)
		if err != nil {
			return found{}, err
		}
		if info.State != api.Absent {
			return h.addRecord(ctx, b, info), nil
		}
	}
	return h.addRecord(ctx, nil, backend.Info{Name: name, State: api.Absent}), nil
}

// addRecord adds the record to what a back end says. A record outlives a VM that
// was deleted by other means, and must not be taken for a later VM of that name.
func (h *Host) addRecord(ctx context.Context, b backend.Backend, info backend.Info) found {
	f := found{Info: info, backend: b}
	if info.Name.Check() != nil {
		return f
	}
	f.folder = h.store.VM(info.Name)
	switch record, err := f.folder.ReadFor(info.ID); {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, store.ErrNewer):
		f.keepRecord, f.unusable = keepAlways, err
	case err != nil:
		f.unusable = err
	case f.exists() && record.ID == info.ID && record.Backend == b.Name():
		f.record = record
	default:
		f.keepRecord, f.unusable = h.lookElsewhere(ctx, record)
	}
	return f
}

// lookElsewhere returns an error if the record's VM may exist out of this caller's sight.
func (h *Host) lookElsewhere(ctx context.Context, record store.Record) (keepRecord, error) {
	b, err := h.backendOf(record)
	if err != nil {
		return keepAlways, err
	}
	relocatable, ok := b.(backend.Relocatable)
	if !ok || record.Home == "" {
		return keepNever, nil
	}
	info, err := relocatable.InspectIn(ctx, record.Home, record.Name)
	if err != nil {
		return keepUnlessForced, err
	}
	if own, err := h.store.VM(record.Name).ReadFor(info.ID); err != nil || info.State == api.Absent || info.ID != own.ID || record.Home == relocatable.Home() {
		return keepNever, nil //nolint:nilerr // the record was read a moment ago, so it has just been removed
	}
	return keepAlways, relocatable.ErrElsewhere(record.Home, record.Name)
}

// recover lets the back end clear up after a killed command, and looks at the VM again.
func (h *Host) recover(ctx context.Context, f found) (found, error) {
	if err := recoverIn(ctx, f.backend, f.spec()); err != nil {
		return f, err
	}
	return h.find(ctx, f.Name)
}

func recoverIn(ctx context.Context, b backend.Backend, spec backend.Spec) error {
	if recoverer, ok := b.(backend.Recoverer); ok {
		return recoverer.Recover(ctx, spec)
	}
	return nil
}

// homeOf is what a new record of this back end notes as its Home.
func homeOf(b backend.Backend) string {
	if relocatable, ok := b.(backend.Relocatable); ok {
		return relocatable.Home()
	}
	return ""
}

func (f found) exists() bool   { return f.State != api.Absent }
func (f found) running() bool  { return f.State == api.Running }
func (f found) recorded() bool { return f.record.Format != 0 }

// managed reports whether tart-remote created the VM, with this state folder.
func (f found) managed() bool { return f.recorded() && !f.record.Adopted }

// settings are the VM's, as far as they are known. The back end outranks the record.
func (f found) settings() api.Settings {
	s := f.record.Settings
	s.CPU, s.MemoryMiB, s.Display = cmp.Or(f.CPU, s.CPU), cmp.Or(f.MemoryMiB, s.MemoryMiB), cmp.Or(f.Display, s.Display)
	return s
}

func (f found) spec() backend.Spec {
	return backend.Spec{
		Name: f.Name, ID: f.ID, Settings: f.settings(), Password: f.record.Password,
		Owner: f.record.Owner, TTL: f.record.TTL.Duration(), From: f.record.From, Log: f.folder.HypervisorLog(),
	}
}

// mayUse refuses a caller who is not the VM's owner, or may not be.
func (f found) mayUse(target api.Target) error {
	return cmp.Or(f.unusable, target.MayUse(f.Name, f.record.Owner))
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

// mayErase refuses to stop or forget a VM whose record may be of another one.
func (f found) mayErase(target api.Target) error {
	if f.keepRecord == keepAlways || f.keepRecord == keepUnlessForced && !target.Force {
		return f.unusable
	}
	return nil
}

// adoption is the record for a VM that tart-remote did not create. Such a VM
// has no owner and no time to live, and keeps its own size.
func (f found) adoption(target api.Target) (store.Record, error) {
	if f.Attached { // the default login must never be tried on someone's own machine
		return store.Record{}, api.Errorf(api.Failed, "%s", cmp.Or(f.Problem, fmt.Sprintf("the record of %s is missing from %s", f.Name, f.folder.Path))).
			WithFix("run `tart-remote vm-gc --force --vm %s`, and attach the machine again", f.Name)
	}
	settings, err := absolutePaths(api.Settings{
		CPU: f.CPU, MemoryMiB: f.MemoryMiB, Display: f.Display,
		User: cmp.Or(target.User, api.DefaultUser), CacheDir: api.DefaultCacheDir,
	})
	return store.Record{
		Format: store.Format, Name: f.Name, Backend: f.backend.Name(), ID: f.ID, Adopted: true, Created: time.Now(),
		Home: homeOf(f.backend), Settings: settings, Password: cmp.Or(target.Password, api.DefaultPassword),
	}, err
}

// adopt records a VM that has no record, for its supervisor.
func (f *found) adopt(target api.Target) (err error) {
	if f.recorded() || f.unusable != nil {
		return f.unusable
	}
	if f.record, err = f.adoption(target); err != nil {
		return err
	}
	return cmp.Or(f.folder.SetProvisioned(false), f.folder.Write(f.record))
}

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
	"tart-remote/pkg/machine"
)

// found is what a back end and our record say about a VM.
type found struct {
	backend.Info
	// backend is nil if the VM is absent.
	backend backend.Backend
	folder  store.Folder
	// record is zero unless it is this very VM's.
	record store.Record
	// fromCluster says that the record is the cluster's, and this host has none of its own yet.
	fromCluster bool
	// unusable is why the VM cannot be used: it is damaged, or out of this caller's sight.
	unusable   error
	keepRecord keepRecord
	// draftIn is the back end that has files of an unfinished creation or deletion.
	draftIn backend.Backend
}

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
	if h.cluster != nil {
		return f.withClusterRecord()
	}
	record, err := f.folder.ReadFor(info.ID)
	if f.isDraftOf(record) {
		f = found{Info: backend.Info{Name: info.Name, State: api.Absent}, folder: f.folder, draftIn: b}
	}
	damaged := vmSubject(f.Name, record.Owner).errDamaged
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if f.hasLostRecord() {
			f.unusable = damaged(fmt.Errorf("its record is missing: %w", err))
		}
	case errors.Is(err, store.ErrNewer):
		f.keepRecord, f.unusable = keepAlways, err
	case err != nil && !errors.Is(err, store.ErrNoPassword):
		f.keepRecord, f.unusable = keepUnlessForced, damaged(err)
	case f.matches(record):
		f.record = record
		if err != nil {
			f.unusable = damaged(err).
				WithFix("give the password to `tart-remote vm-up` in TART_PASS, or run `tart-remote vm-gc --vm %s`", f.Name)
		}
	default:
		f.keepRecord, f.unusable = h.lookForVM(ctx, record)
		if f.unusable == nil && f.hasLostID(record) {
			f.keepRecord, f.unusable = keepUnlessForced, damaged(errLostID)
		}
	}
	if f.Problem != "" && f.keepRecord != keepAlways {
		f.unusable = damaged(errors.New(f.Problem))
	}
	return f
}

// matches reports whether the record is this very VM's.
func (f found) matches(record store.Record) bool {
	if !f.exists() || record.Backend != f.backend.Name() {
		return false
	}
	// A damaged VM may have no ID, but inside the state folder it can be no other.
	return record.ID == f.ID || f.Problem != "" && !isRelocatable(f.backend)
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

// writeRecord stores a VM's record, with what tells later whether the VM is gone.
func (f found) writeRecord(ctx context.Context, record store.Record) error {
	if info, err := f.backend.Inspect(ctx, f.Name); err == nil && info.ID == record.ID {
		record.MAC = info.MAC
	}
	if err := noteHome(&record, f.backend); err != nil {
		return err
	}
	return f.folder.Write(record)
}

func (f found) exists() bool   { return f.State != api.Absent }
func (f found) running() bool  { return f.State == api.Running }
func (f found) recorded() bool { return f.record.Format != 0 }

// stored reports whether the VM's folder is this very VM's.
func (f found) stored() bool { return f.recorded() && !f.fromCluster }

// managed reports whether tart-remote created the VM, with this state folder or in a cluster.
func (f found) managed() bool { return f.recorded() && !f.record.Adopted }

func (f found) isLeasedTo(caller api.Target) bool { return f.record.Leased && caller.Leaseholder }

// settings are the VM's, as far as they are known. The back end outranks the record.
func (f found) settings() api.Settings {
	s := f.record.Settings
	s.CPU, s.MemoryMiB, s.Display = cmp.Or(f.CPU, s.CPU), cmp.Or(f.MemoryMiB, s.MemoryMiB), cmp.Or(f.Display, s.Display)
	return s
}

func (f found) spec() backend.Spec {
	return backend.Spec{
		Name: f.Name, ID: f.ID, Settings: f.settings(), Password: f.record.Password,
		Owner: f.record.Owner, TTL: f.record.TTL.Duration(), Leased: f.record.Leased, From: f.record.From, Log: f.folder.HypervisorLog(),
	}
}

// mayUse refuses a caller who is not the VM's owner, or may not be.
func (f found) mayUse(target api.Target) error {
	return cmp.Or(f.unusable, target.MayUse(f.Name, f.record.Owner))
}

// mayDisturb refuses to stop, delete or resize what is not the caller's.
func (f found) mayDisturb(target api.Target) error {
	if target.Force || f.managed() { // its owner may also delete a damaged one
		return target.MayUse(f.Name, f.record.Owner)
	}
	if err := f.mayUse(target); err != nil {
		return err
	}
	return api.Errorf(api.Refused, "tart-remote did not create %s", f.Name).WithFix("if it is yours, add --force")
}

// mayErase refuses to stop or forget a VM whose record may be of another one.
func (f found) mayErase(target api.Target) error {
	if f.keepRecord.refuses(target) {
		return f.unusable
	}
	return nil
}

// adoption is the record for a VM that tart-remote did not create. Such a VM
// has no owner and no time to live, and keeps its own size.
func (f found) adoption(target api.Target) (store.Record, error) {
	settings := api.Settings{CPU: f.CPU, MemoryMiB: f.MemoryMiB, Display: f.Display, User: cmp.Or(target.User, api.DefaultUser)}
	if !f.inCluster() {
		settings.CacheDir = api.DefaultCacheDir
	}
	settings, err := absolutePaths(settings)
	return store.Record{
		Format: store.Format, Name: f.Name, Backend: f.backend.Name(), ID: f.ID, Adopted: true, Created: time.Now(),
		Settings: settings, Password: cmp.Or(target.Password, api.DefaultPassword),
	}, err
}

// adopt stores a record for a VM that has none here, for its supervisor.
func (f *found) adopt(ctx context.Context, target api.Target) (err error) {
	switch {
	case f.stored() || f.unusable != nil:
		return f.unusable
	case f.fromCluster:
		f.record.Password = cmp.Or(target.Password, f.record.Password)
	default:
		if f.record, err = f.adoption(target); err != nil {
			return err
		}
	}
	return cmp.Or(f.clearEarlier(), f.writeRecord(ctx, f.record))
}

// clearEarlier removes what an earlier VM of this name has left in the folder.
func (f found) clearEarlier() error {
	if earlier, _ := f.folder.Read(); f.inCluster() && earlier.Format != 0 && earlier.ID != f.ID {
		if err := machine.ClearState(f.folder.Path, f.folder.Refs()); err != nil {
			return err
		}
	}
	return f.folder.SetProvisioned(false)
}

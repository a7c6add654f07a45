package host

import (
	"context"
	"errors"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/host/store"
)

// A VM or snapshot is files in a back end and a record of ours, and either can be
// lost or out of sight. The other half is then removed unasked only with proof that
// it is a leftover. Without proof it is listed with its problem, and kept.

// keepRecord says who may erase a record whose VM or snapshot is not known to be gone.
type keepRecord int

const (
	keepNever keepRecord = iota
	keepUnlessForced
	keepAlways
)

func (k keepRecord) refuses(target api.Target) bool {
	return k == keepAlways || k == keepUnlessForced && !target.Force
}

var errLostID = errors.New("the ID that is kept with its disk is missing, or is not its record's")

func deleteVMCommand(name api.Name) string { return "tart-remote vm-gc --force --vm " + string(name) }

func errDamagedVM(name api.Name, cause error) *api.Error {
	return errDamaged(string(name), cause, deleteVMCommand(name))
}

func errDamaged(what string, cause error, deleteCommand string) *api.Error {
	return api.Errorf(api.Failed, "%s is damaged: %w", what, cause).WithFix("put back what it lacks, or delete it with `%s`", deleteCommand)
}

func isRelocatable(b backend.Backend) bool {
	_, ok := b.(backend.Relocatable)
	return ok
}

func noteHome(record *store.Record, b backend.Backend) (err error) {
	if relocatable, ok := b.(backend.Relocatable); ok {
		record.Home = relocatable.Home()
		record.HomeID, err = relocatable.MarkHome()
	}
	return err
}

// isDraftOf reports whether the record proves the files to be a creation's or a deletion's.
func (f found) isDraftOf(record store.Record) bool {
	return f.MayBeDraft && !f.running() && record.Backend == f.backend.Name() && !record.Adopted && !f.folder.WasUsed()
}

// hasLostRecord is for a VM without one. Outside the state folder, that may have been
// made by hand or with another state folder.
func (f found) hasLostRecord() bool {
	return f.exists() && f.ID != "" && (!isRelocatable(f.backend) || f.folder.WasUsed())
}

// hasLostID is for a VM whose ID is not the record's.
func (f found) hasLostID(record store.Record) bool {
	return f.MAC != "" && record.Backend == f.backend.Name() && strings.HasPrefix(string(record.ID), string(f.ID)) &&
		(record.MAC == "" || strings.EqualFold(record.MAC, f.MAC))
}

// search is for a record whose VM or snapshot this caller does not see.
type search struct {
	record store.Record
	// what names it in a message.
	what, deleteCommand string
	// wasWhole says that no unfinished creation or deletion explains its absence.
	wasWhole bool
	inspect  func(backend.Backend) (backend.Info, error)
}

// lookFor returns an error unless what the record describes is known to be gone.
func (h *Host) lookFor(s search) (keepRecord, error) {
	b, err := h.backendOf(s.record)
	if err != nil {
		return keepAlways, err
	}
	isIn := func(b backend.Backend) bool {
		info, err := s.inspect(b)
		return err != nil || info.State != api.Absent
	}
	unknown := func(cause error) (keepRecord, error) {
		return keepUnlessForced, api.Errorf(api.Failed, "cannot tell whether %s still exists, because %v", s.what, cause).
			WithFix("mount the disk that holds it; if it is gone for good, run `%s`", s.deleteCommand)
	}
	if relocatable, ok := b.(backend.Relocatable); ok && s.record.Home != "" {
		switch there, err := relocatable.In(s.record.Home, s.record.HomeID); {
		case err != nil:
			return unknown(err)
		case s.record.Home != relocatable.Home() && isIn(there):
			return keepAlways, relocatable.ErrElsewhere(s.record.Home, s.record.Name)
		case s.record.HomeID != "":
			return keepNever, nil
		}
	}
	// This looks again, since a caller without the lock may have looked just before it was made.
	if s.wasWhole && !isIn(b) {
		return unknown(errors.New("its files are missing from the back end " + string(b.Name())))
	}
	return keepNever, nil
}

func (h *Host) lookForVM(ctx context.Context, record store.Record) (keepRecord, error) {
	return h.lookFor(search{
		record: record, what: string(record.Name), deleteCommand: deleteVMCommand(record.Name), wasWhole: h.store.VM(record.Name).WasUsed(),
		inspect: func(b backend.Backend) (backend.Info, error) { return b.Inspect(ctx, record.Name) },
	})
}

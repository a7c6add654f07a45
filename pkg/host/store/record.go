package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// Format is the latest version of Record. Keep a record of every version in testdata.
const Format = 2

// formatOf is the oldest format that can hold a record, so that the releases on a
// shared host can use each other's VMs. A release that reads only format 1 would erase
// the record of any other back end's VM, and would forget all ISOs but the first.
func formatOf(record Record) int {
	if (record.Backend == api.Tart || record.Backend == api.QEMU) && len(record.Settings.ExtraISOs) == 0 {
		return 1
	}
	return 2
}

// ErrNewer means that a later release wrote the record, which must be left alone.
var ErrNewer = errors.New("a newer tart-remote wrote it")

// ErrNoPassword comes with a record that is whole except for its Password.
var ErrNoPassword = errors.New("the guest's password is lost")

// Record is what the back end cannot know about a VM or a snapshot.
type Record struct {
	Format  int         `json:"format"`
	Name    api.Name    `json:"name"`
	Backend api.Backend `json:"backend"`
	ID      backend.ID  `json:"id"`
	// Home and HomeID are where a backend.Relocatable kept it when the record was written.
	Home   string     `json:"tart_home,omitzero"`
	HomeID backend.ID `json:"tart_home_id,omitzero"`
	// MAC is backend.Info's.
	MAC string `json:"mac,omitzero"`
	// Adopted marks a VM that tart-remote met and did not create.
	Adopted bool        `json:"adopted,omitzero"`
	Owner   api.Owner   `json:"owner,omitzero"`
	Created time.Time   `json:"created"`
	TTL     api.Seconds `json:"ttl_seconds,omitzero"`
	// Leased marks a VM that was created by an api.Target.Leaseholder.
	Leased   bool         `json:"leased,omitzero"`
	Settings api.Settings `json:"settings"`
	// From is the snapshot that a VM was made from, or the VM that a snapshot was.
	From api.Name `json:"from,omitzero"`
	// FromCreated is when that was created, which tells it from a later one of its name.
	FromCreated time.Time `json:"from_created,omitzero"`

	// For snapshots alone.
	Memory bool `json:"memory,omitzero"`
	MacOS  bool `json:"macos,omitzero"`
	// Temporary is api.SnapshotRequest's.
	Temporary bool `json:"temporary,omitzero"`
	// Unfinished is set until a snapshot is whole, and again as it is deleted.
	Unfinished bool `json:"unfinished,omitzero"`

	// Password is the guest's. It has a file of its own, so that a record can go
	// into a bug report.
	Password api.Secret `json:"-"`
}

// RenewedBy reports whether this caller's use of the VM renews its time to live.
func (r Record) RenewedBy(caller api.Target) bool { return !r.Leased || caller.Leaseholder }

// IsFrom reports whether this VM or snapshot was made from that very snapshot or VM.
func (r Record) IsFrom(origin Record) bool {
	return r.From.Key() == origin.Name.Key() && r.FromCreated.Equal(origin.Created)
}

// Read returns the record, or an error that is fs.ErrNotExist if there is none.
func (f Folder) Read() (Record, error) {
	data, err := os.ReadFile(f.record())
	if err != nil {
		return Record{}, err
	}
	// A field of another type still leaves the format readable.
	var record Record
	err = json.Unmarshal(data, &record)
	switch {
	case record.Format > Format:
		return Record{}, api.Errorf(api.Failed, "%s has format %d: %w", f.record(), record.Format, ErrNewer).
			WithFix("use that newer tart-remote")
	case err != nil || record.Format < 1:
		return Record{}, fmt.Errorf("cannot read %s: %w", f.record(), cmp.Or(err, errors.New("it names no format")))
	}
	password, err := os.ReadFile(f.password())
	record.Password = api.Secret(password)
	// Only an attached machine, whose record has a later format, can have an empty one.
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(password) == 0 && record.Format == 1 {
		return record, fmt.Errorf("%w: %s is missing or empty", ErrNoPassword, f.password())
	}
	return record, err
}

// ReadFor is Read, except that it finds the record of a VM with this ID also
// where a restore that was killed has left it.
func (f Folder) ReadFor(id backend.ID) (Record, error) {
	record, err := f.Read()
	if record.Format != 0 && record.ID != id {
		if restored, err := f.Restored().Read(); err == nil && restored.ID == id {
			return restored, nil
		}
	}
	return record, err
}

// Write replaces the record, whole or not at all.
func (f Folder) Write(record Record) error {
	record.Format = formatOf(record)
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.Path, 0o700); err != nil {
		return err
	}
	if err := f.replace(f.password(), []byte(record.Password)); err != nil {
		return err
	}
	return f.replace(f.record(), append(data, '\n'))
}

// ForgetPassword makes Read return ErrNoPassword.
func (f Folder) ForgetPassword() error { return os.RemoveAll(f.password()) }

func (f Folder) replace(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(f.Path))
}

// Provisioned reports whether `provision` has succeeded. It is a file apart from
// the record because the supervisor sets it, without the VM's lock.
func (f Folder) Provisioned() bool {
	_, err := os.Stat(f.provisioned())
	return err == nil
}

// SetProvisioned changes what Provisioned reports.
func (f Folder) SetProvisioned(provisioned bool) error {
	if provisioned {
		return f.replace(f.provisioned(), nil)
	}
	return os.RemoveAll(f.provisioned())
}

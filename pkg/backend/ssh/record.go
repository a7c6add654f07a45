package ssh

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// format is the version of record. Keep a record of every version in testdata.
const format = 1

// The folders below Backend.dir.
const (
	// NAME.json is a record.
	machinesDir = "machines"
	// An empty file for each claim that this host holds. Any process may remove one.
	heldDir = "held"
	// An empty file for each claim that this host has given up, and has yet to remove
	// from its machine.
	releasedDir = "released"
)

// record is a machine's name on this host.
type record struct {
	Format      int        `json:"format"`
	Name        api.Name   `json:"name"`
	ID          backend.ID `json:"id"`
	Destination string     `json:"destination"`
	SSHConfig   string     `json:"ssh_config,omitzero"`

	// The rest is as of the last vm-up.

	// Agent is SSH_AUTH_SOCK, and Dir the working folder.
	Agent string  `json:"agent,omitzero"`
	Dir   string  `json:"dir,omitzero"`
	OS    api.OS  `json:"os,omitzero"`
	Arch  string  `json:"arch,omitzero"`
	Claim claimID `json:"claim,omitzero"`
}

func (b *Backend) recordFile(name api.Name) string {
	return filepath.Join(b.dir, machinesDir, name.Key()+".json")
}

func (b *Backend) names() ([]api.Name, error) {
	entries, err := os.ReadDir(filepath.Join(b.dir, machinesDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []api.Name
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			names = append(names, api.Name(name))
		}
	}
	return names, err
}

func (b *Backend) read(name api.Name) (rec record, err error) {
	path := b.recordFile(name)
	data, err := os.ReadFile(path)
	if err != nil {
		return rec, err
	}
	switch err := json.Unmarshal(data, &rec); {
	case rec.Format > format:
		return record{}, api.Errorf(api.Failed, "%s has format %d: a newer tart-remote wrote it", path, rec.Format).WithFix("use that newer tart-remote")
	case err != nil:
		return record{}, api.Errorf(api.Failed, "%s is damaged: %w", path, err).
			WithFix("run `tart-remote vm-gc --force --vm %s`, and attach the machine again with --force", name)
	}
	return rec, nil
}

func (b *Backend) write(rec record) error {
	rec.Format = format
	data, err := json.MarshalIndent(rec, "", "  ")
	if err != nil {
		return err
	}
	for _, dir := range []string{machinesDir, heldDir, releasedDir} {
		if err := os.MkdirAll(filepath.Join(b.dir, dir), 0o700); err != nil {
			return err
		}
	}
	return renameio.WriteFile(b.recordFile(rec.Name), append(data, '\n'), 0o600, renameio.WithTempDir(b.dir))
}

package qemu

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/qmp"
)

// manifest describes a snapshot, which is whole once this exists.
type manifest struct {
	Format   int      `json:"format"`
	Hardware hardware `json:"hardware"`
	contents
	// Memory is nil in the snapshot of a stopped VM. The memory itself is the
	// internal snapshot that Tag names.
	Memory *savedMemory `json:"memory,omitzero"`
	Files  []savedFile  `json:"files"`
}

type savedMemory struct {
	// Board is the versioned machine type, which a later QEMU still offers.
	Board string `json:"board"`
}

func (s *savedMemory) board() string {
	if s == nil {
		return ""
	}
	return s.Board
}

// Save copies the VM's state folder. A running VM first saves its memory into
// its disk, and is paused until that is copied. Unwritten data is in that memory.
func (h *Hypervisor) Save(ctx context.Context, spec backend.Spec, snapshot api.Name, memory bool, _ backend.Flush) (_ bool, err error) {
	m, dir := h.machine(spec.Name), h.snapshotDir(snapshot)
	rec, err := m.read()
	if err != nil {
		return false, err
	}
	running := m.running()
	if hasFiles(dir) {
		return false, api.Errorf(api.Failed, "cannot save the snapshot %s in %s: %w", snapshot, dir, fs.ErrExist)
	} else if memory && !running {
		return false, api.Errorf(api.NotRunning, "%s is not running, so it has no memory to save", spec.Name)
	}
	defer func() {
		if err != nil {
			err = errors.Join(api.Errorf(api.AsError(err).Kind, "cannot save %s: %w", spec.Name, err), os.RemoveAll(dir))
		}
	}()

	saved := manifest{Format: format, Hardware: hardwareOf(spec.Settings), contents: rec.contents}
	if running {
		err = m.saveRunning(ctx, rec, dir, &saved)
	} else {
		saved.Files, err = copyState(ctx, m.state(rec), dir)
	}
	if err != nil {
		return false, err
	}
	if err := syncFiles(dir, saved.Files); err != nil {
		return false, err
	}
	return running, writeJSON(filepath.Join(dir, manifestName), saved)
}

func (m machine) saveRunning(ctx context.Context, rec record, dir string, saved *manifest) (err error) {
	conn, err := m.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := checkSavable(ctx, conn, m.name); err != nil {
		return err
	}
	board, err := qmp.Query[string](ctx, conn, "qom-get", qmp.Args{"path": "/machine", "property": "type"})
	if err != nil {
		return err
	}
	saved.Memory = &savedMemory{Board: strings.TrimSuffix(board, "-machine")}

	// Each tag is new, so one that the disks still hold is that very snapshot.
	rec.Tag = "tart-remote-" + rand.Text()
	saved.Tag = rec.Tag
	if err := m.write(rec); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, resume(ctx, conn)) }()
	if err := conn.Run(ctx, "stop", nil); err != nil {
		return err
	}
	if err := dropInternalSnapshots(ctx, conn); err != nil {
		return err
	}
	if err := monitorSnapshot(ctx, conn, "savevm", rec.Tag); err != nil {
		return err
	}
	saved.Files, err = copyState(ctx, m.state(rec), dir)
	return err
}

func checkSavable(ctx context.Context, conn *qmp.Conn, name api.Name) error {
	migration, err := qmp.Query[struct {
		Blocked []string `json:"blocked-reasons"`
	}](ctx, conn, "query-migrate", nil)
	if err == nil && len(migration.Blocked) > 0 {
		return api.Errorf(api.Failed, "QEMU cannot save this guest's memory: %s", strings.Join(migration.Blocked, "; ")).
			WithFix("save its disk alone: run `tart-remote vm-down --vm %s` first", name)
	}
	return err
}

// dropInternalSnapshots keeps each snapshot from carrying the memory of every
// earlier one.
func dropInternalSnapshots(ctx context.Context, conn *qmp.Conn) error {
	drives, err := qmp.Query[[]struct {
		Device   string
		Inserted struct{ Image imageInfo }
	}](ctx, conn, "query-block", nil)
	if err != nil {
		return err
	}
	for _, drive := range drives {
		for _, old := range drive.Inserted.Image.Snapshots {
			if err := conn.Run(ctx, "blockdev-snapshot-delete-internal-sync", qmp.Args{"device": drive.Device, "name": old.Name}); err != nil {
				return err
			}
		}
	}
	return nil
}

// resume lets the VM run again, also when ctx has ended.
func resume(ctx context.Context, conn *qmp.Conn) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), controlLimit)
	defer cancel()
	return conn.Run(ctx, "cont", nil)
}

// monitorSnapshot runs savevm or loadvm, which print only when they fail.
func monitorSnapshot(ctx context.Context, conn *qmp.Conn, command, tag string) error {
	ctx, cancel := context.WithTimeout(ctx, memoryLimit)
	defer cancel()
	text, err := conn.Human(ctx, command+" "+tag)
	if err == nil && text != "" {
		return fmt.Errorf("QEMU's %s failed: %s", command, text)
	}
	return err
}

// InspectSnapshot reads the manifest, and leaves the checksums to Restore.
func (h *Hypervisor) InspectSnapshot(_ context.Context, snapshot api.Name) (backend.Info, error) {
	info, dir := backend.Info{Name: snapshot, State: api.Stopped}, h.snapshotDir(snapshot)
	if !hasFiles(dir) {
		info.State = api.Absent
	} else if _, err := readJSON[manifest](filepath.Join(dir, manifestName)); err != nil {
		info.Problem = err.Error()
	}
	return info, nil
}

// SnapshotNames names the snapshots' folders.
func (h *Hypervisor) SnapshotNames() ([]api.Name, error) { return h.folders(snapshotsDir) }

// DeleteSnapshot removes a snapshot. VMs made from it have their own copies.
func (h *Hypervisor) DeleteSnapshot(_ context.Context, snapshot api.Name) error {
	dir := h.snapshotDir(snapshot)
	return errors.Join(os.RemoveAll(filepath.Join(dir, manifestName)), os.RemoveAll(dir))
}

// AbandonSnapshot is DeleteSnapshot, since the folder is one state folder's alone.
func (h *Hypervisor) AbandonSnapshot(ctx context.Context, snapshot api.Name, _ backend.ID) error {
	return h.DeleteSnapshot(ctx, snapshot)
}

package files

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"tart-remote/pkg/api"
)

// destination is where a pulled file or folder goes.
type destination struct {
	root *os.Root
	path string // in root
}

// locate applies scp's rule for a copy called name.
func locate(root *os.Root, local, name string) (destination, error) {
	info, err := root.Stat(local)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return destination{}, cannot("write", local, err)
	case strings.HasSuffix(local, "/") || err == nil && info.IsDir():
		return destination{root, path.Join(local, name)}, nil
	case err == nil && !info.Mode().IsRegular():
		return destination{}, api.Errorf(api.Usage, "%q is neither a file nor a folder", local).
			WithFix("to read a file as a stream, run `tart-remote exec -- cat FILE`")
	default:
		return destination{root, path.Clean(local)}, nil
	}
}

// unpack fills a staging folder on the destination's disk, and then moves the
// copy into place by renaming.
func (d destination) unpack(progress *progressWriter, archive io.Reader) error {
	parent := d.path
	for parent != "." && !d.isFolder(parent) {
		parent = path.Dir(parent)
	}
	d.removeAbandoned(parent)
	folder := path.Join(parent, stagingPrefix+rand.Text())
	if err := d.root.Mkdir(folder, ownerAll); err != nil {
		return cannot("write in", path.Join(d.root.Name(), parent), err)
	}
	defer d.root.RemoveAll(folder) //nolint:errcheck // the copy's own outcome is what matters
	root, err := d.root.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if held, err := d.lock(folder); err == nil { // on a disk without locks, removeAbandoned removes nothing
		defer held.Close()
	}
	stage := staging{root: root, progress: progress, buffer: make([]byte, bufferSize)}
	if err := stage.fill(archive); err != nil {
		return err
	}
	if err := d.check(path.Join(folder, staged), d.path); err != nil {
		return err
	}
	if err := d.root.MkdirAll(path.Dir(d.path), 0o777); err != nil {
		return cannot("write", d.path, err)
	}
	for i, staged := range stage.folders {
		stage.folders[i].merged = d.isFolder(path.Join(d.path, staged.below))
	}
	if err := d.move(path.Join(folder, staged), d.path); err != nil {
		return err
	}
	if progress.done != progress.total {
		api.Progress(progress.ctx, progress.work, progress.done, progress.done)
	}
	// It may be inside the copy, whose time its removal changes.
	_ = d.root.RemoveAll(folder)
	return d.finishFolders(stage.folders)
}

const stagingPrefix = ".tart-remote-pull-"

// lock locks a staging folder until the file is closed or the process dies.
func (d destination) lock(folder string) (*os.File, error) {
	file, err := d.root.Open(folder)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// removeAbandoned removes what killed pulls have left in a folder, as far as it can.
func (d destination) removeAbandoned(parent string) {
	entries, _ := fs.ReadDir(d.root.FS(), parent)
	for _, entry := range entries {
		folder := path.Join(parent, entry.Name())
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		// An empty one may be so new that its pull has yet to lock it.
		if _, err := d.root.Lstat(path.Join(folder, staged)); err != nil {
			continue
		}
		if held, err := d.lock(folder); err == nil {
			_ = d.root.RemoveAll(folder)
			held.Close()
		}
	}
}

// isFolder does not follow a link, which an earlier pull may have brought.
func (d destination) isFolder(name string) bool {
	info, err := d.root.Lstat(name)
	return err == nil && info.IsDir()
}

// move renames from over to, or merges them if both are folders.
func (d destination) move(from, to string) error {
	if d.isFolder(to) && d.isFolder(from) {
		return d.merge(from, to)
	}
	if err := d.root.Rename(from, to); err != nil {
		return cannot("write", path.Join(d.root.Name(), to), err)
	}
	return nil
}

// merge empties from in batches, so that its size does not matter.
func (d destination) merge(from, to string) error {
	for {
		folder, err := d.root.Open(from)
		if err != nil {
			return err
		}
		names, err := folder.Readdirnames(1000)
		folder.Close()
		if errors.Is(err, io.EOF) {
			return d.root.Remove(from)
		} else if err != nil {
			return err
		}
		for _, name := range names {
			if err := d.move(path.Join(from, name), path.Join(to, name)); err != nil {
				return err
			}
		}
	}
}

// finishFolders gives folders their times and modes. It opens the copy as a root,
// so that no link leads out of it.
func (d destination) finishFolders(folders []stagedFolder) error {
	if len(folders) == 0 {
		return nil
	}
	root, err := d.root.OpenRoot(d.path)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, folder := range slices.Backward(folders) {
		err := root.Chtimes(folder.below, time.Time{}, folder.modified)
		if folder.merged {
			continue // it keeps its mode, as with scp, and only its owner can set its time
		}
		if err == nil && folder.mode&ownerAll != ownerAll {
			err = root.Chmod(folder.below, folder.mode)
		}
		if err != nil {
			return cannot("set the time and mode of", path.Join(d.path, folder.below), err)
		}
	}
	return nil
}

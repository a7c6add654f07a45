package files

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"syscall"

	"golang.org/x/sys/unix"

	"tart-remote/pkg/api"
)

// check fails if move would, so that a copy is refused before it has replaced anything.
func (d destination) check(from, to string) error {
	if !d.isFolder(from) || !d.isFolder(to) {
		return d.checkRename(from, to)
	}
	folder, err := d.root.Open(from)
	if err != nil {
		return err
	}
	defer folder.Close()
	for {
		names, err := folder.Readdirnames(1000)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, name := range names {
			if err := d.check(path.Join(from, name), path.Join(to, name)); err != nil {
				return err
			}
		}
	}
}

func (d destination) checkRename(from, to string) error {
	shown := path.Join(d.root.Name(), to)
	refuse := func(why string) error {
		return api.Errorf(api.Failed, "cannot write %q: %s; nothing was changed", shown, why).WithFix("move it away, or pull to another place")
	}
	parent, err := d.root.Stat(path.Dir(to))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the whole copy is new
	} else if err != nil {
		return cannot("write", shown, err)
	}
	if unix.Faccessat(unix.AT_FDCWD, path.Dir(shown), unix.W_OK|unix.X_OK, unix.AT_EACCESS) != nil {
		return refuse("its folder is read-only")
	}
	// This process made the staging folder, on the disk where the copy starts.
	stage, err := d.root.Stat(path.Dir(from))
	if err != nil {
		return err
	}
	if statOf(parent).Dev != statOf(stage).Dev {
		return refuse("its folder is on another disk than the rest of the copy")
	}
	old, err := d.root.Lstat(to)
	switch user := statOf(stage).Uid; {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return cannot("write", shown, err)
	case old.IsDir() || d.isFolder(from):
		return refuse("a folder and a file or link cannot replace each other")
	case parent.Mode()&fs.ModeSticky != 0 && user != 0 && user != statOf(parent).Uid && user != statOf(old).Uid:
		return refuse("it belongs to another user")
	}
	return nil
}

func statOf(info fs.FileInfo) *syscall.Stat_t { return info.Sys().(*syscall.Stat_t) }

package qemu

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"tart-remote/pkg/api"
)

// savedFile is a file of a snapshot.
type savedFile struct {
	// Name is relative to the snapshot's folder.
	Name     string    `json:"name"`
	Size     int64     `json:"size"`
	CRC32    uint32    `json:"crc32"`
	Modified time.Time `json:"modified"`
}

// copyState copies every file of a state folder.
func copyState(ctx context.Context, from, to string) (files []savedFile, err error) {
	err = fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == tpmLockName {
			return err
		}
		file, err := copyFile(ctx, from, to, name)
		files = append(files, file)
		return err
	})
	return files, err
}

// copyChecked copies a snapshot's files, and refuses any that has changed.
func copyChecked(ctx context.Context, from, to string, files []savedFile) error {
	for _, want := range files {
		if !filepath.IsLocal(want.Name) || !exists(filepath.Join(from, want.Name)) {
			return fmt.Errorf("%w: %s is missing", errDamaged, want.Name)
		}
		got, err := copyFile(ctx, from, to, want.Name)
		if err != nil {
			return err
		}
		if got.Size != want.Size || got.CRC32 != want.CRC32 {
			return fmt.Errorf("%w: %s has changed since it was saved", errDamaged, want.Name)
		}
	}
	return nil
}

// untouched reports whether nothing has written to the files since they were saved.
func untouched(dir string, files []savedFile) bool {
	for _, file := range files {
		info, err := os.Stat(filepath.Join(dir, file.Name))
		if err != nil || info.Size() != file.Size || !info.ModTime().Equal(file.Modified) {
			return false
		}
	}
	return true
}

func copyFile(ctx context.Context, from, to, name string) (savedFile, error) {
	source, err := os.Open(filepath.Join(from, name))
	if err != nil {
		return savedFile{}, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return savedFile{}, err
	}
	path := filepath.Join(to, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return savedFile{}, err
	}
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return savedFile{}, err
	}
	sum := crc32.NewIEEE()
	reader := &progressReader{ctx: ctx, source: source, work: "copying " + name, total: info.Size()}
	size, err := io.CopyBuffer(io.MultiWriter(target, sum), reader, make([]byte, 1<<20))
	if err := errors.Join(err, target.Close()); err != nil {
		return savedFile{}, err
	}
	if info, err = os.Stat(path); err != nil {
		return savedFile{}, err
	}
	return savedFile{Name: name, Size: size, CRC32: sum.Sum32(), Modified: info.ModTime()}, nil
}

// syncFiles makes copies safe against a loss of power. It is apart from copying
// so that no guest stays paused for it.
func syncFiles(dir string, files []savedFile) error {
	for _, saved := range files {
		file, err := os.Open(filepath.Join(dir, saved.Name))
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// progressReader ends with its context, and reports on copies that take long.
type progressReader struct {
	ctx         context.Context
	source      io.Reader
	work        string
	done, total int64
}

func (r *progressReader) Read(buffer []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	n, err := r.source.Read(buffer)
	r.done += int64(n)
	if r.total > 1<<30 {
		api.Progress(r.ctx, r.work, r.done, r.total)
	}
	return n, err
}

package files

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"tart-remote/pkg/api"
)

// source is a file or folder to pack.
type source struct {
	root  *os.Root
	path  string // in root
	shown string // as the caller wrote it
}

// walk visits the source and all that it holds, by their paths below it. Unlike
// fs.WalkDir it takes names that are not UTF-8.
func (s source) walk(visit func(below string, info fs.FileInfo) error) error {
	info, err := s.root.Stat(s.path)
	if err != nil {
		return cannot("read", s.shown, err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return api.Errorf(api.Usage, "%q is neither a file nor a folder", s.shown).
			WithFix("to send a stream, pipe it into `tart-remote guest 'cat > FILE'`")
	}
	return s.descend("", info, visit)
}

func (s source) descend(below string, info fs.FileInfo, visit func(string, fs.FileInfo) error) error {
	if err := visit(below, info); err != nil || !info.IsDir() {
		return err
	}
	folder, err := s.root.Open(filepath.Join(s.path, below))
	if err != nil {
		return cannot("read", filepath.Join(s.shown, below), err)
	}
	entries, err := folder.Readdir(-1)
	folder.Close()
	if err != nil {
		return cannot("read", filepath.Join(s.shown, below), err)
	}
	for _, entry := range entries {
		if err := s.descend(filepath.Join(below, entry.Name()), entry, visit); err != nil {
			return err
		}
	}
	return nil
}

// measure adds up the sizes of the files.
func (s source) measure(ctx context.Context) (total int64, err error) {
	err = s.walk(func(_ string, info fs.FileInfo) error {
		if info.Mode().IsRegular() {
			total += info.Size()
		}
		return context.Cause(ctx)
	})
	return total, err
}

func (s source) pack(progress *progressWriter, out io.Writer) error {
	buffered := bufio.NewWriterSize(out, bufferSize)
	archive, buffer := tar.NewWriter(buffered), make([]byte, bufferSize)
	err := s.walk(func(below string, info fs.FileInfo) error {
		header := &tar.Header{Name: path.Join(topName(s.shown), below), Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatGNU}
		var err error
		switch name := filepath.Join(s.path, below); info.Mode().Type() {
		case fs.ModeDir:
			header.Typeflag = tar.TypeDir
			err = archive.WriteHeader(header)
		case fs.ModeSymlink:
			header.Typeflag = tar.TypeSymlink
			if header.Linkname, err = s.root.Readlink(name); err == nil {
				err = archive.WriteHeader(header)
			}
		case 0:
			header.Typeflag = tar.TypeReg
			err = s.packFile(name, header, archive, progress, buffer)
		default:
			warnOfSkip(progress.ctx, filepath.Join(s.shown, below))
		}
		if err != nil {
			return cannot("read", filepath.Join(s.shown, below), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), buffered.Flush())
}

var errChanged = api.Errorf(api.Failed, "it changed while it was being copied").WithFix("push again once nothing writes to it")

// packFile sends as many bytes as the file had when it was opened. It fails unless
// the file then still starts with them, so a log that grows is no error.
func (s source) packFile(name string, header *tar.Header, archive *tar.Writer, progress *progressWriter, buffer []byte) error {
	file, err := s.root.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("it was removed while it was being copied")
	} else if err != nil {
		return err
	}
	defer file.Close()
	before, err := file.Stat()
	if err != nil {
		return err
	}
	header.Size, header.ModTime = before.Size(), before.ModTime()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	read := func(out io.Writer) (uint32, error) {
		crc := crc32.NewIEEE()
		size, err := io.CopyBuffer(io.MultiWriter(out, crc), io.NewSectionReader(file, 0, header.Size), buffer)
		if err == nil && size < header.Size {
			err = errChanged
		}
		return crc.Sum32(), err
	}
	sent, err := read(io.MultiWriter(archive, progress))
	if err != nil {
		return err
	}
	if after, err := file.Stat(); err != nil || after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()) {
		return err
	}
	held, err := read(io.Discard)
	if err == nil && held != sent {
		return errChanged
	}
	return err
}

func warnOfSkip(ctx context.Context, name string) {
	api.Warnf(ctx, "skipped %q, which is a socket, a pipe or a device", name)
}

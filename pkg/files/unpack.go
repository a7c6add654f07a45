package files

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"tart-remote/pkg/api"
)

// The limits of an archive, which comes from a guest and so is not trusted.
const (
	maxPath = 4096
	// maxReadOnlyBytes bounds the memory for the names of read-only folders.
	maxReadOnlyBytes = 16 << 20
)

const (
	// staged is the name of the top entry in the staging folder.
	staged = "copy"
	// ownerAll lets the owner fill a folder and move it.
	ownerAll = 0o700
)

// staging is a private folder that an archive is unpacked into.
type staging struct {
	root     *os.Root
	progress *progressWriter
	buffer   []byte
	top      string // the archive's name for its top entry
	// readOnly lists the folders that get their mode last, parents first.
	readOnly      []readOnlyFolder
	readOnlyBytes int
}

type readOnlyFolder struct {
	below string
	mode  fs.FileMode
}

// fill unpacks the whole stream, whose sender may yet fail after the archive's end.
func (s *staging) fill(stream io.Reader) error {
	buffered := bufio.NewReaderSize(stream, bufferSize)
	archive := tar.NewReader(buffered)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return readError(err)
		}
		if err := s.add(header, archive); err != nil {
			return err
		}
	}
	// tar pads an archive to a whole block of some kilobytes.
	if _, err := io.CopyN(io.Discard, buffered, 1<<20); !errors.Is(err, io.EOF) {
		return readError(err)
	}
	if s.top == "" {
		return errors.New("the guest sent an empty archive")
	}
	return nil
}

// readError keeps the sender's own error, and explains tar's.
func readError(err error) error {
	switch {
	case err == nil:
		return errors.New("the guest's archive has extra data after its end")
	case errors.Is(err, tar.ErrHeader), errors.Is(err, tar.ErrFieldTooLong), errors.Is(err, io.ErrUnexpectedEOF) && !isAPIError(err):
		return fmt.Errorf("the guest's archive is damaged: %w", err)
	default:
		return err
	}
}

func isAPIError(err error) bool {
	_, ok := errors.AsType[*api.Error](err)
	return ok
}

func (s *staging) add(header *tar.Header, contents io.Reader) error {
	if s.top == "" {
		if !header.FileInfo().IsDir() && header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse {
			return errors.New("what the guest sent is neither a file nor a folder")
		}
		s.top = path.Clean(header.Name)
	}
	below, err := s.below(header.Name)
	if err != nil {
		return err
	}
	// Set-user-ID and the like are not copied from a guest.
	name, mode := path.Join(staged, below), fs.FileMode(header.Mode).Perm()
	switch header.Typeflag {
	case tar.TypeDir:
		err = s.addFolder(below, mode)
	case tar.TypeReg, tar.TypeGNUSparse:
		if below == "." {
			s.progress.total = header.Size
		}
		err = s.addFile(name, mode, contents)
	case tar.TypeSymlink:
		err = s.root.Symlink(header.Linkname, name)
	case tar.TypeLink:
		var first string
		if first, err = s.below(header.Linkname); err == nil {
			err = s.root.Link(path.Join(staged, first), name)
		}
	default:
		warnOfSkip(s.progress.ctx, below)
	}
	if err != nil && !isAPIError(err) {
		return cannot("unpack", path.Clean(header.Name), err)
	}
	return err
}

// below is an entry's path below the top entry.
func (s *staging) below(name string) (string, error) {
	if len(name) > maxPath {
		return "", api.Errorf(api.Failed, "the guest sent a path of %d bytes, and the limit is %d", len(name), maxPath)
	}
	below := path.Clean(name)
	if below == s.top {
		return ".", nil
	}
	inside := s.top == "."
	if !inside {
		below, inside = strings.CutPrefix(below, s.top+"/")
	}
	if !inside || path.IsAbs(below) || below == ".." || strings.HasPrefix(below, "../") {
		return "", api.Errorf(api.Failed, "the guest sent %q, which is outside what was asked for", name)
	}
	return below, nil
}

func (s *staging) addFolder(below string, mode fs.FileMode) error {
	if mode&ownerAll != ownerAll {
		s.readOnly = append(s.readOnly, readOnlyFolder{strings.Clone(below), mode})
		if s.readOnlyBytes += len(below) + 64; s.readOnlyBytes > maxReadOnlyBytes {
			return api.Errorf(api.Failed, "the names of the read-only folders are longer than the limit of %d MiB in all", maxReadOnlyBytes>>20)
		}
	}
	name := path.Join(staged, below)
	if err := s.root.Mkdir(name, ownerAll); err != nil {
		return err
	}
	return s.root.Chmod(name, mode|ownerAll)
}

func (s *staging) addFile(name string, mode fs.FileMode, contents io.Reader) error {
	file, err := s.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(io.MultiWriter(file, s.progress), contents, s.buffer)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

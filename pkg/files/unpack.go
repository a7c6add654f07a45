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
	"time"

	"tart-remote/pkg/api"
)

// The limits of an archive, which comes from a guest and so is not trusted.
const (
	maxPath = 4096
	// maxFolderBytes bounds the memory for the list of folders.
	maxFolderBytes = 128 << 20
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
	// folders get their modes and times last. Parents come first.
	folders     []stagedFolder
	folderBytes int
}

type stagedFolder struct {
	below    string
	mode     fs.FileMode
	modified time.Time
	// merged says that the destination had this folder already.
	merged bool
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
	if err := awaitEnd(buffered); err != nil {
		return err
	}
	if s.top == "" {
		return errors.New("the guest sent an empty archive")
	}
	return nil
}

// awaitEnd reads past the padding of an archive, which is some kilobytes, to the sender's verdict.
func awaitEnd(stream io.Reader) error {
	if _, err := io.CopyN(io.Discard, stream, 1<<20); !errors.Is(err, io.EOF) {
		return readError(err)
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
		err = s.addFolder(stagedFolder{below: strings.Clone(below), mode: mode, modified: header.ModTime})
	case tar.TypeReg, tar.TypeGNUSparse:
		if below == "." {
			s.progress.total = header.Size
		}
		err = s.addFile(name, mode, header.ModTime, contents)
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
	if errors.Is(err, fs.ErrExist) {
		return api.Errorf(api.Failed, "cannot unpack %q: it exists already, perhaps under a name that differs only in case; nothing was changed", path.Clean(header.Name))
	} else if err != nil && !isAPIError(err) {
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

func (s *staging) addFolder(folder stagedFolder) error {
	s.folders = append(s.folders, folder)
	if s.folderBytes += len(folder.below) + 64; s.folderBytes > maxFolderBytes {
		return api.Errorf(api.Failed, "the names of the folders are longer than the limit of %d MiB in all", maxFolderBytes>>20)
	}
	name := path.Join(staged, folder.below)
	if err := s.root.Mkdir(name, ownerAll); err != nil {
		return err
	}
	return s.root.Chmod(name, folder.mode|ownerAll)
}

func (s *staging) addFile(name string, mode fs.FileMode, modified time.Time, contents io.Reader) error {
	file, err := s.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(io.MultiWriter(file, s.progress), contents, s.buffer)
	return errors.Join(err, file.Chmod(mode), file.Close(), s.root.Chtimes(name, time.Time{}, modified))
}

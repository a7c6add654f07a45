package guest

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"path"
	"strconv"
	"strings"

	"tart-remote/pkg/api"
)

var _ api.Files = (*Conn)(nil)

// Files travel through the guest's own tar, which needs no round trip per file.
// The scripts keep to what GNU tar and macOS's bsdtar both take.
var (
	//go:embed files_push.sh
	pushScript string
	//go:embed files_pull.sh
	pullScript string
)

// Push unpacks the archive beside its destination, and moves it into place only
// once all of it has arrived.
func (c *Conn) Push(ctx context.Context, to string, archive io.Reader) error {
	target, err := fromHome(to)
	if err != nil {
		return err
	}
	entries := tar.NewReader(archive)
	top, err := entries.Next()
	if err != nil {
		return fmt.Errorf("reading what to push: %w", err)
	}
	stderr := &boundedBuffer{limit: maxComplaint}
	line := shellCommand(pushScript, target, path.Base(top.Name), rand.Text()[:8], top.ModTime.UTC().Format("200601021504.05"))
	process, err := c.start(ctx, command{line: line, priority: userPriority}, nil, stderr)
	if err != nil {
		return err
	}
	// The script cleans up after input that ends early, so it is never killed.
	defer process.Stdin.Close()
	unread := make(chan error, 1)
	go func() {
		unread <- restage(entries, top, process.Stdin)
		process.Stdin.Close()
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-process.done:
	}
	switch {
	case process.err != nil || process.code == 0:
		return process.err
	case len(unread) > 0:
		// A write to a script that has given up fails with io.EOF.
		if err := <-unread; err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("reading what to push: %w", err)
		}
	}
	return api.Errorf(api.Failed, "cannot write %q in the guest: %w", to, &ExitError{Code: process.code, Stderr: stderr.String()})
}

// restage rewrites an archive for the push script. The top entry is called
// "copy". Folders are writable, so that they can be moved, and the entry
// "read-only" lists those that should not be. "twin" has the first name that differs
// from another only in case. The last entry, "count", says how many names "copy"
// has: tar itself accepts an archive that is cut off between two entries, and lets
// one name overwrite another where the disk takes them for the same.
func restage(entries *tar.Reader, top *tar.Header, out io.Writer) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	archive, buffer := tar.NewWriter(buffered), make([]byte, 64<<10)
	var readOnly strings.Builder
	count, twin, folded, seed := 0, "", map[uint64]bool{}, maphash.MakeSeed()
	prefix := strings.TrimPrefix(path.Clean(top.Name)+"/", "./")
	for header := top; ; {
		below, inside := strings.CutPrefix(strings.TrimPrefix(path.Clean(header.Name)+"/", "./"), prefix)
		if !inside || strings.HasPrefix(below, "../") {
			return fmt.Errorf("%q is outside the archive's top entry", header.Name)
		}
		// In GNU's format names are plain bytes, which bsdtar does not normalize.
		staged := &tar.Header{
			Format: tar.FormatGNU, Typeflag: header.Typeflag, Name: path.Join("copy", below),
			Linkname: header.Linkname, Size: header.Size, Mode: header.Mode, ModTime: header.ModTime,
		}
		key := maphash.String(seed, strings.ToLower(below))
		if twin == "" && folded[key] {
			twin = path.Clean(header.Name)
		}
		count, folded[key] = count+1, true
		if header.Typeflag == tar.TypeDir && header.Mode&0o200 == 0 {
			staged.Mode |= 0o200
			readOnly.WriteString("./" + below + "\x00")
		}
		if err := archive.WriteHeader(staged); err != nil {
			return err
		}
		_, err := io.CopyBuffer(archive, entries, buffer)
		if err != nil {
			return err
		}
		if header, err = entries.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	for _, note := range [][2]string{{"read-only", readOnly.String()}, {"twin", twin}, {"count", strconv.Itoa(count) + "\n"}} {
		if err := archive.WriteHeader(&tar.Header{Name: note[0], Mode: 0o600, Size: int64(len(note[1]))}); err != nil {
			return err
		}
		if _, err := io.WriteString(archive, note[1]); err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), buffered.Flush())
}

// Pull relays the guest's archive unchanged: whoever unpacks it must distrust it,
// and keep nothing if Pull fails. The top entry of a folder is called ".".
func (c *Conn) Pull(ctx context.Context, from string, archive io.Writer) error {
	source, err := fromHome(from)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sent, out := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		said, err := c.stream(ctx, shellCommand(pullScript, source), io.MultiWriter(archive, out))
		if err == nil && said != "" {
			api.Warnf(ctx, "tar in the guest printed %q", said)
		}
		out.CloseWithError(err)
	}()
	err = c.checkArchive(ctx, source, sent)
	cancel()
	sent.Close()
	<-ended
	if err != nil {
		return api.Errorf(api.AsError(err).Kind, "cannot read %q in the guest: %w", from, err)
	}
	return nil
}

// stream runs a line whose output has no limit, and returns its stderr.
func (c *Conn) stream(ctx context.Context, line string, out io.Writer) (said string, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stderr := &boundedBuffer{limit: maxComplaint}
	process, err := c.start(ctx, command{line: line, priority: userPriority}, aborting{out, abort}, stderr)
	if err != nil {
		return "", err
	}
	process.Stdin.Close()
	code, err := process.Wait(ctx)
	switch {
	case err != nil:
		return "", err
	case code != 0:
		return "", &ExitError{Code: code, Stderr: stderr.String()}
	}
	return strings.TrimSpace(stderr.String()), nil
}

const maxComplaint = 4 << 10

// aborting ends a call when its output cannot be written, or the guest's
// command would wait for ever.
type aborting struct {
	out   io.Writer
	abort func(error)
}

func (a aborting) Write(p []byte) (int, error) {
	n, err := a.out.Write(p)
	if err != nil {
		a.abort(err)
	}
	return n, err
}

// fromHome makes a path absolute or starts it with "./", so that no tool reads
// it as a flag. The scripts run in the home folder.
func fromHome(name string) (string, error) {
	switch {
	case name == "":
		return "", api.Errorf(api.Usage, "the path in the guest is empty").WithFix("write ~ for the home folder")
	case name == "~" || strings.HasPrefix(name, "~/"):
		return "." + name[1:], nil
	case path.IsAbs(name):
		return name, nil
	default:
		return "./" + name, nil
	}
}

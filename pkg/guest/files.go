package guest

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path"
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
	line := shellCommand(pushScript, target, path.Base(top.Name), rand.Text()[:8])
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
// "copy". Folders are writable, so that they can be moved, and a last entry,
// "whole", lists those that should not be: tar itself accepts an archive that is
// cut off between two entries.
func restage(entries *tar.Reader, top *tar.Header, out io.Writer) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	archive, buffer := tar.NewWriter(buffered), make([]byte, 64<<10)
	var readOnly bytes.Buffer
	prefix := strings.TrimPrefix(path.Clean(top.Name)+"/", "./")
	for header := top; ; {
		below, inside := strings.CutPrefix(strings.TrimPrefix(path.Clean(header.Name)+"/", "./"), prefix)
		if !inside || strings.HasPrefix(below, "../") {
			return fmt.Errorf("%q is outside the archive's top entry", header.Name)
		}
		// In GNU's format names are plain bytes, which bsdtar does not normalize.
		staged := &tar.Header{
			Format: tar.FormatGNU, Typeflag: header.Typeflag, Name: path.Join("copy", below),
			Linkname: header.Linkname, Size: header.Size, Mode: header.Mode,
		}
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
	if err := archive.WriteHeader(&tar.Header{Name: "whole", Mode: 0o600, Size: int64(readOnly.Len())}); err != nil {
		return err
	}
	_, err := readOnly.WriteTo(archive)
	return cmp.Or(err, archive.Close(), buffered.Flush())
}

// Pull relays the guest's archive unread: whoever unpacks it must distrust it.
// The top entry of a folder is called ".".
func (c *Conn) Pull(ctx context.Context, from string, archive io.Writer) error {
	source, err := fromHome(from)
	if err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stderr := &boundedBuffer{limit: maxComplaint}
	process, err := c.start(ctx, command{line: shellCommand(pullScript, source), priority: userPriority}, aborting{archive, abort}, stderr)
	if err != nil {
		return err
	}
	process.Stdin.Close()
	code, err := process.Wait(ctx)
	switch {
	case err != nil:
		return err
	case code != 0:
		return api.Errorf(api.Failed, "cannot read %q in the guest: %w", from, &ExitError{Code: code, Stderr: stderr.String()})
	case stderr.Len() > 0:
		api.Warnf(ctx, "tar in the guest printed %q", strings.TrimSpace(stderr.String()))
	}
	return nil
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

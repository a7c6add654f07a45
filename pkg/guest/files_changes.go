package guest

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"strconv"
	"strings"

	"tart-remote/pkg/api"
)

// tar pads a file that shrinks with zeros, and mixes old and new bytes of one that is
// rewritten. bsdtar reports neither, and GNU tar cannot tell the second from a log
// that grows. So each file that was sent is looked at again: it must be unchanged,
// or still start with the bytes that were sent.

const (
	// enterSource goes to the folder where the archive of $1 has its names.
	enterSource = `cd && if [ -d "$1" ]; then cd "$1"; else cd "${1%/*}/"; fi || exit` + "\n"
	// These print the size and time of each file on stdin, or nothing for one that is missing.
	statOnMacOS = enterSource + `xargs -0 /usr/bin/stat -L -f '%z %Fm'`
	statOnLinux = enterSource + `xargs -0 stat -L -c '%s %.9Y'`
	readStart   = enterSource + `exec head -c "$3" "$2"`

	// maxUncheckedBytes bounds the memory for the files that wait for their check.
	maxUncheckedBytes = 1 << 20
)

// sentFile is a file as tar sent it.
type sentFile struct {
	name string
	size int64
	// stat is what the stat scripts print if it has not changed.
	stat string
	crc  uint32
}

// checkArchive reads the archive of source to its end, and fails if a file in it is spoilt.
func (c *Conn) checkArchive(ctx context.Context, source string, archive io.Reader) error {
	entries, buffer := tar.NewReader(archive), make([]byte, 64<<10)
	var unchecked []sentFile
	for held := 0; ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if header.Size == 0 {
			continue
		}
		crc := crc32.NewIEEE()
		if _, err := io.CopyBuffer(crc, entries, buffer); err != nil {
			return err
		}
		stat := fmt.Sprintf("%d %d.%09d", header.Size, header.ModTime.Unix(), header.ModTime.Nanosecond())
		unchecked = append(unchecked, sentFile{"./" + path.Clean(header.Name), header.Size, stat, crc.Sum32()})
		if held += len(header.Name) + 100; held > maxUncheckedBytes {
			if err := c.checkFiles(ctx, source, unchecked); err != nil {
				return err
			}
			unchecked, held = nil, 0
		}
	}
	// The padding follows, and then tar's own verdict.
	if _, err := io.Copy(io.Discard, archive); err != nil {
		return err
	}
	return c.checkFiles(ctx, source, unchecked)
}

func (c *Conn) checkFiles(ctx context.Context, source string, files []sentFile) error {
	if len(files) == 0 {
		return nil
	}
	var names bytes.Buffer
	for _, file := range files {
		names.WriteString(file.name + "\x00")
	}
	script := Script{Text: statOnLinux, Args: []string{source}, Stdin: &names}
	if c.LastSeen().OS == api.Darwin {
		script.Text = statOnMacOS
	}
	output, err := c.Run(ctx, script)
	if _, exited := errors.AsType[*ExitError](err); exited {
		return changedMeanwhile(fmt.Errorf("a file went missing while it was being copied: %w", err))
	} else if err != nil {
		return err
	}
	stats := strings.Split(output.Text(), "\n")
	for i, file := range files {
		if len(stats) == len(files) && stats[i] == file.stat {
			continue
		}
		if err := c.checkStart(ctx, source, file); err != nil {
			return err
		}
	}
	return nil
}

// checkStart fails unless the file still starts with what was sent.
func (c *Conn) checkStart(ctx context.Context, source string, file sentFile) error {
	start, out := io.Pipe()
	defer start.Close()
	go func() {
		_, err := c.stream(ctx, shellCommand(readStart, source, file.name, strconv.FormatInt(file.size, 10)), out)
		out.CloseWithError(err)
	}()
	crc := crc32.NewIEEE()
	size, err := io.Copy(crc, io.LimitReader(start, file.size))
	if err == nil && (size != file.size || crc.Sum32() != file.crc) {
		return changedMeanwhile(fmt.Errorf("%q changed while it was being copied", path.Clean(file.name)))
	}
	return err
}

func changedMeanwhile(err error) error {
	return api.AsError(err).WithFix("pull again once nothing writes to it")
}

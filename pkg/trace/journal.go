package trace

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
)

const (
	// FileName is the trace's file, which exists while a trace runs. It has a
	// line of JSON for its header, and one for each entry.
	FileName = "trace.jsonl"
	format   = 1

	// MaxEntries keeps a trace's script, with its waits, within the limit of `do`.
	MaxEntries = 4000
	// Past MaxPictureBytes entries have no picture, and past MaxBytes there are none.
	MaxPictureBytes = 128 << 20
	MaxBytes        = MaxPictureBytes + 16<<20
)

type header struct {
	Format int `json:"format"`
}

// journal is a trace on disk.
type journal struct {
	path   string
	active atomic.Bool

	mu sync.Mutex
	// counted says that entries, bytes and full describe the file.
	counted        bool
	entries, bytes int
	full           bool
}

func openJournal(dir string) *journal {
	j := &journal{path: filepath.Join(dir, FileName)}
	_, err := os.Stat(j.path)
	j.active.Store(err == nil)
	return j
}

func (j *journal) running() bool { return j.active.Load() }

func (j *journal) start() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.running() {
		return api.Errorf(api.Failed, "a trace of this VM is already running").WithFix("run `tart-remote trace stop DIR` first")
	}
	line, _ := json.Marshal(header{format}) // a number cannot fail
	if err := renameio.WriteFile(j.path, line, 0o600); err != nil {
		return api.Errorf(api.Failed, "cannot start a trace: %w", err)
	}
	j.counted = false
	j.active.Store(true)
	return nil
}

// fullNotice is part of the format: count looks for it.
const fullNotice = "everything from here on, because the trace is full"

func (j *journal) append(entry api.TraceEntry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.running() {
		return nil
	}
	if err := j.count(); err != nil {
		return err
	}
	if j.bytes > MaxPictureBytes {
		entry.Outcome.Picture = nil
	}
	if j.entries < MaxEntries && j.bytes < MaxBytes {
		return j.write(entry)
	}
	var err error
	if !j.full {
		j.full, err = true, j.write(api.TraceEntry{Time: time.Now(), Omitted: fullNotice})
	}
	return errors.Join(fmt.Errorf("it is full at %d entries or %d MiB; run `tart-remote trace stop DIR`", MaxEntries, MaxBytes>>20), err)
}

// count measures a file that an earlier supervisor may have written.
func (j *journal) count() error {
	if j.counted {
		return nil
	}
	j.entries, j.bytes, j.full = 0, 0, false
	err := j.read(func(line []byte) error {
		j.entries, j.bytes = j.entries+1, j.bytes+len(line)
		j.full = bytes.Contains(line, []byte(`"Omitted":"`+fullNotice))
		return nil
	})
	j.counted = err == nil
	return err
}

// write puts the newline first, so that a truncated entry does not corrupt the next.
func (j *journal) write(entry api.TraceEntry) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	n, err := file.Write(append([]byte("\n"), line...))
	j.entries, j.bytes = j.entries+1, j.bytes+n
	return errors.Join(err, file.Close())
}

func (j *journal) read(each func(line []byte) error) error {
	file, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		j.active.Store(false)
		return api.Errorf(api.Failed, "no trace of this VM is running").WithFix("run `tart-remote trace start` first")
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReader(file)
	line, err := lines.ReadBytes('\n')
	var found header
	if json.Unmarshal(line, &found) != nil || found.Format != format {
		return api.Errorf(api.Failed, "%s is not a trace of format %d", j.path, format).
			WithFix("stop it with the tart-remote that started it, or delete the file")
	}
	for err == nil {
		if line, err = lines.ReadBytes('\n'); len(line) > 0 {
			if err := each(line); err != nil {
				return err
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (j *journal) readEntries(ctx context.Context, each func(api.TraceEntry) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	var last time.Time
	return j.read(func(line []byte) error {
		var entry api.TraceEntry
		if json.Unmarshal(line, &entry) != nil {
			entry = api.TraceEntry{Time: last, Omitted: "an entry that was cut short by a full disk or a crash"}
		}
		last = entry.Time
		return errors.Join(each(entry), context.Cause(ctx))
	})
}

func (j *journal) end() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.active.Store(false)
	return os.RemoveAll(j.path)
}

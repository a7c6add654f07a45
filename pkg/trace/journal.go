package trace

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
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
	// FileName is the trace's file, which exists until the trace has been saved. It
	// has a line of JSON for its header, and one for each entry.
	FileName = "trace.jsonl"
	format   = 1

	// MaxEntries keeps a trace's script, with its waits, within the limit of `do`.
	MaxEntries = 4000
	// Past MaxPictureBytes entries have no picture, and past MaxBytes there are none.
	MaxPictureBytes = 128 << 20
	MaxBytes        = MaxPictureBytes + 16<<20
)

type header struct {
	Format int    `json:"format"`
	ID     string `json:"id,omitempty"`
	// Stopped marks the entries that came too late for the stop of their trace.
	Stopped bool `json:"stopped,omitempty"`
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
	stored, err := j.open()
	if err == nil {
		defer stored.file.Close()
		j.active.Store(!stored.Stopped)
	} else {
		j.active.Store(j.exists())
	}
	return j
}

func (j *journal) running() bool { return j.active.Load() }

func (j *journal) exists() bool {
	_, err := os.Stat(j.path)
	return err == nil
}

func (j *journal) start() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	const fix = "run `tart-remote trace stop DIR` first"
	if j.running() {
		return api.Errorf(api.Failed, "a trace of this VM is already running").WithFix(fix)
	} else if j.exists() {
		return api.Errorf(api.Failed, "the last steps of an earlier trace have not been saved").WithFix(fix)
	}
	if err := j.replace(header{}, nil); err != nil {
		return api.Errorf(api.Failed, "cannot start a trace: %w", err)
	}
	return nil
}

// replace writes a new trace, which begins with entries.
func (j *journal) replace(head header, entries []byte) error {
	head.Format, head.ID = format, rand.Text()
	line, _ := json.Marshal(head) // plain values cannot fail
	if err := renameio.WriteFile(j.path, append(line, entries...), 0o600); err != nil {
		return err
	}
	j.counted = false
	j.active.Store(!head.Stopped)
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
	stored, err := j.open()
	if err != nil {
		return err
	}
	defer stored.file.Close()
	j.entries, j.bytes, j.full = 0, 0, false
	err = eachLine(stored.after(api.TracePosition{}), func(line []byte) error {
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

// contents is the trace as it was when it was opened. Entries are only ever
// appended, so it can be read without the journal's lock.
type contents struct {
	header
	file *os.File
	// The entries lie between these offsets.
	first, size int64
}

// open needs the journal's lock, so that no entry is half written.
func (j *journal) open() (contents, error) {
	file, err := os.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		j.active.Store(false)
		return contents{}, api.Errorf(api.Failed, "no trace of this VM is running").WithFix("run `tart-remote trace start` first")
	} else if err != nil {
		return contents{}, err
	}
	c, decoder := contents{file: file}, json.NewDecoder(file)
	if decoder.Decode(&c.header) != nil || c.Format != format {
		file.Close()
		return contents{}, api.Errorf(api.Failed, "%s is not a trace of format %d", j.path, format).
			WithFix("stop it with the tart-remote that started it, or delete the file")
	}
	c.first = decoder.InputOffset()
	if c.size, err = file.Seek(0, io.SeekEnd); err != nil {
		return contents{}, errors.Join(err, file.Close())
	}
	return c, nil
}

func (c contents) end() api.TracePosition { return api.TracePosition{TraceID: c.ID, Offset: c.size} }

func (c contents) has(position api.TracePosition) bool {
	return position == api.TracePosition{} || position.TraceID == c.ID
}

func (c contents) after(position api.TracePosition) *io.SectionReader {
	from := max(position.Offset, c.first)
	return io.NewSectionReader(c.file, from, max(c.size-from, 0))
}

func eachLine(entries io.Reader, each func(line []byte) error) error {
	lines := bufio.NewReader(entries)
	for {
		line, err := lines.ReadBytes('\n')
		if len(bytes.TrimSpace(line)) > 0 {
			if err := each(line); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// endsAt reports whether nothing has been added after a position.
func (j *journal) endsAt(position api.TracePosition) bool {
	info, err := os.Stat(j.path)
	return err == nil && info.Size() == position.Offset
}

func (j *journal) readEntries(ctx context.Context, after api.TracePosition, each func(api.TraceEntry) error) (api.TracePosition, error) {
	j.mu.Lock()
	stored, err := j.open()
	j.mu.Unlock() // a slow reader must not hold up input
	if err != nil {
		return after, err
	}
	defer stored.file.Close()
	if !stored.has(after) {
		return after, api.Errorf(api.Failed, "another command has stopped the trace meanwhile")
	}
	var last time.Time
	return stored.end(), eachLine(stored.after(after), func(line []byte) error {
		var entry api.TraceEntry
		if json.Unmarshal(line, &entry) != nil {
			entry = api.TraceEntry{Time: last, Omitted: "an entry that was cut short by a full disk or a crash"}
		}
		last = entry.Time
		return errors.Join(each(entry), context.Cause(ctx))
	})
}

// end reports whether entries came after saved. Those are kept.
func (j *journal) end(saved api.TracePosition) (kept bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.exists() {
		return false, nil
	}
	stored, err := j.open()
	if err != nil {
		return false, err
	}
	defer stored.file.Close()
	if !stored.has(saved) { // another caller has ended that trace
		return false, nil
	}
	late, err := io.ReadAll(stored.after(saved))
	if err != nil {
		return false, err
	}
	if len(late) > 0 {
		return true, j.replace(header{Stopped: true}, late)
	}
	j.active.Store(false)
	return false, os.Remove(j.path)
}

package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"tart-remote/internal/model"
	"tart-remote/pkg/api"
	"tart-remote/pkg/lock"
)

// The files in a run's folder, beside its screenshots.
const (
	journalFile = "journal.jsonl"
	lockFile    = "lock"
)

// screenshotType is that of all the tools' pictures.
const screenshotType = "image/jpeg"

// journal is a run's records on disk, which only this process may add to.
type journal struct {
	dir  string
	held *lock.Lock
	file *os.File
	// count is how many records it has.
	count int
	// failure is kept because a record must not follow one that is torn.
	failure error
}

// openJournal takes the run's lock, and drops a last record that a kill has torn.
func openJournal(dir string) (_ *journal, records []record, err error) {
	j := &journal{dir: dir}
	if j.held, err = lock.Try(filepath.Join(dir, lockFile)); errors.Is(err, lock.ErrHeld) {
		return nil, nil, api.Errorf(api.Refused, "the run %s is working in another process", filepath.Base(dir))
	} else if err != nil {
		return nil, nil, err
	}
	records, length, err := readRecords(dir, 0)
	if err == nil {
		j.file, err = os.OpenFile(filepath.Join(dir, journalFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	if err == nil {
		err = j.file.Truncate(length)
	}
	if err != nil {
		j.close()
		return nil, nil, err
	}
	j.count = len(records)
	return j, records, nil
}

// readRecords reads from an offset, and also gives that of the end of the whole records. A run that has no journal has none.
func readRecords(dir string, from int64) (records []record, length int64, err error) {
	path := filepath.Join(dir, journalFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, from, math.MaxInt64-from))
	if err != nil {
		return nil, 0, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var r record
		switch err := decoder.Decode(&r); {
		case errors.Is(err, io.EOF):
			return records, from + int64(len(data)), nil
		case r.Format > format:
			return nil, 0, api.Errorf(api.Failed, "%s has format %d, and this tart-remote reads only up to %d", path, r.Format, format).
				WithFix("upgrade tart-remote")
		case err != nil:
			return nil, 0, fmt.Errorf("record %d of %s is damaged: %w", len(records)+1, path, err)
		case from == 0 && len(records) == 0 && (r.Task == nil || r.Model == nil || r.Limits == nil):
			return nil, 0, fmt.Errorf("%s is damaged: it does not begin with a task", path)
		}
		records = append(records, r)
	}
}

// append returns once the record, and its picture if it has one, would outlast a power cut.
func (j *journal) append(r record, picture *model.Image) error {
	if j.failure != nil {
		return j.failure
	}
	if err := j.write(r, picture); err != nil {
		j.failure = fmt.Errorf("cannot write the run's journal: %w", err)
	}
	j.count++
	return j.failure
}

func (j *journal) write(r record, picture *model.Image) error {
	if picture != nil {
		r.Screenshot = fmt.Sprintf("%04d.jpg", j.count+1)
		if err := renameio.WriteFile(filepath.Join(j.dir, r.Screenshot), picture.Data, 0o600, renameio.WithTempDir(j.dir)); err != nil {
			return err
		}
	}
	encoder := json.NewEncoder(j.file)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(r); err != nil {
		return err
	}
	return j.file.Sync()
}

// picture is nil for a record that has none.
func (j *journal) picture(r record) (*model.Image, error) {
	if r.Screenshot == "" {
		return nil, nil
	}
	data, err := os.ReadFile(filepath.Join(j.dir, r.Screenshot))
	return &model.Image{MediaType: screenshotType, Data: data}, err
}

func (j *journal) close() {
	j.file.Close()
	j.held.Release()
}

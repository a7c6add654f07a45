package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tart-remote/internal/model"
	"tart-remote/pkg/api"
	"tart-remote/pkg/daemon"
	"tart-remote/pkg/lock"
)

// retention is how long a journal is kept after its last record.
const retention = 30 * 24 * time.Hour

const idLength = 8

// ID names a run.
type ID string

// NewID makes one up.
func NewID() ID { return ID(strings.ToLower(rand.Text()[:idLength])) }

// ParseID takes any letter case, and the name of the run's VM.
func ParseID(text string) (ID, error) {
	id := strings.TrimPrefix(strings.ToLower(text), "run-")
	if len(id) != idLength || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return "", api.Errorf(api.Usage, "%.40q is not a run's id, which has %d letters and digits", text, idLength).WithFix("see `tart-remote run --list`")
	}
	return ID(id), nil
}

// State is how far a run has come.
type State string

// The states.
const (
	Running State = "running"
	Paused  State = "paused"
	// Interrupted is a run whose process has ended with no pause.
	Interrupted State = "interrupted"
	Done        State = "done"
	GaveUp      State = "gave-up"
	Failed      State = "failed"
	Cancelled   State = "cancelled"
)

// HasEnded is false of a run that can go on.
func (s State) HasEnded() bool { return s == Done || s == GaveUp || s == Failed || s == Cancelled }

// Status reports on a run.
type Status struct {
	ID    ID    `json:"id"`
	State State `json:"state"`
	// Answer is empty unless the run is Done. Error is for one that has ended otherwise.
	Answer  string      `json:"answer"`
	Error   string      `json:"error,omitzero"`
	Pause   *Pause      `json:"pause,omitzero"`
	Files   []string    `json:"files"`
	Turns   int         `json:"turns"`
	Tokens  model.Usage `json:"tokens"`
	Seconds api.Seconds `json:"seconds"`
	Task    string      `json:"task"`
	Model   string      `json:"model"`
	VM      api.Name    `json:"vm"`
	Updated time.Time   `json:"updated"`
}

// Status reports on the run as it stands once this process has left it.
func (r *Run) Status() Status { return r.status(r.id) }

func (p *progress) status(id ID) Status {
	s := Status{
		ID: id, State: Interrupted, Pause: p.pause, Files: []string{}, Turns: p.turns, Tokens: p.tokens,
		Seconds: api.SecondsOf(p.last.Worked), Task: p.task.Goal, Model: p.model.String(), VM: p.task.VM, Updated: p.last.Time,
	}
	for _, delivered := range p.deliveries {
		if !slices.Contains(s.Files, delivered.Local) {
			s.Files = append(s.Files, delivered.Local)
		}
	}
	switch {
	case p.end != nil && p.end.State == Done:
		s.State, s.Answer = Done, p.end.Text
	case p.end != nil:
		s.State, s.Error = p.end.State, p.end.Text
	case p.pause != nil:
		s.State = Paused
	}
	return s
}

// Store is the folder that has a folder for each run.
type Store string

// StoreIn is that of a state folder.
func StoreIn(stateDir string) Store { return Store(filepath.Join(stateDir, "runs")) }

func (s Store) dir(id ID) string { return filepath.Join(string(s), string(id)) }

// Create begins a run, which the caller closes.
func (s Store) Create(id ID, task Task, choice ModelChoice, budget Budget) (*Run, error) {
	s.prune()
	if err := os.MkdirAll(s.dir(id), 0o700); err != nil {
		return nil, err
	}
	journal, _, err := openJournal(s.dir(id))
	if err != nil {
		return nil, err
	}
	r := &Run{id: id, store: s, journal: journal}
	if err := r.record(record{Format: format, Task: &task, Model: &choice, Limits: new(newLimits(budget))}); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Open takes up a run, which the caller closes.
func (s Store) Open(id ID) (*Run, error) {
	missing := api.Errorf(api.Usage, "there is no run %s in %s", id, s).WithFix("see `tart-remote run --list`")
	if _, err := os.Stat(s.dir(id)); errors.Is(err, fs.ErrNotExist) {
		return nil, missing
	}
	journal, records, err := openJournal(s.dir(id))
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		journal.close()
		return nil, missing
	}
	r := &Run{id: id, store: s, journal: journal, isResumed: true}
	for _, event := range records {
		picture, err := journal.picture(event)
		if err != nil {
			r.Close()
			return nil, err
		}
		r.apply(event, picture)
	}
	r.clock.before = r.last.Worked
	return r, nil
}

// List reports on every run, the oldest first, and warns of those that it cannot read.
func (s Store) List(ctx context.Context) (runs []Status, err error) {
	entries, err := os.ReadDir(string(s))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if status, err := s.read(ID(entry.Name())); err != nil && entry.IsDir() {
			api.Warn(ctx, api.AsError(err))
		} else if status.ID != "" {
			runs = append(runs, status)
		}
	}
	slices.SortFunc(runs, func(a, b Status) int { return cmp.Or(a.Updated.Compare(b.Updated), cmp.Compare(a.ID, b.ID)) })
	return runs, nil
}

// read gives the zero Status for a run that was killed before its first record.
func (s Store) read(id ID) (Status, error) {
	records, _, err := readRecords(s.dir(id), 0)
	if len(records) == 0 {
		return Status{}, err
	}
	var p progress
	for _, event := range records {
		p.apply(event, nil)
	}
	status := p.status(id)
	if status.State == Interrupted && lock.Held(filepath.Join(s.dir(id), lockFile)) {
		status.State = Running
	}
	return status, nil
}

// prune removes the old runs that it can read, since they may hold passwords. What it cannot remove waits for the next run.
func (s Store) prune() {
	entries, _ := os.ReadDir(string(s))
	for _, entry := range entries {
		id := ID(entry.Name())
		if info, err := os.Stat(filepath.Join(s.dir(id), journalFile)); err != nil || time.Since(info.ModTime()) < retention {
			continue
		}
		if status, _ := s.read(id); status.ID != "" && status.State != Running {
			_ = os.RemoveAll(s.dir(id))
			daemon.Clear(s.socket(id).Socket) // which a kill may have left
		}
	}
}

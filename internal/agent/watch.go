package agent

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

const (
	// shownFor is how long a run that has ended is still its VM's.
	shownFor = 10 * time.Minute
	// A Report has the last maxMessages, each of at most maxMessageLength characters.
	maxMessages, maxMessageLength = 100, 2000
)

// Report is what a viewer shows of a run.
type Report struct {
	Status
	// Attended says that a process is working on it, so it can be steered.
	Attended bool `json:"attended"`
	// Booting says that it is still making a VM of its own.
	Booting  bool      `json:"booting"`
	Used     Budget    `json:"used"`
	Budget   Budget    `json:"budget"`
	Messages []Message `json:"messages"`
}

// Message is something that the model or the user has said.
type Message struct {
	FromUser bool   `json:"fromUser"`
	Text     string `json:"text"`
}

// Watcher follows the journals of one VM's runs, whichever process writes them. It takes no lock.
type Watcher struct {
	store  Store
	host   string
	target api.Target
	runs   map[ID]*watchedRun
}

type watchedRun struct {
	progress
	messages []Message
	// length is that of the records so far, in bytes.
	length int64
	// isOther marks a run of another VM, or one that cannot be read.
	isOther bool
}

// Watch follows the runs on a VM of a host, which is empty for this machine. It leaves out other owners'.
func (s Store) Watch(host string, target api.Target) *Watcher {
	return &Watcher{store: s, host: host, target: target, runs: map[ID]*watchedRun{}}
}

// Latest is the run that has a process, or else the one that was last active. It is nil if there is none.
func (w *Watcher) Latest(ctx context.Context) (latest *Report) {
	entries, _ := os.ReadDir(string(w.store)) // there is no folder before the first run
	for _, entry := range entries {
		id := ID(entry.Name())
		if w.runs[id] == nil {
			w.runs[id] = &watchedRun{isOther: !entry.IsDir()}
		}
		report := w.report(ctx, id, w.runs[id])
		if report != nil && (latest == nil || report.Attended && !latest.Attended || report.Attended == latest.Attended && report.Updated.After(latest.Updated)) {
			latest = report
		}
	}
	return latest
}

func (w *Watcher) report(ctx context.Context, id ID, run *watchedRun) *Report {
	if !run.isOther && run.end == nil {
		w.catchUp(id, run)
	}
	if run.isOther || run.length == 0 || run.end != nil && time.Since(run.last.Time) > shownFor {
		return nil
	}
	report := &Report{
		Status: run.status(id), Budget: run.limits.Total, Messages: run.messages[max(len(run.messages)-maxMessages, 0):],
		Used: run.usedAt(run.last),
	}
	if run.end == nil {
		if conn, err := w.store.socket(id).Dial(ctx); err == nil {
			conn.Close()
			report.Attended = true
		}
	}
	if report.Attended && report.State == Interrupted {
		report.State, report.Booting = Running, run.guest == nil && run.task.Disposable != nil
	}
	return report
}

func (w *Watcher) catchUp(id ID, run *watchedRun) {
	dir := w.store.dir(id)
	if info, err := os.Stat(filepath.Join(dir, journalFile)); err != nil || info.Size() == run.length {
		return
	}
	records, length, err := readRecords(dir, run.length)
	for _, event := range records {
		run.noteWords(event)
		run.apply(event, nil)
	}
	if run.length = length; err != nil || length > 0 && !w.follows(run.task) {
		*run = watchedRun{isOther: true}
	}
}

func (w *Watcher) follows(task Task) bool {
	return task.Host == w.host && task.VM.Key() == w.target.VM.Key() && w.target.MayUse(task.VM, task.Owner) == nil
}

// noteWords comes before the record is applied. It leaves out the answer, which a Status has.
func (run *watchedRun) noteWords(event record) {
	say := func(fromUser bool, text string) {
		if text = strings.TrimSpace(text); text != "" {
			run.messages = append(run.messages, Message{fromUser, api.Shorten(text, maxMessageLength)})
		}
	}
	switch pause := run.pause; {
	case event.Reply != nil && len(event.Reply.Calls) > 0:
		say(false, event.Reply.Text)
	case event.Answer == nil:
	case pause != nil && pause.Reason == Question:
		say(false, pause.Message)
		say(true, event.Answer.words())
	case pause != nil && pause.Risk != nil && event.Answer.Verdict == Approve:
		say(true, "Approved: "+pause.Risk.Action)
	case pause != nil && pause.Risk != nil:
		say(true, "Denied: "+pause.Risk.Action)
		fallthrough
	default:
		say(true, event.Answer.Text)
	}
}

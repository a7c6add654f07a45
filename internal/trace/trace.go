// Package trace turns the entries of a trace into a script that `do` replays,
// and into one self-contained web page.
package trace

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// thinkingTime is a gap between two actions in which the guest may have caught
// up. A replay, which has no such gaps, waits for the screen to rest there.
const thinkingTime = 200 * time.Millisecond

// Writer writes the script and the page as the entries come.
type Writer struct {
	script io.Writer
	page   page

	secrets int
	// acted is when the last action ended, unless a wait has followed it.
	acted time.Time
	// launched says that the last action may have started an app.
	launched bool
	// Omitted counts what the script lacks.
	Omitted int
}

// NewWriter starts a script and a page for a trace of a VM.
func NewWriter(vm api.Name, scriptFile, pageFile io.Writer) (*Writer, error) {
	w := &Writer{script: scriptFile, page: newPage(pageFile)}
	_, err := fmt.Fprintln(scriptFile, "# Replay with: tart-remote do FILE")
	return w, errors.Join(err, w.page.begin(vm))
}

// Add writes an entry.
func (w *Writer) Add(entry api.TraceEntry) error {
	w.nameSecret(&entry)
	command := script.Join(commandOf(entry)...)
	var lines []string
	switch {
	case entry.Omitted != "":
		w.Omitted++
		lines = append(lines, comment("left out: "+entry.Omitted))
	case entry.Failure != "":
		lines = append(lines, comment("failed: "+command+"\n"+entry.Failure))
	case entry.Step == nil || entry.Step.Screenshot == nil:
		if w.needsRest(entry) {
			lines = append(lines, "wait --stable")
		}
		lines = append(lines, command)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(w.script, line); err != nil {
			return err
		}
	}
	return w.page.add(entry, command)
}

// Close ends the page.
func (w *Writer) Close() error { return w.page.end() }

// nameSecret gives a secret that came from stdin a variable to come from.
func (w *Writer) nameSecret(entry *api.TraceEntry) {
	if entry.Step == nil || entry.Step.Type == nil || !entry.Step.Type.Secret || entry.Step.Type.Variable != "" {
		return
	}
	w.secrets++
	typing := *entry.Step.Type
	typing.Variable = fmt.Sprintf("TART_SECRET_%d", w.secrets)
	entry.Step = &api.Step{Type: &typing}
}

// needsRest reports whether an entry has no wait of its own, and had time before it.
func (w *Writer) needsRest(entry api.TraceEntry) bool {
	step := entry.Step
	if step != nil && step.Wait != nil {
		w.acted = time.Time{}
		return false
	}
	byName := step != nil && step.Click != nil && step.Click.Label+step.Click.Role+entry.Outcome.Label+entry.Outcome.Role != ""
	hadTime := entry.Time.Sub(w.acted) > thinkingTime || w.launched
	// Two commands need no screen, and the guest may have none.
	rest := !w.acted.IsZero() && hadTime && !byName && (step != nil || !w.launched)
	w.acted, w.launched = entry.Time.Add(entry.Took), step == nil
	return rest
}

func comment(text string) string {
	return "# " + strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }), "\n#   ")
}

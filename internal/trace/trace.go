// Package trace turns the entries of a trace into a script that `do` replays,
// and into one self-contained web page.
package trace

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"tart-remote/internal/pages"
	"tart-remote/internal/script"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// thinkingTime is a gap between two actions in which the guest may have caught
// up. A replay, which has no such gaps, waits there for the screen to stop changing.
const thinkingTime = 200 * time.Millisecond

// Writer writes the script and the page as the entries come.
type Writer struct {
	script io.Writer
	page   *pages.Trace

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
	page, pageErr := pages.NewTrace(pageFile, vm)
	_, err := fmt.Fprintln(scriptFile, "# Replay with: tart-remote do FILE")
	return &Writer{script: scriptFile, page: page}, errors.Join(err, pageErr)
}

// Add writes an entry.
func (w *Writer) Add(entry api.TraceEntry) error {
	var effect steps.Effect
	if entry.Step != nil {
		entry.Step = new(w.withSecretVariable(steps.WithoutRef(*entry.Step, entry.Outcome)))
		if kind := steps.KindOf(*entry.Step); kind != nil {
			effect = kind.Effect
		} else {
			entry.Omitted = "a step that this version of tart-remote does not know"
		}
	}
	command := script.Join(commandOf(entry)...)
	var lines []string
	switch {
	case entry.Omitted != "":
		w.Omitted++
		lines = append(lines, comment("left out: "+entry.Omitted))
	case entry.Failure != "":
		lines = append(lines, comment("failed: "+command+"\n"+entry.Failure))
	case effect != steps.Reads:
		if w.needsWait(entry, effect) {
			lines = append(lines, "wait --stable")
		}
		lines = append(lines, command)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(w.script, line); err != nil {
			return err
		}
	}
	return w.page.Add(pages.TraceRow{
		Began: entry.Time, Took: entry.Took, Command: command, Omitted: entry.Omitted, Failure: entry.Failure,
		Picture: entry.Outcome.Picture, Marks: marksOf(entry),
	})
}

func marksOf(entry api.TraceEntry) []api.Point {
	if entry.Step == nil {
		return nil
	}
	return steps.Marks(*entry.Step, entry.Outcome.At)
}

// Close ends the page.
func (w *Writer) Close() error { return w.page.Close() }

// withSecretVariable makes a secret that came from stdin come from a new variable.
func (w *Writer) withSecretVariable(step api.Step) api.Step {
	if variable, isSecret := steps.SecretOf(step); !isSecret || variable != "" {
		return step
	}
	w.secrets++
	return steps.WithSecretVariable(step, fmt.Sprintf("TART_SECRET_%d", w.secrets))
}

// needsWait reports whether the guest had time to catch up before an entry that
// does not wait by itself.
func (w *Writer) needsWait(entry api.TraceEntry, effect steps.Effect) bool {
	if effect == steps.Waits {
		w.acted = time.Time{}
		return false
	}
	step := entry.Step
	byName := step != nil && steps.LocatorOf(*step).HasName()
	hadTime := entry.Time.Sub(w.acted) > thinkingTime || w.launched
	// Two shell commands in a row need no screen, and the guest may have none.
	needed := !w.acted.IsZero() && hadTime && !byName && (step != nil || !w.launched)
	w.acted, w.launched = entry.Time.Add(entry.Took), step == nil
	return needed
}

func comment(text string) string {
	return "# " + strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }), "\n#   ")
}

package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"tart-remote/internal/pages"
	"tart-remote/internal/script"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
	"tart-remote/pkg/trace"
)

// TestHeading is the first line of a script that is meant for `test`.
const TestHeading = "# Replay with: tart-remote test FILE"

// Line is the line of a script that does what an entry did.
func Line(entry api.TraceEntry) string { return script.Join(trace.CommandLine(entry)...) }

// Script writes the lines that repeat entries, as they come.
type Script struct {
	Out io.Writer

	// Dir, unless empty, is the script's folder. Pictures are named from there, so that they can move with it.
	Dir string

	secrets int
	pacer   pacer
	// lines counts those of the script so far.
	lines int
	// Omitted counts what the script lacks.
	Omitted int
	// Fragile has the numbers of the lines that may act on something else in a later run, and
	// Unwritten those of the lines that `do` will refuse.
	Fragile, Unwritten []int
}

// unwrittenMark is no command, so a script that has it is refused before any line runs.
const unwrittenMark = "FIXME"

// Add writes an entry's lines.
func (w *Script) Add(entry api.TraceEntry) error {
	_, err := w.add(entry)
	return err
}

// add also describes the entry for a page.
func (w *Script) add(entry api.TraceEntry) (pages.TraceRow, error) {
	var effect steps.Effect
	var replay api.Replay
	if entry.Step != nil {
		replay = replayOf(entry)
		entry.Step = new(w.withRelativePicture(w.withSecretVariable(*cmp.Or(replay.Step, entry.Step))))
		if kind := steps.KindOf(*entry.Step); kind != nil {
			effect = kind.Effect
		} else {
			entry.Omitted = "a step that this version of tart-remote does not know"
		}
	}
	command := Line(entry)
	var note string
	var err error
	switch {
	case entry.Omitted != "":
		w.Omitted++
		err = w.write(comment("left out: " + entry.Omitted))
	case entry.Failure != "":
		err = w.write(comment("failed: " + command + "\n" + entry.Failure))
	case effect != steps.Reads:
		var lines []string
		for _, wait := range w.pacer.before(entry, replay, effect) {
			lines = append(lines, script.Join(steps.CommandLine(wait)...))
		}
		switch {
		case entry.Step != nil && replay.Step == nil:
			note = "needs a locator: " + replay.Fragile
			err = w.write(append(lines, comment(note), unwrittenMark+" "+command)...)
			w.Unwritten = append(w.Unwritten, w.lines)
		case replay.Fragile != "":
			note = "fragile: " + replay.Fragile
			err = w.write(append(lines, comment(note), command)...)
			w.Fragile = append(w.Fragile, w.lines)
		default:
			err = w.write(append(lines, command)...)
		}
	}
	return pages.TraceRow{
		Began: entry.Time, Took: entry.Took, Command: command, Omitted: entry.Omitted, Failure: entry.Failure, Note: note,
		Picture: entry.Outcome.Picture, Marks: marksOf(entry),
	}, err
}

func marksOf(entry api.TraceEntry) []api.Point {
	if entry.Step == nil {
		return nil
	}
	return steps.Marks(*entry.Step, entry.Outcome.At)
}

func (w *Script) write(lines ...string) error {
	text := strings.Join(lines, "\n") + "\n"
	w.lines += strings.Count(text, "\n")
	_, err := io.WriteString(w.Out, text)
	return err
}

// withSecretVariable makes a secret that came from stdin come from a new variable.
func (w *Script) withSecretVariable(step api.Step) api.Step {
	if variable, isSecret := steps.SecretOf(step); !isSecret || variable != "" {
		return step
	}
	w.secrets++
	return steps.WithSecretVariable(step, SecretVariable(w.secrets))
}

// SecretVariable names the variable of a script's Nth secret.
func SecretVariable(number int) string { return fmt.Sprintf("TART_SECRET_%d", number) }

// withRelativePicture names the picture of an `expect --image` from the script's folder.
func (w *Script) withRelativePicture(step api.Step) api.Step {
	if step.Expect == nil || step.Expect.Image.Path == "" {
		return step
	}
	// A script's paths count from where its folder really is.
	dir, dirErr := filepath.EvalSymlinks(w.Dir)
	folder, folderErr := filepath.EvalSymlinks(filepath.Dir(step.Expect.Image.Path))
	path, err := filepath.Rel(dir, filepath.Join(folder, filepath.Base(step.Expect.Image.Path)))
	if errors.Join(dirErr, folderErr, err) != nil { // as for a picture of another machine
		return step
	}
	if strings.HasPrefix(path, "~") {
		path = "./" + path
	}
	step.Expect = new(*step.Expect)
	step.Expect.Image.Path = path
	return step
}

func comment(text string) string {
	return "# " + strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }), "\n#   ")
}

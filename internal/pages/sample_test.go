package pages_test

import (
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/evidence"
	"tart-remote/internal/pages"
	"tart-remote/internal/results"
	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// report is a prepared folder.
type report struct {
	t          *testing.T
	dir, files string
}

func prepare(t *testing.T, dir string) report {
	t.Helper()
	files, err := pages.PrepareReport(dir)
	require.NoError(t, err)
	return report{t, dir, files}
}

// write returns the page's HTML.
func (r report) write(run results.Run) string {
	r.t.Helper()
	page, err := pages.WriteReport(r.dir, run)
	require.NoError(r.t, err)
	return read(r.t, page)
}

// picture saves a PNG of 80x50 pixels among the evidence.
func (r report) picture(name string) string {
	file, err := os.Create(filepath.Join(r.files, name))
	require.NoError(r.t, err)
	require.NoError(r.t, png.Encode(file, image.NewGray(image.Rect(0, 0, 80, 50))))
	require.NoError(r.t, file.Close())
	return file.Name()
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func step(line int, command string) results.Step {
	return results.Step{Place: script.Place{File: "a.steps", Line: line}, Command: command, Took: time.Second}
}

func passed(repetition, try int) results.Attempt {
	return results.Attempt{Repetition: repetition, Try: try, Took: time.Second, Steps: []results.Step{step(1, "key a"), step(2, "expect Saved")}}
}

func failed(repetition int) results.Attempt {
	attempt := passed(repetition, 1)
	attempt.Steps, attempt.Failure = attempt.Steps[:1], &results.Failure{Step: attempt.Steps[1], Err: api.Errorf(api.TimedOut, "nothing was saved")}
	return attempt
}

// fullRun has text, followed by the field's name in brackets, in each field that a user or an app fills.
func (r report) fullRun(text string) results.Run {
	in := func(field string) string { return text + "[" + field + "]" }
	const name = "a b#c%41?d:é\\\"<'"
	attempt := failed(1)
	attempt.Steps[0] = results.Step{Place: script.Place{File: in("step file"), Line: 1}, Command: in("step command"), Output: in("step output"), Picture: &results.Picture{
		File: r.picture(name + "-step-1.png"), Size: api.Size{Width: 80, Height: 50}, Screen: api.Size{Width: 160, Height: 100}, Marks: []api.Point{{X: 40, Y: 75}},
	}}
	attempt.Failure = &results.Failure{
		Step: results.Step{Place: script.Place{File: in("file"), Line: 2, IncludedAt: &script.Place{File: in("include"), Line: 3}}, Command: in("command"), Output: in("output")},
		Err: &api.Error{Kind: api.Failed, Message: in("message"), Fix: in("fix") + " `" + in("fix command") + "`", Candidates: []api.Candidate{
			{Element: api.Element{Ref: "@e1", Role: "button", Label: in("label")}, Locator: api.Locator{Label: in("locator")}},
		}},
		Evidence: evidence.Evidence{Elements: in("elements"), Logs: in("logs"), Missing: []string{in("missing")}, Files: evidence.Files{
			Screen: r.picture(name + ".png"), Video: filepath.Join(r.files, name+".mp4"),
			Expected: r.picture(name + "-expected.png"), Actual: r.picture(name + "-actual.png"), Difference: r.picture(name + "-difference.png"),
		}},
	}
	return results.Run{
		Tests: []results.Test{{Name: in("name"), Attempts: []results.Attempt{attempt}}},
		Notes: []string{in("note")}, Stopped: &api.Error{Message: in("stopped"), Fix: in("stopped fix")},
	}
}

// fields are the names that fullRun uses.
var fields = []string{
	"step file", "step command", "step output", "file", "include", "command", "output", "message", "fix", "fix command",
	"label", "locator", "elements", "logs", "missing", "name", "note", "stopped", "stopped fix",
}

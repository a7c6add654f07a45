package pages

import (
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"time"

	"tart-remote/pkg/api"
)

// Trace writes the page of a trace as its rows come. The page holds its own pictures.
type Trace struct {
	out     io.Writer
	summary traceSummary
}

type traceSummary struct {
	Steps, Failures int
	Began           time.Time
	Took            time.Duration
}

// TraceRow is one thing that was done.
type TraceRow struct {
	Began   time.Time
	Took    time.Duration
	Command string
	// Note is a warning about the command, such as that it is fragile.
	Note string
	// Omitted describes what was done, if a script cannot repeat it.
	Omitted string
	Failure string
	Picture *api.Picture
	// Marks are where the step clicked or dragged, in points.
	Marks []api.Point
}

// NewTrace starts the page.
func NewTrace(out io.Writer, vm api.Name) (*Trace, error) {
	return &Trace{out: out}, templates().ExecuteTemplate(out, "trace-begin", head{Title: "Trace of " + string(vm), Sources: "data:"})
}

// Add writes a row.
func (t *Trace) Add(row TraceRow) error {
	if t.summary.Steps++; t.summary.Steps == 1 {
		t.summary.Began = row.Began
	}
	if row.Failure != "" {
		t.summary.Failures++
	}
	number, offset := t.summary.Steps, max(0, row.Began.Sub(t.summary.Began))
	t.summary.Took = max(t.summary.Took, offset+row.Took)
	shown := stepRow{
		ID: fmt.Sprintf("step-%d", number), Number: number, Offset: offset, Took: row.Took,
		Command: row.Command, Note: row.Note, Omitted: row.Omitted, Failure: row.Failure,
	}
	if picture := row.Picture; picture != nil {
		shown.Figure = &figure{
			Source: dataURL(picture), Description: fmt.Sprintf("The screen at step %d", number),
			Size: picture.Size, Screen: picture.Screen, Marks: row.Marks,
		}
	}
	return templates().ExecuteTemplate(t.out, "step", shown)
}

// Close ends the page.
func (t *Trace) Close() error { return templates().ExecuteTemplate(t.out, "trace-end", t.summary) }

func dataURL(picture *api.Picture) template.URL {
	kind := "image/png"
	if picture.Format == api.JPEG {
		kind = "image/jpeg"
	}
	return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(picture.Data))
}

package trace

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

//go:embed page.html
var pageSource string

// page is the web page of a trace.
type page struct {
	out      io.Writer
	template *template.Template

	steps, failures int
	start, finish   time.Time
}

// row is an entry as the page shows it.
type row struct {
	Number                    int
	Offset, Took              string
	Command, Omitted, Failure string
	Picture                   template.URL
	Size                      api.Size
	// Marks are in points, as Screen is. A drag has two.
	Marks  []api.Point
	Screen api.Size
}

func newPage(out io.Writer) page {
	return page{out: out, template: template.Must(template.New("page").Parse(pageSource))}
}

func (p *page) begin(vm api.Name) error { return p.template.ExecuteTemplate(p.out, "begin", vm) }

func (p *page) add(entry api.TraceEntry, command string) error {
	if p.steps++; p.start.IsZero() {
		p.start = entry.Time
	}
	if entry.Failure != "" {
		p.failures++
	}
	p.finish = entry.Time.Add(entry.Took)
	shown := row{
		Number: p.steps, Offset: seconds(max(0, entry.Time.Sub(p.start))), Took: seconds(entry.Took),
		Command: command, Omitted: entry.Omitted, Failure: entry.Failure,
	}
	if picture := entry.Outcome.Picture; picture != nil {
		kind := "image/png"
		if picture.Format == api.JPEG {
			kind = "image/jpeg"
		}
		shown.Picture = template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(picture.Data))
		shown.Size, shown.Screen, shown.Marks = picture.Size, picture.Screen, marksOf(entry)
	}
	return p.template.ExecuteTemplate(p.out, "row", shown)
}

func (p *page) end() error {
	summary := "Nothing was done."
	if p.steps > 0 {
		summary = fmt.Sprintf("Steps: %d. Failed: %d. Length: %s. Started: %s.",
			p.steps, p.failures, seconds(p.finish.Sub(p.start)), p.start.UTC().Format("2006-01-02 15:04:05 MST"))
	}
	return p.template.ExecuteTemplate(p.out, "end", summary)
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func marksOf(entry api.TraceEntry) (marks []api.Point) {
	if entry.Outcome.At != nil {
		return []api.Point{*entry.Outcome.At}
	}
	if entry.Step != nil {
		for _, point := range steps.Points(*entry.Step) {
			marks = append(marks, *point)
		}
	}
	return marks
}

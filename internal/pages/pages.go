// Package pages writes the web pages: the report of a run of tests, and a trace.
// They share one stylesheet, have no scripts, and load nothing from a network.
package pages

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"sync"
	"time"

	"tart-remote/pkg/api"
)

var (
	//go:embed *.html
	templateFiles embed.FS
	//go:embed style.css
	stylesheet string

	// Palette is the colours of every page, as variables of CSS.
	//
	//go:embed palette.css
	Palette string
)

// templates are parsed on first use, since most commands write no page.
var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"text": escapeText, "duration": duration, "timestamp": timestamp, "plural": plural, "codeSpans": codeSpans}
	return template.Must(template.New("").Funcs(functions).ParseFS(templateFiles, "*.html"))
})

// head is the start of a page.
type head struct {
	Title string
	// Sources say where pictures and videos may come from, in the terms of a content security policy.
	Sources string
}

func (head) Style() template.CSS { return template.CSS(Palette + stylesheet) }

func (h head) Policy() string {
	hash := sha256.Sum256([]byte(Palette + stylesheet))
	return fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-%s'; img-src %s; media-src %[2]s",
		base64.StdEncoding.EncodeToString(hash[:]), h.Sources)
}

// stepRow is a step as both pages show it.
type stepRow struct {
	// ID is the row's anchor, if it has one.
	ID           string
	Number       int
	Offset, Took time.Duration

	Place, Command, Output string
	Note, Omitted, Failure string
	Figure                 *figure
}

// figure is a picture, with marks where a step clicked or dragged.
type figure struct {
	// Link is empty for a picture that is embedded in the page.
	Source, Link template.URL
	Description  string
	// Size is in pixels, and may be zero. Screen and Marks are in points.
	Size, Screen api.Size
	Marks        []api.Point
}

// rightToLeft matches a run of Hebrew or Arabic words.
var rightToLeft = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\p{Hebrew}\p{Arabic}](?:[\p{Hebrew}\p{Arabic}\pM\d ,.!?:-]*[\p{Hebrew}\p{Arabic}\pM])?`)
})

// escapeText is the HTML that shows a text as it is. Control characters become their symbols, such as
// ␛. Right-to-left words are isolated, or a browser would move the quotes and numbers that follow them.
func escapeText(text string) template.HTML {
	visible := strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' {
			return '␀' + r
		}
		return r
	}, text)
	return template.HTML(rightToLeft().ReplaceAllString(template.HTMLEscapeString(visible), "<bdi>$0</bdi>"))
}

func duration(d time.Duration) string {
	if d = d.Round(10 * time.Millisecond); d < time.Minute {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	seconds := int(d.Round(time.Second).Seconds())
	return fmt.Sprintf("%d min %d s", seconds/60, seconds%60)
}

func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 MST") }

func plural(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", count, many)
}

type span struct {
	Text string
	Code bool
}

// codeSpans splits a fix at the backquotes around its commands.
func codeSpans(fix string) (spans []span) {
	if strings.Count(fix, "`")%2 != 0 {
		return []span{{Text: fix}}
	}
	for i, text := range strings.Split(fix, "`") {
		spans = append(spans, span{Text: text, Code: i%2 == 1})
	}
	return spans
}

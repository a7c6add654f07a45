package apps

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit/native"
)

// Tab is a browser's tab, and the server of its pages. Each page gets testdata/page.js, through which
// it reports events and takes the test's commands, so the test needs no input to prepare a case.
type Tab struct {
	// Events has the text of each call of ev(text) in a page. A form that is posted to /submit adds
	// "submit", and then NAME=VALUE for each field, or NAME=FILE:CONTENT.
	Events *Log

	url     string
	answers chan answer
	resume  chan struct{}

	mu     sync.Mutex
	pages  []string
	events []string
	// loads has a channel of commands for each page that has loaded. The last one is showing.
	loads []chan string
}

type answer struct {
	Value json.RawMessage
	Error string
}

func newTab(machine *native.Machine) *Tab {
	tab := &Tab{answers: make(chan answer, 1), resume: make(chan struct{}, 1)}
	tab.Events = &Log{read: func() []string {
		tab.mu.Lock()
		defer tab.mu.Unlock()
		return slices.Clone(tab.events)
	}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /page.js", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, testdata, "testdata/page.js") })
	mux.HandleFunc("GET /pages/{number}", tab.servePage)
	mux.HandleFunc("GET /held.js", tab.serveHeldScript)
	mux.HandleFunc("GET /commands", tab.serveCommands)
	mux.HandleFunc("POST /answer", tab.receiveAnswer)
	mux.HandleFunc("POST /event", tab.receiveEvent)
	mux.HandleFunc("POST /submit", tab.receiveForm)
	tab.url = machine.Serve(mux)
	return tab
}

// Publish serves a page, which needs no doctype, and returns its URL.
func (tab *Tab) Publish(page string) string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	tab.pages = append(tab.pages, page)
	return fmt.Sprintf("%s/pages/%d", tab.url, len(tab.pages)-1)
}

// Show loads a page, waits until it is drawn, and drops the events of earlier pages.
func (tab *Tab) Show(t testing.TB, page string) {
	t.Helper()
	url := tab.Publish(page)
	tab.Navigates(t, func() { tab.Eval(t, fmt.Sprintf("setTimeout(() => location.replace(%q))", url), nil) })
	tab.Events.Take(0)
}

// ShowSlowly loads a page whose second part comes only after meanwhile has run.
func (tab *Tab) ShowSlowly(t testing.TB, first, second string, meanwhile func()) {
	t.Helper()
	url := tab.Publish(first + "<script src=/held.js></script>" + second)
	tab.Navigates(t, func() {
		defer func() { tab.resume <- struct{}{} }()
		tab.Eval(t, fmt.Sprintf("setTimeout(() => location.replace(%q))", url), nil)
		meanwhile()
	})
}

func (tab *Tab) serveHeldScript(_ http.ResponseWriter, r *http.Request) {
	select {
	case <-tab.resume:
	case <-r.Context().Done():
	}
}

// Navigates requires that an action loads a page, and waits until that is drawn.
func (tab *Tab) Navigates(t testing.TB, action func()) {
	t.Helper()
	before := len(tab.loaded())
	action()
	tab.awaitLoad(t, before)
}

// Eval runs JavaScript in the page, awaits its value, and decodes that into result unless it is nil.
// The page's earlier events are then in Events.
func (tab *Tab) Eval(t testing.TB, script string, result any) {
	t.Helper()
	loads := tab.loaded()
	loads[len(loads)-1] <- script
	select {
	case got := <-tab.answers:
		require.Empty(t, got.Error, script)
		if result != nil {
			require.NoError(t, json.Unmarshal(got.Value, result), script)
		}
	case <-time.After(patience):
		require.Fail(t, "the page does not answer: is a dialog open, or has the tab left it?", script)
	}
}

// Text returns the value of a JavaScript expression, as a string.
func (tab *Tab) Text(t testing.TB, expression string) (text string) {
	t.Helper()
	tab.Eval(t, "String("+expression+")", &text)
	return text
}

func (tab *Tab) loaded() []chan string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.loads)
}

func (tab *Tab) awaitLoad(t testing.TB, before int) {
	t.Helper()
	require.True(t, poll(func() bool { return len(tab.loaded()) > before }), "no page of the test's server has loaded")
}

func writePage(w http.ResponseWriter, page string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprint(w, `<!doctype html><html lang=en><script src=/page.js></script>`, page)
}

func (tab *Tab) servePage(w http.ResponseWriter, r *http.Request) {
	tab.mu.Lock()
	pages := tab.pages
	tab.mu.Unlock()
	number, err := strconv.Atoi(r.PathValue("number"))
	if err != nil || number < 0 || number >= len(pages) {
		http.NotFound(w, r)
		return
	}
	writePage(w, pages[number])
}

// serveCommands streams scripts to a page as server-sent events.
func (tab *Tab) serveCommands(w http.ResponseWriter, r *http.Request) {
	commands := make(chan string, 16)
	tab.mu.Lock()
	tab.loads = append(tab.loads, commands)
	tab.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		w.(http.Flusher).Flush()
		select {
		case script := <-commands:
			fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(script, "\n", "\ndata: "))
		case <-r.Context().Done():
			return
		}
	}
}

func (tab *Tab) receiveAnswer(_ http.ResponseWriter, r *http.Request) {
	var got answer
	if err := json.NewDecoder(r.Body).Decode(&got); err != nil {
		got.Error = err.Error()
	}
	select {
	case tab.answers <- got:
	case <-r.Context().Done():
	}
}

func (tab *Tab) log(events ...string) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	tab.events = append(tab.events, events...)
}

func (tab *Tab) receiveEvent(_ http.ResponseWriter, r *http.Request) {
	text, _ := io.ReadAll(r.Body) // a text that is cut short fails its test
	tab.log(string(text))
}

func (tab *Tab) receiveForm(w http.ResponseWriter, r *http.Request) {
	parts, err := r.MultipartReader()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	events, name := []string{"submit"}, ""
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		content, _ := io.ReadAll(part) // a text that is cut short fails its test
		value := string(content)
		if part.FileName() != "" {
			value = part.FileName() + ":" + value
		}
		if part.FormName() == "name" {
			name = value
		}
		events = append(events, part.FormName()+"="+value)
	}
	tab.log(events...)
	writePage(w, "<title>Done</title><h1>Thanks, "+html.EscapeString(name)+"</h1>")
}

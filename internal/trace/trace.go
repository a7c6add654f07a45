// Package trace turns the entries of a trace into a script that `do` replays,
// and into one self-contained web page.
package trace

import (
	"errors"
	"io"

	"tart-remote/internal/pages"
	"tart-remote/pkg/api"
)

// Writer writes the script and the page as the entries come.
type Writer struct {
	Script
	page *pages.Trace
}

// NewWriter starts a script and a page for a trace of a VM.
func NewWriter(vm api.Name, scriptFile, pageFile io.Writer) (*Writer, error) {
	page, err := pages.NewTrace(pageFile, vm)
	w := &Writer{Script: Script{Out: scriptFile}, page: page}
	return w, errors.Join(w.write("# Replay with: tart-remote do FILE"), err)
}

// Add writes an entry.
func (w *Writer) Add(entry api.TraceEntry) error {
	row, err := w.add(entry)
	if err != nil {
		return err
	}
	return w.page.Add(row)
}

// Close ends the page.
func (w *Writer) Close() error { return w.page.Close() }

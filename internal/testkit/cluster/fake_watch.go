package cluster

import (
	"encoding/json"
	"net/http"
)

const (
	added    = "ADDED"
	modified = "MODIFIED"
	deleted  = "DELETED"
)

// watchLine is one change. That of a deletion has an empty record, without even the name.
type watchLine struct {
	Type   string   `json:"type"`
	Object vmRecord `json:"object"`
}

// watch follows a name, so it goes on to a later VM of that name.
type watch struct {
	name   string
	unsent []watchLine
	wake   chan struct{}
}

func (w *watch) add(line watchLine) {
	w.unsent = append(w.unsent, line)
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (f *fake) notify(name string, line watchLine) {
	for w := range f.watches {
		if w.name == name {
			w.add(line)
		}
	}
}

// watchVM sends nothing, not even its headers, until there is such a VM.
func (f *fake) watchVM(w http.ResponseWriter, r *http.Request) answer {
	own := &watch{name: r.PathValue("name"), wake: make(chan struct{}, 1)}
	f.mu.Lock()
	f.watches[own] = true
	if vm := f.vms[own.name]; vm != nil {
		own.add(watchLine{added, vm.vmRecord})
	}
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.watches, own)
	}()

	w.Header().Set("Content-Type", "application/x-ndjson")
	for {
		select {
		case <-r.Context().Done():
			return streamed
		case <-own.wake:
		}
		f.mu.Lock()
		lines := own.unsent
		own.unsent = nil
		f.mu.Unlock()
		f.setDate(w)
		for _, line := range lines {
			_ = json.NewEncoder(w).Encode(line) // a broken connection ends the context
		}
		_ = http.NewResponseController(w).Flush()
	}
}

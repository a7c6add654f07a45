package screen

import (
	"log"
	"slices"
	"time"
	"unicode/utf8"

	"tart-remote/internal/standin/spec"
)

// edit is what a window's text field does about a key. It is slow to paste, and later keys wait.
func (s *server) edit(id int, key spec.Event) {
	shortcut := key.Mods + "+" + key.Key
	if shortcut == "cmd+v" {
		time.Sleep(s.machine.Options.PasteDelay)
		s.awaitPromised()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.state.Windows, func(w Window) bool { return w.ID == id })
	if i < 0 {
		return
	}
	window := &s.state.Windows[i]
	switch {
	case shortcut == "cmd+v":
		window.insert(s.state.Clipboard)
		if err := s.log(spec.Event{Kind: spec.Paste, App: window.App, Text: s.state.Clipboard}); err != nil {
			log.Print(err)
		}
	case shortcut == "cmd+a":
		window.Selected = true
	case (shortcut == "cmd+c" || shortcut == "cmd+x") && window.Selected:
		s.endPromise()
		s.state.setPasteboard([]Item{{PlainText: []byte(window.Text)}})
		if shortcut == "cmd+x" {
			window.insert("")
		}
	case shortcut == "cmd+q" && s.owners[id] != nil:
		s.owners[id].askToQuit()
	case shortcut == "+delete":
		_, size := utf8.DecodeLastRuneInString(window.Text)
		window.Text = window.Text[:len(window.Text)-size]
		window.insert("")
	case key.Text != "":
		window.insert(key.Text)
	}
}

// insert adds text at the end, or in place of the selection.
func (w *Window) insert(text string) {
	if w.Selected {
		w.Text, w.Selected = "", false
	}
	w.Text, w.Top = w.Text+text, 0
}

package risk

import (
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// Split cuts a typing or key step so that the focus at the start of each part is the one that its
// text and its activating keys meet. Return and shortcuts begin a part. Text and keys that edit it do
// so only after a key that may move the focus, such as Tab. Any other step comes back whole.
func Split(step api.Step) []api.Step {
	var parts []api.Step
	switch {
	case step.Type != nil && !step.Type.Paste:
		for _, part := range splitStrokes([]api.Stroke{{Kind: api.KeyText, Text: step.Type.Text}}) {
			typing := *step.Type
			typing.Text = part[0].Text
			parts = append(parts, api.Step{Type: &typing})
		}
	case len(step.Keys) > 0:
		for _, part := range splitStrokes(step.Keys) {
			parts = append(parts, api.Step{Keys: part})
		}
	}
	if len(parts) < 2 {
		return []api.Step{step}
	}
	return parts
}

// Presses lists a step's keys that may activate something. alone says that it has one key in all.
func Presses(step api.Step) (presses []Press, alone bool) {
	strokes := step.Keys
	if step.Type != nil && !step.Type.Paste {
		strokes = []api.Stroke{{Kind: api.KeyText, Text: step.Type.Text}}
	}
	count := 0
	for _, e := range eventsOf(strokes) {
		if e.Kind == api.KeyTap || e.Kind == api.KeyText {
			count++
		}
		if e.press.mayActivate() {
			presses = append(presses, e.press)
		}
	}
	return presses, count == 1
}

// keyEvent is a stroke, of whose text it has one line break, one tab, one space or one word.
type keyEvent struct {
	api.Stroke
	// press has no Key for a word, a modifier or a pause.
	press Press
}

func eventsOf(strokes []api.Stroke) (events []keyEvent) {
	keyOf := map[string]api.Key{"\n": "return", "\t": "tab", " ": "space"}
	var held []api.Key
	for _, stroke := range strokes {
		e := keyEvent{stroke, Press{Modifiers: held}}
		switch stroke.Kind {
		case api.KeyText:
			for rest := stroke.Text; rest != ""; rest = rest[len(e.Text):] {
				e.Text = rest
				if end := strings.IndexAny(rest, "\n\t "); end >= 0 {
					e.Text = rest[:max(end, 1)]
				}
				e.press.Key = keyOf[e.Text]
				events = append(events, e)
			}
			continue
		case api.KeyDown:
			held = append(slices.Clone(held), stroke.Key)
		case api.KeyUp:
			held = slices.DeleteFunc(slices.Clone(held), func(key api.Key) bool { return key == stroke.Key })
		case api.KeyTap:
			e.press.Key = stroke.Key
		case api.KeyPause:
		}
		events = append(events, e)
	}
	return events
}

func splitStrokes(strokes []api.Stroke) (parts [][]api.Stroke) {
	events := eventsOf(strokes)
	// moved is where the part's last key that may move the focus ends, or zero.
	start, moved, begun := 0, 0, false
	cut := func(at int) {
		for at > start && events[at-1].Kind == api.KeyDown { // a chord's modifiers go with its key
			at--
		}
		for events[at].Kind == api.KeyUp {
			at++
		}
		parts, start, moved = append(parts, joinEvents(events, start, at)), at, 0
	}
	for i, e := range events {
		switch {
		case e.Kind == api.KeyText && e.press.Key == "" && moved > 0: // it may go to a password field
			cut(moved)
		case !e.press.mayActivate():
		case e.press.edits() && moved > 0:
			cut(moved)
		case !e.press.edits() && begun:
			cut(i)
		}
		if e.press.Key != "" && !e.press.edits() {
			moved = i + 1
		}
		// A pause counts, as the focus may move during it.
		if begun = begun || e.Kind != api.KeyDown && e.Kind != api.KeyUp; e.Kind == api.KeyPause {
			moved = i + 1
		}
	}
	if len(events) == 0 {
		return nil
	}
	return append(parts, joinEvents(events, start, len(events)))
}

// joinEvents makes strokes of some events. It presses the modifiers that are down at their start, and releases those at their end.
func joinEvents(events []keyEvent, start, end int) (strokes []api.Stroke) {
	for _, key := range events[start].press.Modifiers {
		strokes = append(strokes, api.Stroke{Kind: api.KeyDown, Key: key})
	}
	for _, e := range events[start:end] {
		if last := len(strokes) - 1; e.Kind == api.KeyText && last >= 0 && strokes[last].Kind == api.KeyText {
			strokes[last].Text += e.Text
		} else {
			strokes = append(strokes, e.Stroke)
		}
	}
	if end < len(events) {
		for _, key := range slices.Backward(events[end].press.Modifiers) {
			strokes = append(strokes, api.Stroke{Kind: api.KeyUp, Key: key})
		}
	}
	return strokes
}

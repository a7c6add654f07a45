package trace

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// Secrets keeps what a trace's steps have typed in secret out of the texts that the trace takes from
// the screen, where an app may show it. They are only in memory.
type Secrets struct {
	mu sync.Mutex
	// forms are the start of each secret, as a label, a message or an address would have it.
	forms []string
}

// Add takes a secret's text, which may be empty.
func (s *Secrets) Add(secret string) {
	const longest = 32 // a message may shorten a label, but not to less
	line, _, _ := strings.Cut(strings.TrimSpace(secret), "\n")
	runes := []rune(line)
	start := strings.TrimSpace(string(runes[:min(len(runes), longest)]))
	quoted := strconv.Quote(start)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, form := range []string{
		start, strings.Join(strings.Fields(start), " "), quoted[1 : len(quoted)-1], url.QueryEscape(start), url.PathEscape(start),
	} {
		if form != "" && !slices.Contains(s.forms, form) {
			s.forms = append(s.forms, form)
		}
	}
}

// keepLast forgets all but so many forms.
func (s *Secrets) keepLast(count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forms = slices.Delete(s.forms, 0, max(len(s.forms)-count, 0))
}

// ShowIn ignores letter case only for a long secret, so that "password" does not rule out the label "Password".
func (s *Secrets) ShowIn(text string) bool {
	const long = 12
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.forms, func(form string) bool {
		return strings.Contains(text, form) || len(form) >= long && strings.Contains(strings.ToLower(text), strings.ToLower(form))
	})
}

// WithoutSecrets makes entries that someone else has recorded as safe as a trace's own.
func WithoutSecrets(entries []api.TraceEntry) (safe []api.TraceEntry) {
	var typed Secrets
	for _, entry := range entries {
		if entry.Step != nil {
			typed.Add(steps.SecretText(*entry.Step))
			entry.Step = new(steps.WithoutSecret(*entry.Step))
		}
		safe = append(safe, typed.Hide(entry))
	}
	return safe
}

// Hide takes them out of an entry's failure and replay.
func (s *Secrets) Hide(entry api.TraceEntry) api.TraceEntry {
	entry.Failure = s.hideLines(entry.Failure)
	if replay := entry.Outcome.Replay; replay != nil && entry.Step != nil {
		entry.Outcome.Replay = s.hideReplay(*replay, *entry.Step)
	}
	return entry
}

// hideLines replaces each line of a message that shows a secret.
func (s *Secrets) hideLines(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		if s.ShowIn(line) {
			lines[i] = "(a line that shows a secret)"
		}
	}
	return strings.Join(lines, "\n")
}

// hideReplay drops what names a secret from the replay of a step, unless the step itself gave that name.
func (s *Secrets) hideReplay(replay api.Replay, given api.Step) *api.Replay {
	own := namesIn(given)
	namesSecret := func(step *api.Step) bool {
		return step != nil && slices.ContainsFunc(namesIn(*step), func(name string) bool { return s.ShowIn(name) && !slices.Contains(own, name) })
	}
	if namesSecret(replay.Arrival) {
		replay.Arrival, replay.Redrawn = nil, true
	}
	const why = "its label or title shows a secret"
	switch {
	case namesSecret(replay.Step) && steps.HasRef(given):
		replay.Step, replay.Guard, replay.Fragile = nil, nil, why
	case namesSecret(replay.Step):
		replay.Step, replay.Guard, replay.Fragile = &given, nil, "a point of the screen, because "+why
	case s.ShowIn(replay.Fragile):
		replay.Fragile = "the reason would show a secret"
	}
	return &replay
}

// namesIn lists the texts by which a step names controls and windows.
func namesIn(step api.Step) []string {
	l := steps.LocatorOf(step)
	names := []string{l.Label, l.Contains, l.In, l.ID, steps.WindowOf(step)}
	switch {
	case step.Drag != nil:
		return append(names, step.Drag.ToLabel)
	case step.Wait != nil:
		return append(names, step.Wait.Window)
	}
	return names
}

package evidence

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"tart-remote/pkg/api"
)

const (
	stars = "***"
	// minFragment is the shortest part of a longer secret that is hidden wherever it stands, in either letter case.
	minFragment = 12
	// minCutStart is the shortest start of a secret that is hidden where a text was cut.
	minCutStart = 3
)

// Secrets are the texts that no evidence may hold. The zero value has none.
type Secrets struct {
	// entered are those that steps type, and so the only ones that are looked for on the screen.
	entered       []string
	all, onScreen func() patterns
}

// NewSecrets takes what steps type, and the passwords of the guest, the keychain and the registry.
func NewSecrets(entered []string, passwords ...api.Secret) Secrets {
	entered = slices.DeleteFunc(slices.Clone(entered), func(text string) bool { return strings.TrimSpace(text) == "" })
	all := slices.Clone(entered)
	for _, password := range passwords {
		if password != "" && password != api.DefaultPassword {
			all = append(all, string(password))
		}
	}
	if len(all) == 0 {
		return Secrets{}
	}
	return Secrets{
		entered:  entered,
		all:      sync.OnceValue(func() patterns { return patternsOf(all) }),
		onScreen: sync.OnceValue(func() patterns { return patternsOf(entered) }),
	}
}

// AnyEntered reports whether the screen could show a secret.
func (s Secrets) AnyEntered() bool { return len(s.entered) > 0 }

// Hide replaces each secret with stars, also where it is escaped or cut short.
func (s Secrets) Hide(text string) string { return s.hideFrom(text, 0) }

// hideFrom is the text from start on, so that a secret which begins before that is still found.
func (s Secrets) hideFrom(text string, start int) string {
	if s.all == nil {
		return text[start:]
	}
	hidden := make([]bool, len(text))
	s.all().find(text, cut.FindAllStringIndex(text, -1), func(from, to int) {
		for i := from; i < to; i++ {
			hidden[i] = true
		}
	})
	var shown strings.Builder
	for i := start; i < len(text); {
		_, size := utf8.DecodeRuneInString(text[i:])
		if !slices.Contains(hidden[i:i+size], true) {
			shown.WriteString(text[i : i+size])
		} else if i == start || !hidden[i-1] {
			shown.WriteString(stars)
		}
		i += size
	}
	return shown.String()
}

// HideError is a copy of err with no secret, no pictures and no cause.
func (s Secrets) HideError(err error) *api.Error { return s.hideError(err, api.FromTree) }

func (s Secrets) hideError(err error, candidatesFrom api.Source) *api.Error {
	flat := api.AsError(err)
	hidden := &api.Error{Kind: flat.Kind, Message: s.Hide(flat.Message), Fix: s.Hide(flat.Fix), Step: flat.Step, Point: flat.Point, Session: flat.Session, Lost: flat.Lost}
	for _, candidate := range flat.Candidates {
		label := candidate.Label
		candidate.Element = s.hideElements([]api.Element{candidate.Element}, candidatesFrom)[0]
		if flags := candidate.Locator.Flags(); candidate.Label != label || s.Hide(flags) != flags {
			candidate.Locator = api.Locator{} // with stars it would pick nothing
		}
		hidden.Candidates = append(hidden.Candidates, candidate)
	}
	return hidden
}

func (s Secrets) hideElements(elements []api.Element, source api.Source) []api.Element {
	elements = slices.Clone(elements)
	for i, holds := range s.holders(elements, source) {
		e, before := &elements[i], elements[i]
		e.Label, e.Value, e.ID = s.Hide(e.Label), s.Hide(e.Value), s.Hide(e.ID)
		switch {
		case !holds:
		case source == api.FromOCR && e.Value == "":
			e.Label = stars
		case e.Label == before.Label && e.Value == before.Value:
			e.Value = stars
		}
	}
	return elements
}

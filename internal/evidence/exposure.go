package evidence

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"tart-remote/pkg/api"
)

// minPartialValue is the shortest value that counts as the part of a secret that a field has accepted.
const minPartialValue = 6

// Exposure is what is known of secrets on the screen. A greater one is worse.
type Exposure int

// The exposures.
const (
	// Concealed says that no secret was entered, or each went into a password field.
	Concealed Exposure = iota
	// Unknown says that one was entered, and nothing tells whether it shows.
	Unknown
	Exposed
)

// Reason says why a picture is withheld.
func (e Exposure) Reason() string {
	if e == Exposed {
		return "a secret was on the screen"
	}
	return "a secret was entered, and not into a known password field"
}

// ExposureNow reads the front window. If a secret has just been typed, it is concealed
// only by a password field that has the focus.
func (s Secrets) ExposureNow(ctx context.Context, desktop api.Desktop, justTyped bool) Exposure {
	listing, _ := list(ctx, desktop, api.ElementQuery{}, readLimit) // a failure lists nothing
	switch {
	case slices.Contains(s.holders(listing.Elements, listing.Source), true):
		return Exposed
	case justTyped && !hasFocusedPassword(listing):
		return Unknown
	}
	return Concealed
}

func hasFocusedPassword(listing api.Listing) bool {
	return slices.ContainsFunc(listing.Elements, func(e api.Element) bool { return e.Role == api.RolePassword && e.Is(api.Focused) })
}

// holders tells for each element whether it holds a secret that a step enters.
func (s Secrets) holders(elements []api.Element, source api.Source) []bool {
	holds := make([]bool, len(elements))
	if !s.AnyEntered() {
		return holds
	}
	// A field may space a secret out, and a row of fields may share one.
	var values strings.Builder
	var owners []int
	for i, e := range elements {
		holds[i] = s.onScreen().occurIn(e.Label) || s.onScreen().occurIn(e.Value)
		if e.Role == api.RoleTextField || e.Role == api.RoleSpinButton || e.Role == api.RoleComboBox {
			size, _ := values.WriteString(alphanumeric(e.Value))
			owners = append(owners, slices.Repeat([]int{i}, size)...)
		}
	}
	for _, secret := range s.entered {
		secret = alphanumeric(secret)
		for at := range owners {
			if strings.HasPrefix(values.String()[at:], secret) {
				for _, owner := range owners[at : at+len(secret)] {
					holds[owner] = true
				}
			}
		}
		for i, e := range elements {
			value := alphanumeric(e.Value)
			holds[i] = holds[i] || e.Is(api.Focused) && len(value) >= minPartialValue && strings.Contains(secret, value) ||
				source == api.FromOCR && e.Role == api.RoleText && resembles(alphanumeric(e.Label), secret)
		}
	}
	return holds
}

func alphanumeric(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// resembles reports whether some part of a line is the start of secret, but for
// the mistakes that OCR makes in at most a third of it.
func resembles(line, secret string) bool {
	secret = secret[:min(len(secret), 2*minFragment)]
	// edits[i] is the fewest edits that turn secret[:i] into a text that ends here.
	edits := make([]int, len(secret)+1)
	for i := range edits {
		edits[i] = i
	}
	for _, b := range []byte(line) {
		diagonal := 0
		for i := range len(secret) {
			if secret[i] != b {
				diagonal++
			}
			diagonal, edits[i+1] = edits[i+1], min(diagonal, edits[i]+1, edits[i+1]+1)
		}
		if secret != "" && edits[len(secret)] <= len(secret)/3 {
			return true
		}
	}
	return false
}

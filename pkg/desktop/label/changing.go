package label

import (
	"regexp"
	"strings"
	"unicode"
)

// changing matches a count in brackets, a time, a date, a percentage and an age. Any other
// number may be what tells one thing from another, as in "Delete invoice 41".
var changing = regexp.MustCompile(`(?i)[(\[]\d+\+?[)\]]|\d+:\d\d(:\d\d)?(\s?[ap]m\b)?|\d+[-/.]\d+[-/.]\d{4}|\d{4}-\d\d-\d\d|[\d.,]+\s?%|\d+\s?\pL+ ago\b|\bjust now\b`)

// MayChange reports whether a label holds a value that a later run is likely to see changed.
func MayChange(text string) bool { return changing.MatchString(text) }

// StablePart is what a label has before or after its changing values. It is empty if that
// has no letter, or if the label has words on both sides, of which neither says it all.
func StablePart(text string) (stable string) {
	for _, part := range changing.Split(text, -1) {
		part = strings.Trim(part, " \t\n,:-–—·|()[]")
		if part != "" && (stable != "" || !HasLetter(part)) {
			return ""
		}
		stable += part
	}
	return stable
}

// HasLetter is false of a bare number or sign.
func HasLetter(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

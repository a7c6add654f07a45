package api

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Name names a VM or a snapshot. Names are case-insensitive, as on a Mac's disk.
type Name string

// MaxNameLength is the longest name, in characters.
const MaxNameLength = 100

var nameForm = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@+-]*$`)

// Check refuses a name that could be read as a path or a flag.
func (n Name) Check() error {
	if len(n) > MaxNameLength {
		return Errorf(Usage, "the name %.20q… has %d characters, and the limit is %d", string(n), len(n), MaxNameLength)
	}
	if !nameForm.MatchString(string(n)) {
		return Errorf(Usage, "%q is not a valid name", string(n)).
			WithFix("start with a letter or a digit, followed by letters, digits or . _ - @ +")
	}
	return nil
}

// Key is the form in which names are compared and stored.
func (n Name) Key() string { return strings.ToLower(string(n)) }

// Owner names whoever a VM belongs to. Empty means nobody in particular.
type Owner string

// Is compares owners, ignoring letter case.
func (o Owner) Is(other Owner) bool { return strings.EqualFold(string(o), string(other)) }

// Secret is a password. It prints as stars, so that no log can hold it.
type Secret string

func (Secret) String() string { return "***" }

// GoString hides the secret from %#v.
func (s Secret) GoString() string { return s.String() }

// MarshalJSON hides the secret from JSON.
func (Secret) MarshalJSON() ([]byte, error) { return []byte(`"***"`), nil }

// ParseChoice finds text among choices, ignoring letter case and outer spaces.
func ParseChoice[T ~string](what, text string, choices ...T) (T, error) {
	i := slices.IndexFunc(choices, func(choice T) bool {
		return strings.EqualFold(string(choice), strings.TrimSpace(text))
	})
	if i < 0 {
		listed := strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", ")
		if last := strings.LastIndex(listed, ","); last >= 0 {
			listed = listed[:last] + " or" + listed[last+1:]
		}
		return "", Errorf(Usage, "%s must be %s, not %q", what, listed, text)
	}
	return choices[i], nil
}

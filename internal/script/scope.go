package script

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"tart-remote/pkg/api"
)

const longestName = 100

var validName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func checkName(name string) error {
	if len(name) > longestName || !validName.MatchString(name) {
		return api.Errorf(api.Usage, "%.100q is not a name: use up to %d letters, digits and _, with no digit first", name, longestName)
	}
	return nil
}

// ParseAssignment reads NAME=VALUE.
func ParseAssignment(text string) (name, value string, err error) {
	name, value, found := strings.Cut(text, "=")
	if !found {
		return "", "", api.Errorf(api.Usage, "%.100q is not NAME=VALUE", text)
	}
	return name, value, checkName(name)
}

// scope is one inclusion of a file, with the params that it has declared so far.
type scope struct {
	file *File
	// name is the file's path as it is shown.
	name       string
	includer   *scope
	includedAt *Place
	// given are the values on the include line.
	given, values map[string]string
	// ended has the file that declared each param of the includes so far.
	ended map[string]string
}

// lookUp hides an includer's param from a file that declares its own further down.
func (s *scope) lookUp(name string) (value string, found bool) {
	if _, isOwn := s.file.params[name]; isOwn {
		value, found = s.values[name]
		return value, found
	}
	return s.inherited(name)
}

func (s *scope) inherited(name string) (value string, found bool) {
	for outer := s.includer; outer != nil && !found; outer = outer.includer {
		value, found = outer.values[name]
	}
	return value, found
}

// names are the params that are visible.
func (s *scope) names() (names []string) {
	for ; s != nil; s = s.includer {
		names = slices.AppendSeq(names, maps.Keys(s.values))
	}
	return names
}

// checkDeclaredElsewhere refuses a name that is a param, but is not visible here.
func (s *scope) checkDeclaredElsewhere(name string) error {
	for outer := s; outer != nil; outer = outer.includer {
		if line, found := outer.file.params[name]; found {
			return api.Errorf(api.Usage, "${%s} is used before its param, at %s", name, Place{File: outer.name, Line: line}).
				WithFix("move `param %s` up", name)
		}
		if file, found := outer.ended[name]; found {
			return api.Errorf(api.Usage, "${%s} is a param of %s, and is not visible outside it", name, file).
				WithFix("write `param %s` above the include", name)
		}
	}
	return nil
}

// editsBetween ignores case, and counts two swapped letters as one edit.
func editsBetween(a, b string) int {
	a, b = strings.ToUpper(a[:min(len(a), longestName+2)]), strings.ToUpper(b)
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a[i-1] == b[i] && a[i] == b[i-1] && a[i] != b[i] && a[:i-1] == b[:i-1] && a[i+1:] == b[i+1:] {
			return 1
		}
	}
	return smetrics.WagnerFischer(a, b, 1, 1, 1)
}

// nearest is empty if there are no names.
func nearest(name string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return slices.MinFunc(names, func(a, b string) int {
		return cmp.Or(editsBetween(name, a)-editsBetween(name, b), strings.Compare(a, b))
	})
}

// isTypoOf allows a short name to differ only in case, since any two of those are alike.
func isTypoOf(name, declared string) bool {
	return strings.EqualFold(name, declared) || min(len(name), len(declared)) >= 3 && editsBetween(name, declared) == 1
}

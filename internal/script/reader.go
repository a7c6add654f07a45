package script

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// Reader carries out the param and include lines of scripts. It reads an included file only once.
type Reader struct {
	vars map[string]string
	// usedVars are those that a param has taken.
	usedVars map[string]bool
	declared map[string]bool
	included map[string]*File
}

// NewReader takes the values of --var.
func NewReader(vars map[string]string) *Reader {
	return &Reader{vars: vars, usedVars: map[string]bool{}, declared: map[string]bool{}, included: map[string]*File{}}
}

// CheckVarsWereUsed refuses a value that has had no effect on any script so far.
func (r *Reader) CheckVarsWereUsed() error {
	for _, name := range slices.Sorted(maps.Keys(r.vars)) {
		if r.usedVars[name] {
			continue
		}
		if r.declared[name] {
			return api.Errorf(api.Usage, "--var %s has no effect: each include of that param gives its own value", name)
		}
		err := api.Errorf(api.Usage, "--var %s: no script has `param %[1]s`", name)
		if meant := nearest(name, slices.Collect(maps.Keys(r.declared))); meant != "" {
			return err.WithFix("did you mean --var %s?", meant)
		}
		return err.WithFix("write `param %s` in the script, and use it as ${%[1]s}", name)
	}
	return nil
}

// Walk calls visit for each command of a file and of its includes, in order. Unless expands is set,
// ${NAME} is plain text. An error, also one from visit, comes with the place of its line.
func (r *Reader) Walk(file *File, name string, expands bool, visit func(Command) error) (Place, error) {
	w := &walk{Reader: r, expands: expands, visit: visit, bytes: file.size}
	err := w.read(&scope{file: file, name: name})
	return w.place, err
}

// walk is one pass through a script and its includes.
type walk struct {
	*Reader
	expands bool
	visit   func(Command) error
	// place is the line that is being read.
	place                  Place
	bytes, commands, words int
}

// count holds the whole script to the limits. A param or an include counts as a command.
func (w *walk) count(bytes, commands, words int) error {
	w.bytes, w.commands, w.words = w.bytes+bytes, w.commands+commands, w.words+words
	const over = "with its includes and params, the script is over the limit of %d %s"
	switch {
	case bytes > 0 && w.bytes > MaxBytes: // UTF-16 within the limit may be longer as UTF-8
		return api.Errorf(api.Usage, over, MaxBytes, "bytes")
	case w.commands > MaxCommands:
		return api.Errorf(api.Usage, over, MaxCommands, "commands")
	case w.words > MaxWords:
		return api.Errorf(api.Usage, over, MaxWords, "words")
	}
	return nil
}

func (w *walk) read(s *scope) error {
	s.values, s.ended = map[string]string{}, map[string]string{}
	for i, line := range s.file.lines {
		w.place = Place{File: s.name, Line: line.Number, IncludedAt: s.includedAt}
		if s.file.err != nil && i == len(s.file.lines)-1 {
			return s.file.err
		}
		do := w.visit
		switch {
		case line.is("param"):
			do = w.declare
		case line.is("include"):
			do = w.include
		}
		if err := w.count(0, 1, len(line.Words)); err != nil {
			return err
		}
		if err := do(Command{Line: line, Place: w.place, Dir: s.file.dir(), scope: s, walk: w}); err != nil {
			return err
		}
	}
	return nil
}

// arguments are the expanded words after param or include.
func (c Command) arguments() ([]string, error) {
	if err := cmp.Or(c.CheckNoOperator(), c.CheckArguments()); err != nil {
		return nil, err
	}
	words, err := c.Expand()
	if err != nil {
		return nil, err
	}
	return words[1:], nil
}

func (w *walk) declare(c Command) error {
	if len(c.Words) < 2 || len(c.Words) > 3 || strings.Contains(c.Words[1].Text, "=") {
		return api.Errorf(api.Usage, "param takes NAME [DEFAULT]").WithFix("write no =, and put a default that has spaces in quotes: param NAME 'two words'")
	}
	s, name := c.scope, c.Words[1].Text
	if err := checkName(name); err != nil {
		return err
	}
	if first := s.file.params[name]; first != c.Number {
		return api.Errorf(api.Usage, "%s is already declared on line %d", name, first)
	}
	args, err := c.arguments()
	if err != nil {
		return err
	}
	w.declared[name] = true
	value, found := s.given[name]
	if !found {
		value, found = s.inherited(name)
	}
	if !found {
		value, found = w.vars[name]
		w.usedVars[name] = true
	}
	if !found && len(args) == 1 {
		return api.Errorf(api.Usage, "the param %s has no value", name).WithFix("give --var %s=VALUE, or write a default: param %[1]s VALUE", name)
	} else if !found {
		value = args[1]
	}
	s.values[name] = value
	return nil
}

func (w *walk) include(c Command) error {
	args, err := c.arguments()
	if err != nil {
		return err
	}
	if len(args) == 0 || args[0] == "" {
		return api.Errorf(api.Usage, "include needs FILE [NAME=VALUE...]")
	}
	inner := &scope{includer: c.scope, includedAt: new(c.Place), given: map[string]string{}}
	for i, arg := range args[1:] {
		name, _, err := ParseAssignment(c.Words[2+i].Text) // as written, so that no value becomes a name
		if err != nil {
			return api.AsError(err).WithFix("include takes FILE [NAME=VALUE...]; put a FILE that has spaces in quotes")
		}
		if _, twice := inner.given[name]; twice {
			return api.Errorf(api.Usage, "%s is given twice", name)
		}
		inner.given[name] = arg[len(name)+1:]
	}
	if inner.file, inner.name, err = w.open(c, args[0]); err != nil {
		return api.Errorf(api.Usage, "cannot include %.200s: %w", inner.name, err)
	}
	if err := cmp.Or(inner.checkNesting(), inner.checkGiven(), w.count(inner.file.size, 0, 0)); err != nil {
		return err
	}
	if err := w.read(inner); err != nil {
		return err
	}
	maps.Copy(c.scope.ended, inner.ended)
	for name := range inner.values {
		c.scope.ended[name] = inner.name
	}
	return nil
}

// open also returns a short path to show for the file.
func (w *walk) open(c Command, name string) (file *File, shown string, err error) {
	shown = filepath.Clean(FromDir(filepath.Dir(c.Place.File), name))
	path, err := api.LocalPath(FromDir(c.Dir, name))
	if err != nil {
		return nil, shown, err
	}
	if direct, _ := api.LocalPath(shown); direct != path && !isSameFile(direct, path) {
		shown = path // the includer was reached through a link
	}
	if path, err = resolveFile(path); err != nil {
		return nil, shown, err
	}
	if w.included[path] == nil {
		w.included[path], err = ReadFile(path)
	}
	return w.included[path], shown, err
}

// isSameFile is also true of two files that are missing from one folder.
func isSameFile(a, b string) bool {
	dirA, _ := filepath.EvalSymlinks(filepath.Dir(a))
	dirB, _ := filepath.EvalSymlinks(filepath.Dir(b))
	return dirA == dirB && filepath.Base(a) == filepath.Base(b)
}

func (s *scope) checkNesting() error {
	chain := []string{s.name}
	for outer := s.includer; outer != nil; outer = outer.includer {
		if chain = append(chain, outer.name); outer.file.path == s.file.path {
			slices.Reverse(chain)
			return api.Errorf(api.Usage, "the includes form a cycle: %s", strings.Join(chain, " -> "))
		}
	}
	if len(chain)-1 > MaxDepth {
		return api.Errorf(api.Usage, "includes are nested over the limit of %d deep", MaxDepth)
	}
	return nil
}

func (s *scope) checkGiven() error {
	for _, name := range slices.Sorted(maps.Keys(s.given)) {
		if _, found := s.file.params[name]; found || s.file.err != nil {
			continue
		}
		err := api.Errorf(api.Usage, "%s has no `param %s`", s.name, name)
		if meant := nearest(name, slices.Collect(maps.Keys(s.file.params))); meant != "" {
			return err.WithFix("did you mean %s?", meant)
		}
		return err
	}
	return nil
}

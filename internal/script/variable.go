package script

import (
	"regexp"
	"strings"
)

// segment is a piece of a word: plain text, or what looks like a variable.
type segment struct {
	// text has no quotes or escapes, and source is the piece as it was written.
	text, source string
	isVariable   bool
	// inSingleQuotes is true where a shell would expand nothing.
	inSingleQuotes bool
}

// A variable is ${NAME}, $NAME, or the start of another form such as ${NAME:-x}.
var (
	variable         = regexp.MustCompile(`\$\{\w*\}?|\$[A-Za-z_]\w*`)
	escapeOrVariable = regexp.MustCompile(`\\.|` + variable.String())
)

func (s segment) name() string { return strings.Trim(s.text, "${}") }

func (s segment) hasBrace() bool { return s.isVariable && s.text[1] == '{' }

// isReference is true of ${NAME}, the only form that is expanded.
func (s segment) isReference() bool { return s.hasBrace() && strings.HasSuffix(s.text, "}") }

// segments cuts a word at its variables. A $ that is escaped starts none.
func (w Word) segments() []segment {
	if !strings.Contains(w.Text, "$") {
		return []segment{{text: w.Text, source: w.source}}
	}
	var all []segment
	for _, part := range parts(w.source) {
		all = append(all, segmentsOfPart(part)...)
	}
	return all
}

func segmentsOfPart(part string) (all []segment) {
	opening, closing, pattern := "", "", escapeOrVariable
	switch {
	case hasEscapes(part):
		opening, closing = "$'", "'"
	case part[0] == '\'':
		opening, closing, pattern = "'", "'", variable
	case part[0] == '"':
		opening, closing = `"`, `"`
	}
	body := part[len(opening) : len(part)-len(closing)]
	addText := func(source string) {
		text, _ := unquote(opening + source + closing) // the whole word has been read, and no escape is cut
		all = append(all, segment{text: text, source: source})
	}
	all = append(all, segment{source: opening})
	done := 0
	for _, match := range pattern.FindAllStringIndex(body, -1) {
		if found := body[match[0]:match[1]]; found[0] == '$' {
			addText(body[done:match[0]])
			all = append(all, segment{text: found, source: found, isVariable: true, inSingleQuotes: closing == "'"})
			done = match[1]
		}
	}
	addText(body[done:])
	return append(all, segment{source: closing})
}

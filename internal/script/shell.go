package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"tart-remote/pkg/api"
)

// maxShellCode bounds the parser's recursion. Linux takes no longer argument.
const maxShellCode = 128 << 10

// ShellCode is the words from first on, for a shell to read. Several words keep their
// quotes, and a single word is the code itself. Each param's value is quoted to suit
// its place, so that the shell takes it as text.
func (c Command) ShellCode(first int) (string, error) {
	var code strings.Builder
	var references []reference
	add := func(piece segment, text string) {
		if value, found := c.valueOf(piece); found {
			references = append(references, reference{piece.name(), value, code.Len(), code.Len() + len(text)})
		}
		code.WriteString(text)
	}
	words, end := c.Words[first:], c.Words[first].start
	for _, word := range words {
		code.WriteString(c.source[end:word.start])
		end = word.start + len(word.source)
		needsPlainQuotes := len(words) > 1 && hasEscapes(word.source) // some shells lack $'...'
		if needsPlainQuotes {
			code.WriteByte('\'')
		}
		for _, piece := range word.segments() {
			switch {
			case needsPlainQuotes:
				add(piece, escapeSingleQuotes(piece.text))
			case len(words) > 1:
				add(piece, piece.source)
			default:
				add(piece, piece.text)
			}
		}
		if needsPlainQuotes {
			code.WriteByte('\'')
		}
	}
	return substitute(code.String(), references)
}

// reference is a param's ${NAME} in shell code.
type reference struct {
	name, value string
	start, end  int
}

func substitute(code string, references []reference) (string, error) {
	if len(references) == 0 {
		return code, nil
	}
	if len(code) > maxShellCode {
		return "", api.Errorf(api.Usage, "a line for the shell that has params is over the limit of %d bytes", maxShellCode)
	}
	parsed, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	if err != nil {
		return "", api.Errorf(api.Usage, "cannot quote ${%s}, because the line is not valid shell code: %w", references[0].name, err)
	}
	var result strings.Builder
	done := 0
	for _, r := range references {
		before, text := code[:r.start], escapeSingleQuotes(r.value)
		switch quotingAt(parsed, r.start) {
		case unquoted:
			text = "'" + text + "'"
		case doubleQuoted:
			text = `"'` + text + `'"`
		case singleQuoted:
		case otherQuoting:
			if backslashes := len(before) - len(strings.TrimRight(before, `\`)); backslashes%2 == 1 {
				continue // it is escaped for the shell
			}
			return "", api.Errorf(api.Usage, "${%s} stands where the shell might read its value as code", r.name).
				WithFix("assign it first, as in v=${%s}; and write $v in backquotes, arithmetic or a here-document", r.name)
		}
		result.WriteString(code[done:r.start] + text)
		done = r.end
	}
	return result.String() + code[done:], nil
}

func escapeSingleQuotes(text string) string { return strings.ReplaceAll(text, "'", `'\''`) }

type quoting int

const (
	// otherQuoting is any place where quotes do not have their usual meaning.
	otherQuoting quoting = iota
	unquoted
	singleQuoted
	doubleQuoted
)

// quotingAt tells how the ${NAME} that starts at offset is quoted.
func quotingAt(code *syntax.File, offset int) quoting {
	found, current := otherQuoting, unquoted
	syntax.Walk(code, func(node syntax.Node) bool {
		if node == nil || offset < int(node.Pos().Offset()) || offset >= int(node.End().Offset()) {
			return false
		}
		switch node := node.(type) {
		case *syntax.ParamExp:
			if offset == int(node.Pos().Offset()) {
				found = current
			}
			return false
		case *syntax.SglQuoted:
			if !node.Dollar {
				found = singleQuoted
			}
		case *syntax.DblQuoted:
			current = doubleQuoted
			return !node.Dollar
		case *syntax.CmdSubst:
			current = unquoted
			return !node.Backquotes
		case *syntax.Redirect:
			return node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc
		case *syntax.Assign:
			return node.Index == nil
		case *syntax.ArrayElem:
			return node.Index == nil
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
			return false
		}
		return true
	})
	return found
}

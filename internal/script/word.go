package script

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
	"github.com/kballard/go-shellquote"
)

// Word is one word of a line.
type Word struct {
	// Text has no quotes or escapes.
	Text string
	// source is the word as it was written, and start its place in the line.
	source string
	start  int
}

const (
	blanks            = " \t"
	quotingCharacters = `'"\`
)

// cutWord returns the word that text starts with, and whether its quotes are closed.
func cutWord(text string) (word string, isWhole bool) {
	end := 0
	for at, part := range parts(text) {
		end = at + len(part)
	}
	return text[:end], end == len(text) || strings.IndexByte(blanks, text[end]) >= 0
}

// parts yields the quoted strings, escapes and plain runs of the word that text
// starts with, each with its offset. It ends early at a quote that is not closed.
func parts(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); {
			length := partLength(text[at:])
			if length == 0 || !yield(at, text[at:at+length]) {
				return
			}
			at += length
		}
	}
}

func partLength(text string) int {
	switch {
	case strings.HasPrefix(text, "$'"):
		return quotedLength(text, 2)
	case text[0] == '"':
		return quotedLength(text, 1)
	case text[0] == '\'':
		if end := strings.IndexByte(text[1:], '\''); end >= 0 {
			return end + 2
		}
		return 0
	case text == `\`:
		return 0
	case text[0] == '\\':
		_, size := utf8.DecodeRuneInString(text[1:])
		return 1 + size
	}
	if end := strings.IndexAny(text, blanks+quotingCharacters); end >= 0 {
		return end
	}
	return len(text)
}

// quotedLength measures a string in which a backslash hides the closing quote.
func quotedLength(text string, opening int) int {
	for i := opening; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[opening-1]:
			return i + 1
		}
	}
	return 0
}

func isQuoted(part string) bool { return part[0] == '"' || part[0] == '\'' || hasEscapes(part) }

func hasEscapes(source string) bool { return strings.HasPrefix(source, "$'") }

// unquotedPart leaves only the first character of each quote or escape in a word.
func unquotedPart(source string) string {
	var left strings.Builder
	for _, part := range parts(source) {
		switch {
		case hasEscapes(part):
			part = part[:2]
		case isQuoted(part), part[0] == '\\':
			part = part[:1]
		}
		left.WriteString(part)
	}
	return left.String()
}

// operator does not match the same characters in a URL, a tag or a prompt.
var operator = regexp.MustCompile(`^(?:&&|\|\||[&|<])$|^\d?>>?|;$`)

func (w Word) operator() string {
	if !strings.ContainsAny(w.source, "&|<>;") {
		return ""
	}
	return operator.FindString(unquotedPart(w.source))
}

func unquote(source string) (string, error) {
	switch {
	case !strings.ContainsAny(source, quotingCharacters):
		return source, nil
	case hasEscapes(source) && partLength(source) == len(source):
		return unescape(source[2 : len(source)-1])
	case strings.Contains(unquotedPart(source), "$'"):
		return "", errors.New("$'...' must be a word of its own")
	}
	words, err := shellquote.Split(source)
	return strings.Join(words, ""), err
}

func unescape(rest string) (string, error) {
	var word []byte
	for rest != "" {
		character, multibyte, tail, err := strconv.UnquoteChar(rest, '\'')
		if err != nil {
			return "", fmt.Errorf("it has an unknown backslash escape: %w", err)
		}
		if rest = tail; multibyte {
			word = utf8.AppendRune(word, character)
		} else {
			word = append(word, byte(character))
		}
	}
	return string(word), nil
}

// Join writes a command on one line, which a script and bash both read back, whatever params there are.
func Join(words ...string) string {
	written := make([]string, len(words))
	for i, word := range words {
		switch {
		case !strings.Contains(word, "${"):
			written[i] = quote(word)
		case needsEscapes(word) || strings.Contains(word, "!"): // an interactive bash reads ! in double quotes
			written[i] = strings.ReplaceAll(quoteWithEscapes(word), "${", `\x24{`)
		default:
			written[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(word) + `"`
		}
	}
	return strings.Join(written, " ")
}

// quote leaves a ${NAME} to be expanded.
func quote(word string) string {
	if needsEscapes(word) {
		return quoteWithEscapes(word)
	}
	return shellescape.Quote(word)
}

func needsEscapes(word string) bool {
	return !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl)
}

func quoteWithEscapes(word string) string {
	literal := strconv.Quote(word)
	return "$'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(literal[1:len(literal)-1]) + "'"
}

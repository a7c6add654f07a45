// Package script reads and writes the scripts of `do`: one command a line, quoted
// as in a shell. Nothing is expanded, and no command continues on the next line.
package script

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
	"github.com/kballard/go-shellquote"
	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tart-remote/pkg/api"
)

// The limits of a script.
const (
	MaxBytes    = 16 << 20
	MaxCommands = 10_000
)

// Line is a command of a script.
type Line struct {
	Number int
	Words  []string
	// Operator is the first unquoted shell operator, such as && or >.
	Operator string
}

// WrapError adds the line's number to an error.
func (l Line) WrapError(err error) error {
	return api.Errorf(api.AsError(err).Kind, "line %d: %w", l.Number, err).WithStep(l.Number)
}

var (
	escapedWord = regexp.MustCompile(`^\$'(?:[^'\\]|\\.)*'$`)
	nextWord    = regexp.MustCompile(`^(?:\$'(?:[^'\\]|\\.)*'|[^ \t'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+`)
	quoted      = regexp.MustCompile(`\\.|'[^']*'|"(?:[^"\\]|\\.)*"`)
	// operator does not match the same characters in a URL, a tag or a prompt.
	operator = regexp.MustCompile(`^(?:&&|\|\||[&|<])$|^\d?>>?|;$`)
)

// ReadText reads up to limit bytes of text, in UTF-8 or, by its byte order mark, UTF-16.
func ReadText(r io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", api.Errorf(api.Usage, "it is over the limit of %d bytes", limit)
	}
	// The decoder would hide bad UTF-8 after a mark, so that mark is cut here.
	data, _, err = transform.Bytes(encodings.BOMOverride(transform.Nop), bytes.TrimPrefix(data, []byte("\ufeff")))
	return string(data), err
}

// Parse finds the commands of a script.
func Parse(text string) ([]Line, error) {
	var lines []Line
	number := 0
	for source := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		number++
		line := Line{Number: number}
		if err := line.split(strings.TrimSuffix(source, "\n")); err != nil {
			return nil, line.WrapError(err)
		}
		if len(line.Words) > 0 {
			lines = append(lines, line)
		}
		if len(lines) > MaxCommands {
			return nil, api.Errorf(api.Usage, "the script is over the limit of %d commands", MaxCommands)
		}
	}
	return lines, nil
}

func (l *Line) split(rest string) error {
	for {
		if rest = strings.TrimLeftFunc(rest, isBlank); rest == "" || rest[0] == '#' {
			return nil
		}
		raw := nextWord.FindString(rest)
		if !utf8.ValidString(raw) {
			return api.Errorf(api.Usage, "it is not UTF-8 text").WithFix("save the script as UTF-8")
		}
		if rest = rest[len(raw):]; raw == "" || rest != "" && rest[0] != ' ' && rest[0] != '\t' {
			return api.Errorf(api.Usage, "a quote is not closed, or a backslash ends the line").
				WithFix(`keep each command on one line; write an apostrophe as "it's", and a newline as $'\n'`)
		}
		word, err := unquote(raw)
		if err != nil {
			return api.Errorf(api.Usage, "cannot read the word %.40s: %w", raw, err)
		}
		if l.Words = append(l.Words, word); l.Operator == "" {
			l.Operator = operator.FindString(unquotedPart(raw))
		}
	}
}

// isBlank also takes the byte order mark that joining two files leaves.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

// unquotedPart leaves only the first character of each quote or escape in a word.
func unquotedPart(raw string) string {
	return quoted.ReplaceAllStringFunc(raw, func(part string) string { return part[:1] })
}

func unquote(raw string) (string, error) {
	if !escapedWord.MatchString(raw) {
		if strings.Contains(unquotedPart(raw), "$'") {
			return "", errors.New("$'...' must be a word of its own")
		}
		words, err := shellquote.Split(raw)
		return strings.Join(words, ""), err
	}
	var word []byte
	for rest := raw[2 : len(raw)-1]; rest != ""; {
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

// Join writes a command on one line, which Parse and bash both read back.
func Join(words ...string) string {
	written := make([]string, len(words))
	for i, word := range words {
		written[i] = shellescape.Quote(word)
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			literal := strconv.Quote(word)
			written[i] = "$'" + strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(literal[1:len(literal)-1]) + "'"
		}
	}
	return strings.Join(written, " ")
}

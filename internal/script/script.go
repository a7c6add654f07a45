// Package script reads and writes the scripts of `do` and `test`: one command a line, quoted
// as in a shell. Only a param's ${NAME} is expanded, and no command continues on the next line.
package script

import (
	"bytes"
	"io"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tart-remote/pkg/api"
)

// The limits of a script.
const (
	MaxBytes    = 16 << 20
	MaxCommands = 10_000
	MaxWords    = 1_000_000
	MaxDepth    = 100 // of includes
)

// Line is a command of a script.
type Line struct {
	Number int
	Words  []Word
	// source is the line as it was written, and comment is its end from an unquoted # on.
	source, comment string
}

// Texts are the words without their quotes.
func (l Line) Texts() []string {
	texts := make([]string, len(l.Words))
	for i, word := range l.Words {
		texts[i] = word.Text
	}
	return texts
}

// Operator is the first unquoted shell operator, such as && or >.
func (l Line) Operator() string {
	for _, word := range l.Words {
		if found := word.operator(); found != "" {
			return found
		}
	}
	return ""
}

// CheckNoOperator checks a line that no shell will read.
func (l Line) CheckNoOperator() error {
	if operator := l.Operator(); operator != "" {
		return api.Errorf(api.Usage, "a script is not run by a shell, so %s means nothing here", operator).
			WithFix("write one command a line, or put %s in quotes", operator)
	}
	return nil
}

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

// Lines yields the commands of a script one by one, and ends at the first error, with its line.
func Lines(text string) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		number, commands, words := 0, 0, 0
		for source := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")) {
			number++
			line := Line{Number: number, source: strings.TrimSuffix(source, "\n")}
			if err := line.split(MaxWords - words); err != nil {
				yield(line, err)
				return
			}
			if words += len(line.Words); len(line.Words) == 0 {
				continue
			}
			if commands++; commands > MaxCommands {
				yield(line, api.Errorf(api.Usage, "the script is over the limit of %d commands", MaxCommands))
				return
			}
			if !yield(line, nil) {
				return
			}
		}
	}
}

func (l *Line) split(mostWords int) error {
	for rest := l.source; ; {
		if rest = strings.TrimLeftFunc(rest, isBlank); rest == "" || rest[0] == '#' {
			l.comment = rest
			return nil
		}
		if len(l.Words) == mostWords {
			return api.Errorf(api.Usage, "the script is over the limit of %d words", MaxWords).WithFix("put a long text in quotes")
		}
		source, isWhole := cutWord(rest)
		if !utf8.ValidString(source) {
			return api.Errorf(api.Usage, "it is not UTF-8 text").WithFix("save the script as UTF-8")
		}
		if !isWhole {
			return api.Errorf(api.Usage, "a quote is not closed, or a backslash ends the line").
				WithFix(`keep each command on one line; write an apostrophe as "it's", and a newline as $'\n'`)
		}
		text, err := unquote(source)
		if err != nil {
			return api.Errorf(api.Usage, "cannot read word %d: %w", len(l.Words)+1, err) // the word may be a secret
		}
		l.Words = append(l.Words, Word{Text: text, source: source, start: len(l.source) - len(rest)})
		rest = rest[len(source):]
	}
}

// isBlank also takes the byte order mark that joining two files leaves.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

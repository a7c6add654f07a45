package script

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"tart-remote/pkg/api"
)

// This file refuses what a shell's rules would read one way, and a person another.

// CheckArguments checks a line each of whose words is a flag or an argument.
func (l Line) CheckArguments() error {
	for _, word := range l.Words {
		if err := word.checkCurlyQuotes(l.source); err != nil {
			return err
		}
		if lost := word.lostCharacter(); lost != "" {
			return errLost(lost, withoutOuterQuotes(word.source))
		}
	}
	return l.checkComment()
}

// CheckShellCode checks a line whose words from first on go to a shell, which has its own rules.
func (l Line) CheckShellCode(first int) error {
	for _, word := range l.Words[first:] {
		if err := word.checkCurlyQuotes(l.source); err != nil {
			return err
		}
	}
	return l.checkComment()
}

// CheckText checks a line in which count words from first on are joined into one text.
func (l Line) CheckText(first, count int) error {
	text := l.Words[first : first+count]
	last := text[count-1]
	written := l.source[text[0].start : last.start+len(last.source)]
	if quotation, inside := CurlyQuotation(written); quotation == written {
		return ErrCurlyQuotes(inside, written)
	} else if quotation != "" {
		return errCurlyQuotes().WithFix(quoteAllFix, Example(written))
	}
	for _, word := range text {
		if lost := word.lostCharacter(); lost != "" {
			return errLost(lost, withoutOuterQuotes(written))
		}
		if word.isPartlyQuoted() || count > 1 && word.isQuotation() {
			return errLost("quotes", written)
		}
	}
	endsLine := first+count == len(l.Words) && last.Text == last.source
	if endsLine && l.comment != "" && (!clearComment.MatchString(l.comment) || numberSign.MatchString(l.comment)) {
		return errLost("# and what follows it", l.source[text[0].start:])
	}
	return l.checkComment()
}

// IsOneWord reports whether a shell reads source as one word, and drops none of its text.
func IsOneWord(source string) bool {
	word, isWhole := cutWord(source)
	return isWhole && word == source && !strings.Contains(unquotedPart(source), "\n") && Word{source: source}.lostCharacter() == ""
}

const quoteAllFix = "put all of the text in quotes: %s"

func errLost(what, written string) error {
	return api.Errorf(api.Usage, "its %s would be lost", what).WithFix(quoteAllFix, Example(written))
}

// withoutOuterQuotes leaves the text of "She said "hi" to me".
func withoutOuterQuotes(written string) string {
	if last := len(written) - 1; last > 0 && strings.IndexAny(written, `'"`) == 0 && written[last] == written[0] {
		return written[1:last]
	}
	return written
}

var (
	clearComment = regexp.MustCompile(`^#+\s+\S`)
	numberSign   = regexp.MustCompile(`^#\s+\d`)
	onlyNumber   = regexp.MustCompile(`^#\s+\d+\s*$`)
)

func (l Line) checkComment() error {
	last := l.Words[len(l.Words)-1]
	endsLabel := onlyNumber.MatchString(l.comment) && last.Text == last.source && strings.ContainsFunc(last.Text, unicode.IsLetter) // Room # 5
	if l.comment == "" || clearComment.MatchString(l.comment) && !endsLabel {
		return nil
	}
	return api.Errorf(api.Usage, "the # could start a comment, or be text").
		WithFix("put a text that holds # in quotes, and write a comment as: # words")
}

// lostCharacter names a quote or backslash of the word that looks like part of the text.
func (w Word) lostCharacter() string {
	for at, part := range parts(w.source) {
		before, _ := utf8.DecodeLastRuneInString(w.source[:at])
		after, _ := utf8.DecodeRuneInString(w.source[at+len(part):])
		isOption := w.source[0] == '-' // as in cut -d' '
		switch {
		case part[0] == '\\' && !strings.ContainsAny(part[1:], specialInShells):
			return "backslash"
		case part[0] == '"' && strings.Contains(part, `\\`) && keptBackslash.MatchString(strings.ReplaceAll(part, `\\`, "")):
			return "doubled backslash"
		case isQuoted(part) && !isOption && (isAlphanumeric(before) || isAlphanumeric(after) || after == rune(part[0])):
			return "apostrophes or quotes"
		case isQuoted(part) && (strings.ContainsRune("([{", before) || strings.ContainsRune(")]}", after)):
			return "quotes"
		}
	}
	return ""
}

const specialInShells = blanks + quotingCharacters + "#$&|;<>()[]{}*?!~`"

var keptBackslash = regexp.MustCompile(`\\[\pL\pN]`)

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// isPartlyQuoted reports whether a word has both quoted and plain parts, as name="Bob" has.
func (w Word) isPartlyQuoted() bool {
	quoted, plain := false, false
	for _, part := range parts(w.source) {
		quoted, plain = quoted || isQuoted(part), plain || !isQuoted(part) && part[0] != '\\'
	}
	return quoted && plain
}

// isQuotation reports whether a word has quotes that do more than protect a special character.
func (w Word) isQuotation() bool {
	if hasEscapes(w.source) || !strings.ContainsAny(unquotedPart(w.source), `'"`) {
		return false
	}
	isSpecial := strings.ContainsAny(w.Text, `'"`) || strings.HasPrefix(w.Text, "#") || operator.MatchString(w.Text)
	return !isSpecial || strings.ContainsAny(w.Text, blanks)
}

// MaxExample is how many bytes of a text or command an error's fix shows.
const MaxExample = 1000

// Example quotes a text as a person would, for an error's fix. A long one is not cut
// short, since the fix may be pasted.
func Example(text string) string {
	switch {
	case len(text) > MaxExample:
		return "'TEXT'"
	case quote(text) == text:
		return "'" + text + "'"
	case strings.Contains(text, "'") && !strings.ContainsAny(text, "\"\\$`!") && !strings.ContainsFunc(text, unicode.IsControl):
		return `"` + text + `"`
	}
	return quote(text)
}

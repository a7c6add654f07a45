package evidence

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	urlEscape       = `%[[:xdigit:]]{2}`
	backslashEscape = `\\(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[abfnrtv"/\\])`
	terminalEscape  = `\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|[ -/]*[0-~])`
)

var (
	// escapings are the ways to write a character: in a URL, in Go or JSON, in a quoted URL, in HTML, in a shell, and a page's space.
	// A terminal's escape stands for nothing, since reports strip it.
	escapings = []*regexp.Regexp{
		regexp.MustCompile(urlEscape), regexp.MustCompile(backslashEscape), regexp.MustCompile(urlEscape + `|` + backslashEscape),
		regexp.MustCompile(`&#?\w{2,8};`), regexp.MustCompile(`'"'"'|'\\''`), regexp.MustCompile(`\x{a0}`), regexp.MustCompile(terminalEscape),
	}
	// cut is where a message may have shortened a text, which none does below 40 characters.
	cut = regexp.MustCompile(`(?:[^"\\]|\\.){40}"|(?s:.{40})…`)
)

// patterns are secrets, folded.
type patterns struct {
	whole     []string
	fragments map[string]bool
}

func patternsOf(secrets []string) patterns {
	p := patterns{fragments: map[string]bool{}}
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		for _, form := range []folded{fold(secret, nil), fold(inLatin1(secret), nil)} {
			p.whole = append(p.whole, form.text)
			for i := range len(form.text) - minFragment + 1 {
				p.fragments[form.lower[i:i+minFragment]] = true
			}
		}
	}
	return p
}

// inLatin1 is a text as the form of a page that names no encoding sends it.
func inLatin1(text string) string {
	var encoded []byte
	for _, r := range text {
		if r > unicode.MaxLatin1 {
			encoded = fmt.Appendf(encoded, "&#%d;", r)
		} else {
			encoded = append(encoded, byte(r))
		}
	}
	return string(encoded)
}

// find calls found with ranges of text that hold secrets, which may overlap. cuts are matches of cut.
func (p patterns) find(text string, cuts [][]int, found func(from, to int)) {
	for _, form := range foldsOf(text) {
		mark := func(from, length int) { found(form.origins[from], form.origins[from+length]) }
		for i := range len(form.text) {
			rest := form.text[i:]
			if len(rest) >= minFragment && p.fragments[form.lower[i:i+minFragment]] {
				mark(i, minFragment)
			}
			for _, secret := range p.whole {
				if len(secret) < minFragment && strings.HasPrefix(rest, secret) {
					mark(i, len(secret))
				}
			}
		}
		for _, match := range cuts {
			_, size := utf8.DecodeLastRuneInString(text[:match[1]])
			end, _ := slices.BinarySearch(form.origins, match[1]-size)
			length := p.startThatEnds(form.text[:end])
			mark(end-length, length)
		}
	}
}

// startThatEnds is the length of the longest start of a secret that a text ends with, if that is no fragment yet.
func (p patterns) startThatEnds(text string) (longest int) {
	for _, secret := range p.whole {
		for length := minCutStart; length < min(minFragment, len(secret)); length++ {
			if strings.HasSuffix(text, secret[:length]) {
				longest = max(longest, length)
			}
		}
	}
	return longest
}

func (p patterns) occurIn(text string) (occur bool) {
	p.find(text, nil, func(int, int) { occur = true })
	return occur
}

// folded is a text with spaces for plus signs.
type folded struct {
	// lower is text with its ASCII letters in lower case.
	text, lower string
	// origins has the offset in the original of each byte, and of the end.
	origins []int
}

// foldsOf folds a text as it is, and again decoded for each escaping that it may be in.
func foldsOf(text string) []folded {
	folds := []folded{fold(text, nil)}
	for _, escaping := range escapings {
		if escapes := escaping.FindAllStringIndex(text, -1); escapes != nil {
			folds = append(folds, fold(text, escapes))
		}
	}
	return folds
}

func fold(text string, escapes [][]int) folded {
	var bytes, lower []byte
	var origins []int
	for at := 0; at < len(text); {
		piece, next := text[at:at+1], at+1
		if len(escapes) > 0 && escapes[0][0] == at {
			piece, next, escapes = unescape(text[at:escapes[0][1]]), escapes[0][1], escapes[1:]
		}
		for _, b := range []byte(piece) {
			if b == '+' {
				b = ' '
			}
			bytes, origins = append(bytes, b), append(origins, at)
			if 'A' <= b && b <= 'Z' {
				b += 'a' - 'A'
			}
			lower = append(lower, b)
		}
		at = next
	}
	return folded{string(bytes), string(lower), append(origins, len(text))}
}

// unescape decodes a match of one of escapings.
func unescape(escape string) string {
	switch escape[0] {
	case '%':
		escape = `\x` + escape[1:]
	case '&':
		return html.UnescapeString(escape)
	case '\'':
		return "'"
	case "\u00a0"[0]:
		return " "
	case '\x1b':
		return ""
	}
	if text, err := strconv.Unquote(`"` + escape + `"`); err == nil {
		return text
	}
	return escape[1:]
}

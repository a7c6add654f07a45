package script

import (
	"regexp"
	"strings"

	"tart-remote/pkg/api"
)

// curlyQuotation matches a pair of quotes, or else a word that opens one. A lone « or » is a pager's arrow.
var curlyQuotation = regexp.MustCompile(`^(?:[“”„]([^“”]+)[“”]|[‘’‚](.+?)[‘’](?:\s|$)|«([^»]+)»|»([^«]+)«|[“”„‘’‚](\S+))`)

// CurlyQuotation returns the start of a text that is quoted as a word processor quotes, with
// and without those quotes. Both are empty if there is none.
func CurlyQuotation(text string) (quotation, inside string) {
	match := curlyQuotation.FindStringSubmatch(text)
	if match == nil {
		return "", ""
	}
	return strings.TrimSpace(match[0]), strings.Join(match[1:], "")
}

// ErrCurlyQuotes refuses a quotation, and shows how to write it without its quotes and with them.
func ErrCurlyQuotes(without, with string) error {
	return errCurlyQuotes().WithFix("write %s, or if the quotes do belong to the text: %s", Example(without), Example(with))
}

func errCurlyQuotes() *api.Error {
	return api.Errorf(api.Usage, "curly quotes do not quote, and would be taken as part of the text")
}

func (w Word) checkCurlyQuotes(line string) error {
	rest := line[w.start:]
	if strings.HasPrefix(w.source, "--") {
		rest = rest[strings.IndexByte(w.source, '=')+1:]
	}
	if quotation, inside := CurlyQuotation(rest); quotation != "" {
		return ErrCurlyQuotes(inside, quotation)
	}
	return nil
}

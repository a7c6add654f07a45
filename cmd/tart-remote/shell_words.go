package main

import (
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/kballard/go-shellquote"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

var (
	startsWithOperator = regexp.MustCompile(`^\s*(?:[;&|<]|\d?>)`)
	endsWithOperator   = regexp.MustCompile(`[;&|]\s*$`)
)

// joinShellWords joins the words of `guest` as ssh does. But where ssh would let the
// guest split "old build" in two, it keeps that one argument, or refuses.
func joinShellWords(words []string) (string, error) {
	joined := slices.Clone(words)
	for i, word := range words {
		isCode := i == 0 || endsWithOperator.MatchString(words[i-1]) || startsWithOperator.MatchString(word)
		if inGuest, _ := shellquote.Split(word); isCode || len(inGuest) == 1 || !strings.ContainsAny(word, " \t\n") {
			continue
		}
		if strings.ContainsAny(word, "'\"\\$`;&|<>*?~\n") {
			return "", api.Errorf(api.Usage, "%s could be one argument, or code for the guest's shell", script.Example(word)).
				WithFix("for an argument, run `tart-remote exec -- %.200s`; for code, quote the whole line as one word", script.Join(words...))
		}
		joined[i] = shellescape.Quote(word)
	}
	return strings.Join(joined, " "), nil
}

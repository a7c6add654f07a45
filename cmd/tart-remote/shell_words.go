package main

import (
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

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
		if isCode || !strings.ContainsAny(word, " \t\n") || script.IsOneWord(word) {
			continue
		}
		if strings.ContainsAny(word, "'\"\\$`;&|<>*?~\n") {
			argv := script.Join(words...)
			if len(argv) > script.MaxExample {
				argv = "ARGV..."
			}
			return "", api.Errorf(api.Usage, "%.80q could be one argument, or code for the guest's shell", word).
				WithFix("for an argument, run `tart-remote exec -- %s`; for code, quote the whole line as one word", argv)
		}
		joined[i] = shellescape.Quote(word)
	}
	return strings.Join(joined, " "), nil
}

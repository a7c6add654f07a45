package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// textSpan is where the words of the command's text start, and how many they are.
// There are none if the line names a secret: no error may show it.
func (c command) textSpan(line sortedWords) (first, count int) {
	if c.words != restIsText || len(line.args) <= c.verbs || line.namesSecret() {
		return 0, 0
	}
	return line.argIndexes[c.verbs], len(line.args) - c.verbs
}

// checkFlagsBesideText refuses a flag that may have been meant as part of the text,
// as in `type git push --force`.
func (c command) checkFlagsBesideText(words []string, flags []cli.Flag, line sortedWords) error {
	first, count := c.textSpan(line)
	helpPrecedesText := count > 0 && first+count == len(words)
	if line.has("help") && (helpPrecedesText || c.words == endsInValue && len(words) > 1) {
		return api.Errorf(api.Usage, "the flag for help could be meant as text").
			WithFix("put a text that starts with a dash after --, or see `tart-remote %s --help`", c.name)
	}
	if count == 0 || first+count == len(words) {
		return nil
	}
	text := line.args[c.verbs:]
	after, _ := sortWords(words[first:], flags, restIsText)
	isQuoted := count == 1 && strings.ContainsAny(text[0], " \t\n")
	// Other programs have these too, and nothing would show that we had taken one.
	isCommon := after.has("force", "json", "user", "owner") || count > 1 && after.has("host") || namesNoPicture(after)
	isUnbroken := line.argIndexes[len(line.args)-1] == first+count-1 && !slices.Contains(words[first:], "--")
	if isUnbroken && !after.has("help") && (isQuoted || !isCommon && !slices.ContainsFunc(text, flagLike.MatchString)) {
		return nil
	}
	doubtful := slices.IndexFunc(words[first:], func(word string) bool {
		flag, _ := findFlag(flags, word)
		return flag != nil || word == "--"
	})
	command := script.Join(slices.Concat([]string{programName, c.name}, words[:first])...)
	return api.Errorf(api.Usage, "%.40s could be a flag of tart-remote, or part of the text", words[first+doubtful]).
		WithFix("put flags before the text, and quote all of the text: %s -- %s", command, script.Example(asTyped(words[first:])))
}

// namesNoPicture is true of the flag in `pytest --screenshot on`.
func namesNoPicture(line sortedWords) bool {
	i := slices.Index(line.names, "screenshot")
	if i < 0 {
		return false
	}
	out, _ := line.value(i)
	return out != "-" && !strings.ContainsAny(out, "./")
}

// asTyped puts back the quotes that a later word must have had.
func asTyped(words []string) string {
	typed := slices.Clone(words)
	for i := 1; i < len(words); i++ {
		if strings.Contains(words[i], " ") {
			typed[i] = script.Join(words[i])
		}
	}
	return strings.Join(typed, " ")
}

// checkCurlyQuotes refuses `wait --gone “Untitled”`, which would pass at once. A
// value to compare is exempt, since there the kind of quote counts.
func checkCurlyQuotes(line sortedWords) error {
	for i, name := range line.names {
		value, _ := line.value(i)
		if name == "value" || strings.Contains(value, " ") {
			continue
		}
		// The shell has split “Save As” in two. It would also drop any quotes around curly ones, so the fix has straight ones.
		if quotation, inside := script.CurlyQuotation(value + " " + strings.Join(line.args, " ")); quotation != "" {
			return script.ErrCurlyQuotes(inside, `"`+inside+`"`)
		}
	}
	return nil
}

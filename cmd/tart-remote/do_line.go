package main

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// parseLine parses a line as the command line that it is, with the further rules of a script.
// Its command, flags and quoting are judged as they were written, before params are expanded.
func (l *scriptLoader) parseLine(line script.Command) (scriptCommand, error) {
	line.Line = withoutPrompt(line.Line)
	c, err := scriptCommandOf(line.Line)
	if err != nil {
		return scriptCommand{}, err
	}
	if l.forTests && c.ignoresNamedVM {
		return scriptCommand{}, errNotInTests(c.name).WithFix("it does not act on the test's VM: run it before `tart-remote test`")
	}
	_, words := takeCommandName(line.Texts())
	written, err := c.sort(words)
	if err != nil {
		return scriptCommand{}, err
	}
	if err := checkScriptFlags(written); err != nil {
		return scriptCommand{}, err
	}
	expanded, err := expandWords(c, line, written)
	if err != nil {
		return scriptCommand{}, err
	}
	nameAt := commandIndex(line.Texts())
	sorted := written.withValues(words, slices.Concat(expanded[:nameAt], expanded[nameAt+1:]))
	if sorted.namesSecret() { // parsing refuses a secret on the line, which the checks of quoting would show
		if _, err := c.parseSorted(sorted); err != nil {
			return scriptCommand{}, err
		}
	}
	if err := checkQuoting(c, line.Line, written); err != nil {
		return scriptCommand{}, err
	}
	summary := summaryOf(expanded)
	if c.name == "guest" && len(sorted.args) > 0 {
		code, err := line.ShellCode(wordOfArg(written, 0))
		if err != nil {
			return scriptCommand{}, err
		}
		shown := code // several words are shell code as they stand
		if len(sorted.args) == 1 || strings.ContainsFunc(code, unicode.IsControl) {
			shown = summaryOf([]string{code})
		}
		sorted.args, summary = []string{code}, api.Shorten(summaryOf(expanded[:wordOfArg(written, 0)])+" "+shown, maxSummary)
	}
	parsed, err := c.parseSorted(sorted)
	if err == nil && l.forTests {
		err = checkInTest(parsed, sorted.args)
	}
	if step, ok := parsed.job.(stepJob); ok && l.driver != "" && !sorted.has("driver") {
		step.driver = l.driver
		parsed.job = step
	}
	return scriptCommand{place: line.Place, summary: summary, job: parsed.job, json: parsed.globals.json, force: parsed.globals.target.Force}, err
}

func checkInTest(line parsedLine, args []string) error {
	if j, isStep := line.job.(stepJob); isStep && steps.LocatorOf(j.step).Ref != "" {
		return api.Errorf(api.Usage, "a ref names a control of an earlier listing, and means nothing in a test").
			WithFix("name the control, as with --text LABEL; `tart-remote trace start` records refs that way")
	}
	if line.command.checkInTest == nil {
		return nil
	}
	return line.command.checkInTest(args)
}

// scriptCommandOf finds the command of a line, if a script can run it.
func scriptCommandOf(line script.Line) (command, error) {
	name, _ := takeCommandName(line.Texts())
	if err := line.CheckNoOperator(); err != nil && name != "guest" {
		return command{}, err
	}
	if strings.Contains(name, "${") {
		return command{}, api.Errorf(api.Usage, "a param cannot name the command").WithFix("to choose among commands, put them in files: include ${NAME}.steps")
	}
	c, err := findCommand(name)
	if c.hidden || c.notInScripts || name == "" || name == "help" {
		return command{}, api.Errorf(api.Usage, "%q cannot be run from a script", line.Words[0].Text)
	}
	return c, err
}

func expandWords(c command, line script.Command, written sortedWords) ([]string, error) {
	if c.name == "guest" || c.name == "exec" {
		return line.ExpandForGuest()
	}
	words, err := line.Expand()
	if err != nil && written.namesSecret() {
		return nil, api.Errorf(api.Usage, "a $ on the line is no param's ${NAME}; the rest is not shown, since it may be the secret").
			WithFix("check the names of params; --secret-env takes its variable's name without $")
	}
	return words, err
}

// withoutPrompt drops what comes along when a command is copied from a terminal.
func withoutPrompt(line script.Line) script.Line {
	if first := line.Words[0].Text; len(line.Words) > 1 && (first == "$" || first == "%") {
		line.Words = line.Words[1:]
	}
	if len(line.Words) > 1 && strings.EqualFold(path.Base(line.Words[0].Text), programName) {
		line.Words = line.Words[1:]
	}
	return line
}

func checkScriptFlags(line sortedWords) error {
	for _, flag := range line.names {
		switch flag {
		case "help":
			return api.Errorf(api.Usage, "a line with --help would do nothing").WithFix("remove --help, or put it after --")
		case "vm", "host", "ssh-config", "owner", "user", "state-dir", "keychain-stdin":
			return api.Errorf(api.Usage, "--%s cannot be given on a line of a script", flag).
				WithFix("a script drives one VM: give it to `do`, or set its variable")
		}
	}
	return nil
}

// commandNameWords is what a line has beyond its sorted words.
const commandNameWords = 1

func wordOfArg(sorted sortedWords, arg int) int { return commandNameWords + sorted.argIndexes[arg] }

// checkQuoting refuses a line whose quoting would lose something.
func checkQuoting(c command, line script.Line, sorted sortedWords) error {
	switch first, count := c.textSpan(sorted); {
	case count > 0:
		return line.CheckText(commandNameWords+first, count)
	case c.name == "guest" && len(sorted.args) > 1:
		return line.CheckShellCode(wordOfArg(sorted, 0))
	}
	return line.CheckArguments()
}

const maxSummary = 100

func summaryOf(words []string) string {
	shown := make([]string, min(len(words), maxSummary))
	for i := range shown {
		word := fmt.Sprintf("%.*s", maxSummary, words[i])
		if shown[i] = script.Join(word); strings.ContainsAny(word, "'$") {
			shown[i] = script.Example(word) // which has fewer escapes
		}
	}
	return api.Shorten(strings.Join(shown, " "), maxSummary)
}

package main

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

// parseScriptLine parses a line as the command line that it is, with the further
// rules of a script.
func parseScriptLine(line script.Line, driver api.DriverName) (scriptCommand, error) {
	line = withoutPrompt(line)
	name, words := takeCommandName(line.Texts())
	if operator := line.Operator(); operator != "" && name != "guest" {
		return scriptCommand{}, api.Errorf(api.Usage, "a script is not run by a shell, so %s means nothing here", operator).
			WithFix("write one command a line, or put %s in quotes", operator)
	}
	c, err := findCommand(name)
	if c.hidden || slices.Contains([]string{"", "help", "do", "with", "mcp", "view", "forward"}, name) {
		return scriptCommand{}, api.Errorf(api.Usage, "%q cannot be run from a script", line.Words[0].Text)
	} else if err != nil {
		return scriptCommand{}, err
	}
	sorted, err := c.sort(words)
	if err != nil {
		return scriptCommand{}, err
	}
	if err := checkScriptFlags(sorted); err != nil {
		return scriptCommand{}, err
	}
	if sorted.namesSecret() { // parsing refuses a secret on the line, which the checks of quoting would show
		if _, err := c.parseSorted(sorted); err != nil {
			return scriptCommand{}, err
		}
	}
	if sorted.args, err = scriptArguments(c, line, sorted); err != nil {
		return scriptCommand{}, err
	}
	parsed, err := c.parseSorted(sorted)
	if step, ok := parsed.job.(stepJob); ok && driver != "" && !sorted.has("driver") {
		step.driver = driver
		parsed.job = step
	}
	return scriptCommand{place: script.Place{Line: line.Number}, summary: summaryOf(line), job: parsed.job, json: parsed.globals.json, force: parsed.globals.target.Force}, err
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

// scriptArguments returns the arguments, if their quoting loses nothing. Several words
// of `guest` become one line, with their quotes.
func scriptArguments(c command, line script.Line, sorted sortedWords) ([]string, error) {
	const commandName = 1 // which sorted does not count
	switch first, count := c.textSpan(sorted); {
	case count > 0:
		return sorted.args, line.CheckText(commandName+first, count)
	case c.name == "guest" && len(sorted.args) > 1:
		first = commandName + sorted.argIndexes[0]
		return []string{line.ShellCode(first)}, line.CheckShellCode(first)
	}
	return sorted.args, line.CheckArguments()
}

func summaryOf(line script.Line) string {
	const longest = 100
	words := line.Texts()[:min(len(line.Words), longest)]
	for i, word := range words {
		words[i] = fmt.Sprintf("%.*s", longest, word)
	}
	text := []rune(script.Join(words...))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}

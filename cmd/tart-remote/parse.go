package main

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
)

// parsedLine is a command line that has been checked, and not yet run.
type parsedLine struct {
	command command
	globals globals
	job     job
	// flags are the names of the flags that the line itself gave.
	flags []string
}

// parseCommandLine parses the words after the program's name, and runs nothing.
func parseCommandLine(words []string) (parsedLine, error) {
	var parsed parsedLine
	name, words := takeCommandName(words)
	if name == "" || name == "help" {
		return parseTopLevel(words)
	}
	var err error
	if parsed.command, err = findCommand(name); err != nil {
		return parsed, err
	}
	entry := parsed.command.entry()
	line, err := sortWords(words, entry.Flags, parsed.command.words)
	if err != nil {
		return parsed, parsed.command.misused(err)
	}
	if parsed.flags = line.names; slices.Contains(line.names, "help") {
		parsed.job = showHelp(parsed.command.name)
		return parsed, nil
	}
	entry.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return err }
	entry.Action = func(c *cli.Context) (err error) {
		if parsed.globals, err = readGlobals(c); err != nil {
			return err
		}
		if err := parsed.command.countArgs(c.Args().Slice()); err != nil {
			return err
		}
		parsed.job, err = parsed.command.parse(c)
		return err
	}
	// The library reads flags only before arguments.
	if err := newApp(io.Discard, entry).Run(slices.Concat([]string{programName, entry.Name}, line.flags, []string{"--"}, line.args)); err != nil {
		return parsed, parsed.command.misused(err)
	}
	return parsed, nil
}

// takeCommandName finds the first word that is no flag or flag's value.
func takeCommandName(words []string) (name string, rest []string) {
	for i := 0; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") {
			return strings.ToLower(words[i]), slices.Delete(slices.Clone(words), i, i+1)
		}
		if flag, joined := findFlag(globalFlags(), words[i]); flag != nil && takesValue(flag) && !joined {
			i++
		}
	}
	return "", words
}

// parseTopLevel handles --version, and every way to ask for help.
func parseTopLevel(words []string) (parsedLine, error) {
	line, err := sortWords(words, append(globalFlags(), helpFlag(), &cli.BoolFlag{Name: "version"}), flagsAnywhere)
	switch {
	case err != nil:
		return parsedLine{}, api.Errorf(api.Usage, "%w", err).WithFix("see `tart-remote --help`")
	case slices.Contains(line.names, "version"):
		return parsedLine{job: jobFunc(func(_ context.Context, s *session) error {
			_, err := fmt.Fprintln(s.out, programName, version)
			return err
		})}, nil
	case len(line.args) == 0:
		return parsedLine{job: showHelp("")}, nil
	}
	topic, err := findCommand(strings.ToLower(line.args[0]))
	return parsedLine{job: showHelp(topic.name)}, err
}

func findCommand(name string) (command, error) {
	for _, family := range families() {
		for _, c := range family.commands {
			if c.name == name || slices.Contains(c.aliases, name) {
				return c, nil
			}
		}
	}
	suggestion := cli.SuggestCommand(allEntries(), name)
	if name == "sleep" {
		suggestion = "`wait` waits for a text, or for the screen to stop changing."
	}
	return command{}, api.Errorf(api.Usage, "there is no command %q", name).WithFix("%s See `tart-remote --help` for all of them.", suggestion)
}

func (c command) countArgs(args []string) error {
	switch {
	case len(args) < c.minArgs:
		return fmt.Errorf("%s needs %s", c.name, c.args)
	case len(args) > c.maxArgs && c.maxArgs == 0 && strings.HasPrefix(c.name, "vm-"):
		return api.Errorf(api.Usage, "%s takes no arguments", c.name).WithFix("name the VM with --vm: `tart-remote %s --vm %s`", c.name, args[0])
	case len(args) > c.maxArgs && c.args != "":
		return fmt.Errorf("%s did not expect %q: it takes %s", c.name, args[c.maxArgs], c.args)
	case len(args) > c.maxArgs:
		return fmt.Errorf("%s did not expect %q", c.name, args[c.maxArgs])
	}
	return nil
}

func (c command) misused(err error) error {
	usage := api.Errorf(api.Usage, "%w", err)
	if usage.Fix != "" {
		return usage
	}
	return usage.WithFix("see `tart-remote %s --help`", c.name)
}

// sortedWords are a command's words, split into flags and arguments.
type sortedWords struct {
	flags, names, args []string
}

var flagLike = regexp.MustCompile(`^--?[A-Za-z]`)

func sortWords(words []string, flags []cli.Flag, rule wordRule) (line sortedWords, err error) {
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag, joined := findFlag(flags, word)
		switch {
		case word == "--":
			line.args = append(line.args, words[i+1:]...)
			return line, nil
		case flag == nil && flagLike.MatchString(word) && rule != restIsText:
			name, _, _ := strings.Cut(word, "=")
			return line, fmt.Errorf("there is no flag %s", name)
		case flag == nil && rule == flagsFirst:
			line.args = words[i:]
			return line, nil
		case flag == nil:
			line.args = append(line.args, word)
			continue
		case takesValue(flag) && !joined:
			if i++; i == len(words) {
				return line, fmt.Errorf("%s needs a value", word)
			}
			word += "=" + words[i]
		}
		line.flags, line.names = append(line.flags, word), append(line.names, flag.Names()[0])
	}
	return line, nil
}

// findFlag finds the flag that word gives, and says whether its value is joined
// to it. A long name takes two dashes, so that `type -json` types.
func findFlag(flags []cli.Flag, word string) (flag cli.Flag, joined bool) {
	given, _, joined := strings.Cut(word, "=")
	for _, flag := range flags {
		for _, name := range flag.Names() {
			if given == "--"+name || len(name) == 1 && given == "-"+name {
				return flag, joined
			}
		}
	}
	return nil, false
}

func takesValue(flag cli.Flag) bool {
	_, isSwitch := flag.(*cli.BoolFlag)
	return !isSwitch
}

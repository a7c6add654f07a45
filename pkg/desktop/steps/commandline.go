package steps

import (
	"fmt"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

// Flag is a flag of a step's command.
type Flag struct {
	Name string
	// Help has the name of the flag's value in backquotes.
	Help, Default string
	IsSwitch      bool
	// Repeats says that each of several uses counts.
	Repeats bool
}

// Flags lists the flags of the kind's command.
func (k *Kind) Flags() (flags []Flag) {
	for _, field := range k.blank().fields {
		if field.arg == "" {
			flags = append(flags, Flag{Name: field.name, Help: field.help, Default: field.defaultHelp, IsSwitch: field.value.isSwitch, Repeats: field.value.repeats})
		}
	}
	return flags
}

// TakesText reports whether the command's last argument is free text, and whether
// a locator stands beside it.
func (k *Kind) TakesText() (takesText, besideLocator bool) {
	f := k.blank()
	return f.text != nil, f.locator != nil
}

// Parse reads and checks the arguments that follow the command and its verb, and
// the values of the flags that were given. A switch's value is true or false. If
// readsStdin is true, the caller is to supply the text with WithText.
func (k *Kind) Parse(args []string, flags map[string][]string) (step api.Step, readsStdin bool, err error) {
	f := k.bindCopy(&step)
	in := parsed{given: map[string]bool{}}
	if err := f.parseFlags(flags, in); err != nil {
		return step, false, err
	}
	if err := f.parseArgs(args, in); err != nil {
		return step, false, err
	}
	if err := f.finishParse(in); err != nil {
		return step, false, err
	}
	variable, _ := SecretOf(step)
	_, err = Check(step)
	return step, f.text != nil && !in.given[f.text.field] && variable == "", err
}

func (f *form) parseFlags(flags map[string][]string, in parsed) error {
	for _, field := range f.fields {
		for _, text := range flags[field.name] {
			if !field.value.isText {
				text = strings.TrimSpace(text) // a file of variables may leave a carriage return
			}
			if field.arg != "" || !field.value.isText && !field.mayBeEmpty && text == "" {
				continue
			}
			if err := field.value.parse(text); err != nil {
				return fmt.Errorf("--%s: %w", field.name, err)
			}
			if field.value.isText && !field.mayBeEmpty && field.value.format() == nil {
				return fmt.Errorf("--%s is empty", field.name)
			}
			in.given[field.name] = true
		}
	}
	return nil
}

func (f *form) parseArgs(args []string, in parsed) error {
	for _, field := range f.fields {
		if field.isOmitted() {
			continue
		}
		if list := field.value.list; list != nil && len(args) > 0 {
			*list, args, in.given[field.name] = args, nil, true
		}
		if text, rest, ok := field.takeArgument(args); ok {
			if err := field.value.parse(text); err != nil {
				return err
			}
			args, in.given[field.name] = rest, true
		}
		if field.required && !in.given[field.name] && !f.isText(field) {
			return f.kind.errNeedsArguments()
		}
	}
	switch {
	case len(args) == 0:
		return nil
	case f.setPoint != nil && !f.locator.IsSet() && !in.given["at"] && !in.given["direction"]: // half a point
		return f.kind.errNeedsArguments()
	}
	return f.errUnexpected(args[0])
}

func (f *form) isText(field field) bool { return f.text != nil && f.text.field == field.name }

func (f field) takeArgument(args []string) (text string, rest []string, ok bool) {
	switch {
	case f.arg == "" || len(args) == 0:
		return "", args, false
	case f.value.takesRest:
		return strings.Join(args, " "), nil, true
	case f.value.take != nil:
		return f.value.take(args)
	}
	return args[0], args[1:], true
}

func (k *Kind) errNeedsArguments() error {
	return api.Errorf(api.Usage, "%s needs %s", k.Command, k.Usage)
}

func (f *form) errUnexpected(arg string) error {
	if f.text.isSecret() || f.text != nil && f.text.variable != nil && *f.text.variable != "" {
		return f.errSecretInArguments()
	}
	if f.locator != nil && f.locator.HasName() {
		return api.Errorf(api.Usage, "%s did not expect %q beside a label", f.kind.Command, arg).
			WithFix(`quote a label or a value of several words: --text "Save As"`)
	}
	return api.Errorf(api.Usage, "%s did not expect %q: it takes %s", f.kind.Command, arg, f.kind.Usage)
}

// CommandLine is the words of the command that does a step. It never holds a
// secret, and is nil for a step that has no kind.
func CommandLine(step api.Step) []string {
	f := formOf(step)
	if f.kind == nil {
		return nil
	}
	command := []string{f.kind.Command}
	if f.kind.Verb != "" {
		command = append(command, f.kind.Verb)
	}
	var args, flags []string
	for _, field := range f.fields {
		switch words := field.value.format(); {
		case len(words) == 0, field.isOmitted(), f.isText(field) && f.text.isSecret():
		case field.arg != "":
			args = append(args, words...)
		case field.value.isSwitch:
			flags = append(flags, "--"+field.name)
		case field.value.repeats:
			for _, word := range words {
				flags = append(flags, "--"+field.name, word)
			}
		default:
			flags = append(flags, "--"+field.name, strings.Join(words, ","))
		}
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		return slices.Concat(command, flags, []string{"--"}, args)
	}
	if f.locator != nil && f.locator.HasName() { // the control comes before its value
		return slices.Concat(command, flags, args)
	}
	return slices.Concat(command, args, flags)
}

package steps

import (
	"cmp"
	"strings"

	"tart-remote/pkg/api"
)

// form is the fields of one step, bound to the places where the step keeps them.
type form struct {
	kind   *Kind
	fields []field
	// afterParse runs once the fields have been read from a command line or JSON.
	afterParse []func(parsed) error
	// checks run after the fields' own, on every step wherever it came from.
	checks []func() error

	// The parts that traces and the command line treat specially, or nil.
	locator *api.Locator
	// window is words of a window's title, or its ref.
	window *string
	// setPoint makes the step act on a point, which it does if locator is not set. nil clears it.
	setPoint func(*api.Point)
	text     *textSource
	// locatorIsOptional reports whether the step can do without a control, and still
	// takes a window and a timeout. It may be nil.
	locatorIsOptional func() bool
}

// field is one setting of a step.
type field struct {
	// name is the flag's name, and the key in the JSON form unless json is set.
	name  string
	value value

	// arg makes the field an argument instead of a flag, and is its placeholder in help.
	arg string
	// help describes a flag. Its word in backquotes names the value.
	help, defaultHelp string

	// json is another key in the JSON form, or notInJSON.
	json string
	// jsonHelp describes the field in the schema.
	jsonHelp string

	// inLocator marks the fields of addLocator, which are described once for all kinds.
	inLocator bool
	required  bool
	// mayBeEmpty says that an empty value, or zero, means something.
	mayBeEmpty bool
	// omit reports whether other fields make this one irrelevant. It is then not
	// written, and takes no argument.
	omit func() bool
}

const notInJSON = "-"

func (f field) jsonKey() string { return cmp.Or(f.json, f.name) }

func (f field) isOmitted() bool { return f.omit != nil && f.omit() }

// parsed says how a step was written.
type parsed struct {
	fromJSON bool
	// given has the names of the fields that were written.
	given map[string]bool
}

func (f *form) add(fields ...field) { f.fields = append(f.fields, fields...) }

func (f *form) onParse(run func(parsed) error) { f.afterParse = append(f.afterParse, run) }

func (f *form) onCheck(check func() error) { f.checks = append(f.checks, check) }

func (f *form) placeholders() string {
	var placeholders []string
	for _, field := range f.fields {
		if field.arg != "" {
			placeholders = append(placeholders, field.arg)
		}
	}
	return strings.Join(placeholders, " ")
}

func (f *form) finishParse(in parsed) error {
	for _, run := range f.afterParse {
		if err := run(in); err != nil {
			return err
		}
	}
	return nil
}

// check also fills in the defaults.
func (f *form) check() error {
	for _, field := range f.fields {
		if field.value.check == nil {
			continue
		}
		if err := field.value.check(); err != nil {
			return err
		}
	}
	for _, check := range f.checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

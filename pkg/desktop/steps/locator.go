package steps

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

// DefaultLocatorTimeout is how long a step waits for its control.
const DefaultLocatorTimeout = 10 * time.Second

// locatorHelp explains LOCATOR in the JSON form.
const locatorHelp = "LOCATOR names one control and waits for it: ref, or any of text, contains, role, id, narrowed by in, window, nth; optional timeout"

// locatorUsage explains LOCATOR in a command's help.
const locatorUsage = "LOCATOR is an @REF from `elements`, or any of --text, --contains, --role and --id,\n" +
	"narrowed by --in, --window and --nth."

// nameFields are the fields of a locator that describe a control.
func nameFields(l *api.Locator) []field {
	return []field{
		{name: "text", value: labelValue(&l.Label), help: "the control whose whole label is `LABEL`", jsonHelp: "in a locator, the whole label"},
		{name: "contains", value: labelValue(&l.Contains), help: "the control whose label holds these whole `WORDS`", jsonHelp: "whole words of the label"},
		{name: "role", value: roleValue(&l.Role), help: "the control has this `ROLE`, such as button", jsonHelp: "such as button"},
		{name: "id", value: labelValue(&l.ID), help: "the control has this accessibility `IDENTIFIER`", jsonHelp: "accessibility identifier"},
		{
			name: "in", value: labelValue(&l.In), help: "look in the smallest row, item, group or dialog that shows `TEXT`",
			jsonHelp: "text of the row, group or dialog around the control",
		},
		windowField(&l.Window),
		{name: "nth", value: numberValue(&l.Nth, "nth", 1, MaxMatches), help: "take match number `N` in reading order, from 1", jsonHelp: "which match, from 1"},
	}
}

func windowField(title *string) field {
	return field{
		name: "window", value: labelValue(title), help: "look in the window whose title holds these `WORDS`",
		defaultHelp: "the front window", jsonHelp: "words of a window's title",
	}
}

// addLocator adds the fields that name a control. Add them before any other argument.
func (f *form) addLocator(l *api.Locator) {
	f.locator, f.window = l, &l.Window
	timeout := timeoutField(&l.Timeout, DefaultLocatorTimeout, "wait this `TIME` for the control")
	isOptional := func() bool { return f.locatorIsOptional != nil && f.locatorIsOptional() }
	timeout.omit = func() bool { return !l.IsSet() && l.Window == "" && !isOptional() }
	ref := field{name: "ref", arg: "LOCATOR", value: refValue(&l.Ref), omit: func() bool { return l.HasName() }, jsonHelp: "from elements, such as @e7"}
	for _, field := range append(nameFields(l), timeout, ref) {
		field.inLocator = true
		f.add(field)
	}
	f.onParse(func(in parsed) error {
		if !in.fromJSON && in.given["timeout"] && timeout.omit() {
			return errors.New("--timeout goes with a locator, such as --text LABEL")
		}
		return nil
	})
	f.onCheck(func() error {
		switch {
		case l.HasName() && l.Ref != "":
			return api.Errorf(api.Usage, "%s takes a label or a ref, not both", f.kind.Command)
		case isOptional() && !l.IsSet() && l.In == "" && l.Nth == 0:
		case !l.HasName() && (l.In != "" || l.Nth != 0):
			return errors.New("in and nth go only with text, contains, role or id")
		case !l.HasName() && l.Window != "" && (l.Ref != "" || f.setPoint == nil):
			return errors.New("window goes only with text, contains, role, id or a point")
		case !l.IsSet() && f.setPoint == nil:
			return api.Errorf(api.Usage, "%s needs a control: its ref, or its text, contains, role or id", f.kind.Command)
		}
		return nil
	})
}

// addLocatorOrPoint is addLocator for a step that can also act on a point.
func (f *form) addLocatorOrPoint(l *api.Locator, at *api.Point) {
	f.addLocator(l)
	f.setPoint = func(point *api.Point) { *at = *cmp.Or(point, &api.Point{}) }
	f.add(field{name: "at", arg: "X Y", value: pointValue(at), omit: func() bool { return l.IsSet() }})
	f.onParse(func(in parsed) error {
		switch {
		case in.fromJSON && countTrue(l.HasName(), in.given["ref"], in.given["at"]) != 1:
			return api.Errorf(api.Usage, "%s takes exactly one of text (or contains, role, id), ref and at", f.kind.Action)
		case !l.IsSet() && !in.given["at"]:
			return f.kind.errNeedsArguments()
		}
		return nil
	})
}

func roleValue(p *api.Role) value {
	return textValue(p, strings.TrimSpace, strings.ToLower).checkedBy(func() error {
		if *p == "" {
			return nil
		}
		return api.CheckChoice("a role", *p, api.Roles()...)
	})
}

// LocatorJSON is what names a control, in the JSON form of a step.
func LocatorJSON(l api.Locator) JSON {
	object := JSON{}
	for _, field := range nameFields(&l) {
		switch words := field.value.format(); {
		case words == nil:
		case field.value.isText:
			object[field.jsonKey()], _ = json.Marshal(words[0]) // a string cannot fail
		default:
			object[field.jsonKey()] = json.RawMessage(words[0])
		}
	}
	return object
}

func countTrue(conditions ...bool) (count int) {
	for _, holds := range conditions {
		if holds {
			count++
		}
	}
	return count
}

var refPattern = regexp.MustCompile(`^@e[1-9][0-9]{0,17}$`)

// refValue takes an argument only if it starts with @. JSON may leave the @ out.
func refValue(p *api.Ref) value {
	v := textValue(p, strings.TrimSpace, strings.ToLower, func(text string) string { return "@" + strings.TrimPrefix(text, "@") })
	v.take = func(args []string) (string, []string, bool) {
		if !strings.HasPrefix(strings.TrimSpace(args[0]), "@") {
			return "", args, false
		}
		return args[0], args[1:], true
	}
	return v.checkedBy(func() error {
		if *p != "" && !refPattern.MatchString(string(*p)) {
			return api.Errorf(api.Usage, "%.40q is not a ref such as @e7", *p).WithFix("take one from `tart-remote elements`")
		}
		return nil
	})
}

// LocatorOf is a step's locator, or zero if it has none.
func LocatorOf(step api.Step) api.Locator {
	if locator := formOf(step).locator; locator != nil {
		return *locator
	}
	return api.Locator{}
}

// WithLocator gives a step that takes a locator another one, with the same timeout.
func WithLocator(step api.Step, locator api.Locator) api.Step {
	return edit(step, func(f *form) {
		if f.locator == nil {
			return
		}
		if locator.Timeout = f.locator.Timeout; locator.IsSet() && f.setPoint != nil {
			f.setPoint(nil)
		}
		*f.locator = locator
	})
}

// WithPoint gives a step of the pointer the point at which it acts if it names no control.
func WithPoint(step api.Step, at api.Point) api.Step {
	return edit(step, func(f *form) {
		if f.setPoint != nil {
			f.setPoint(&at)
		}
	})
}

// WindowOf is the title or the ref by which a step names a window, or empty.
func WindowOf(step api.Step) string {
	if title := formOf(step).window; title != nil {
		return *title
	}
	return ""
}

// HasRef reports whether a step names its control or its window by a ref.
func HasRef(step api.Step) bool {
	return LocatorOf(step).Ref != "" || refPattern.MatchString(WindowOf(step))
}

// WithWindow gives a step that names a window another title.
func WithWindow(step api.Step, title string) api.Step {
	return edit(step, func(f *form) { *f.window = title })
}

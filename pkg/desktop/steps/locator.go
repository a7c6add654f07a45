package steps

import (
	"errors"
	"regexp"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

// DefaultLocatorTimeout is how long a step waits for its control.
const DefaultLocatorTimeout = 10 * time.Second

// addLocator adds the fields that name a control. Add them before any other argument.
func (f *form) addLocator(l *api.Locator) {
	f.locator = l
	timeout := timeoutField(&l.Timeout, DefaultLocatorTimeout, "wait this `TIME` for the control")
	timeout.omit = func() bool { return !l.HasName() }
	f.add(
		field{name: "text", value: labelValue(&l.Label), help: "the control with this `LABEL`"},
		field{
			name: "role", value: textValue(&l.Role, strings.TrimSpace, strings.ToLower),
			help:     "the control has this `ROLE`, such as button; without --text, it is the only one with that role",
			jsonHelp: "narrows a label, such as button",
		},
		timeout,
		field{
			name: "ref", arg: "(@REF | --text LABEL)", value: refValue(&l.Ref), omit: func() bool { return l.HasName() },
			jsonHelp: "from elements, such as @e7",
		},
	)
	f.onParse(func(in parsed) error {
		switch {
		case in.fromJSON && in.given["role"] && !in.given["text"]:
			return errors.New("role goes only with text")
		case !in.fromJSON && in.given["timeout"] && !l.HasName():
			return errors.New("--timeout goes with --text or --role")
		}
		return nil
	})
	f.onCheck(func() error {
		switch {
		case l.HasName() && l.Ref != "":
			return api.Errorf(api.Usage, "%s takes a label or a ref, not both", f.kind.Command)
		case !l.IsSet() && f.point == nil:
			return api.Errorf(api.Usage, "%s needs a control's label or ref", f.kind.Command)
		}
		return nil
	})
}

// addLocatorOrPoint is addLocator for a step that can also act on a point.
func (f *form) addLocatorOrPoint(l *api.Locator, at *api.Point) {
	f.addLocator(l)
	f.point = at
	f.add(field{name: "at", arg: "X Y", value: pointValue(at), omit: func() bool { return l.IsSet() }})
	f.onParse(func(in parsed) error {
		switch {
		case in.fromJSON && countTrue(in.given["text"], in.given["ref"], in.given["at"]) != 1:
			return api.Errorf(api.Usage, "%s takes exactly one of text, ref and at", f.kind.Action)
		case !l.IsSet() && !in.given["at"]:
			return f.kind.errNeedsArguments()
		}
		return nil
	})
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

// WithoutRef makes a step repeatable. A ref means nothing to a later run, so the
// name of the control that it found takes its place, or else the point if the step takes one.
func WithoutRef(step api.Step, found api.Outcome) api.Step {
	return edit(step, func(f *form) {
		switch l := f.locator; {
		case l == nil || l.Ref == "":
		case found.Label != "" || found.Role != "":
			l.Ref, l.Label, l.Role = "", found.Label, found.Role
		case found.At != nil && f.point != nil:
			l.Ref, *f.point = "", *found.At
		}
	})
}

package steps

import (
	"errors"

	"tart-remote/pkg/api"
)

// checkKinds read a control, and change nothing.
func checkKinds() []*Kind {
	return []*Kind{{
		Field: "Get", Command: "get", Effect: Reads,
		Summary:  "print a control's value, or else its text",
		Details:  "A check box gives checked, unchecked or mixed. A password is never printed.",
		JSONHelp: "LOCATOR (returns its value, or else its text)",
		Examples: []api.Step{{Get: &api.Locator{Label: "Full name"}}},
		define:   defineAs((*form).addLocator),
	}, {
		Field: "Expect", Command: "expect", Effect: Waits, Usage: "LOCATOR | --image FILE [LOCATOR]",
		Summary: "wait until a control exists or has a value or a state, or the screen matches a picture",
		Details: "It exits 5 with what it expected and what it got. The control may be scrolled out of\n" +
			"view. Without --count or --absent, exactly one must match.\n\n" +
			"--image waits for the screen to rest. It forgives a caret, and 8 of 255 in each colour of\n" +
			"a pixel; one pixel that is further off fails.",
		JSONHelp: "LOCATOR",
		Examples: []api.Step{
			{Expect: &api.Expect{Locator: api.Locator{Label: "Country"}, Value: "France", HasValue: true, Enabled: true}},
			{Expect: &api.Expect{Locator: api.Locator{Label: "Newsletter"}, Checked: true, Focused: true}},
			{Expect: &api.Expect{Locator: api.Locator{Label: "Gift wrap"}, Unchecked: true, Disabled: true}},
			{Expect: &api.Expect{Locator: api.Locator{Contains: "unread"}, Count: 2}},
			{Expect: &api.Expect{Locator: api.Locator{Label: "Error"}, Absent: true}},
			{Expect: &api.Expect{Image: api.ExpectedImage{Path: "cart.png", Region: &api.Rect{X: 10, Y: 10, Width: 400, Height: 300}, Masks: []api.Mask{"Full name", "300,20,110,30"}}}},
			{Expect: &api.Expect{Locator: api.Locator{Window: "Users"}, Image: api.ExpectedImage{Path: "users.png"}}},
		},
		define: defineAs(defineExpect),
	}}
}

func defineExpect(f *form, expect *api.Expect) {
	f.addLocator(&expect.Locator)
	f.add(
		field{name: "value", value: restValue(&expect.Value), mayBeEmpty: true, omit: func() bool { return !expect.HasValue }, help: "its value, or else its text, is `VALUE`"},
		field{name: "checked", value: switchValue(&expect.Checked), help: "it is checked"},
		field{name: "unchecked", value: switchValue(&expect.Unchecked), help: "it can be checked, and is not"},
		field{name: "enabled", value: switchValue(&expect.Enabled), help: "it is enabled"},
		field{name: "disabled", value: switchValue(&expect.Disabled), help: "it is disabled"},
		field{name: "focused", value: switchValue(&expect.Focused), help: "it has the keyboard's focus"},
		field{
			name: "count", value: numberValue(&expect.Count, "the count", 0, MaxMatches), mayBeEmpty: true,
			help: "exactly this `NUMBER` of controls match", jsonHelp: "matches to expect",
		},
		field{name: "absent", value: switchValue(&expect.Absent), help: "no control matches"},
	)
	f.addImage(&expect.Image)
	f.onParse(func(in parsed) error {
		expect.HasValue = in.given["value"]
		expect.Absent = expect.Absent || in.given["count"] && expect.Count == 0
		return nil
	})
	f.onCheck(func() error {
		switch {
		case expect.Image.Path != "" && (expect.AsksState() || expect.Count > 0 || expect.Absent):
			return errors.New("--image goes with no other condition")
		case countTrue(expect.AsksState(), expect.Count > 0, expect.Absent) > 1:
			return errors.New("count and absent go with no other condition")
		case expect.Checked && expect.Unchecked, expect.Enabled && expect.Disabled:
			return errors.New("the conditions contradict each other")
		case expect.Count > 0 && (expect.Nth > 0 || expect.Ref != ""):
			return errors.New("count does not go with nth or a ref, which name one control")
		}
		return nil
	})
}

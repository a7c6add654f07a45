package apps_test

import "strings"

var reselectCases = []pageCase{
	// Firefox crashes if it is asked for the selected child of a list that has just closed.
	{"select-again-and-again", `<label>Plan <select><option>Free<option>Pro</select></label>`, func(p page) {
		if !strings.Contains(p.tab.Text(p.t, "navigator.userAgent"), "Firefox") {
			p.t.Skip("only Firefox crashes")
		}
		plan := p.ref("combobox", "Plan", 0)
		for range 4 {
			p.does("select", plan, "Pro")
			p.does("select", plan, "Free")
		}
	}},
}

package steps

import (
	"errors"
	"strings"
	"unicode"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

// controlKinds set a control as a person would, and read the result back.
func controlKinds() []*Kind {
	return []*Kind{{
		Field: "Fill", Command: "fill", Effect: Input,
		Summary: "replace a field's text, or set a slider or a spin box, and read it back",
		Details: "An empty VALUE clears the field, and with none it takes stdin. A spreadsheet's cell is\n" +
			"named by its address, as in --text B2.",
		JSONHelp: "LOCATOR, value (replaces the text; also for a slider)",
		Examples: []api.Step{
			{Fill: &api.Fill{Locator: api.Locator{Label: "Full name"}, Value: "Ada Lovelace"}},
			{Fill: &api.Fill{Locator: api.Locator{Label: "Password"}, Secret: true, Variable: "APP_PASSWORD"}},
		},
		define: defineAs(func(f *form, fill *api.Fill) {
			f.addLocator(&fill.Locator)
			f.addText(field{name: "value", arg: "[VALUE]", required: true, mayBeEmpty: true}, &fill.Value, func() error {
				fill.Value = strings.ReplaceAll(fill.Value, "\r\n", "\n")
				return keys.CheckText(fill.Value)
			})
			f.addSecret(&fill.Secret, &fill.Variable)
		}),
	}, {
		Field: "Select", Command: "select", Effect: Input,
		Summary:  "pick an option of a combo box or a list, and read it back",
		Details:  "OPTION is a whole label. Nothing is done if it is selected already.",
		JSONHelp: "LOCATOR, option",
		Examples: []api.Step{{Select: &api.Select{Locator: api.Locator{Label: "Country"}, Option: "Japan"}}},
		define: defineAs(func(f *form, choice *api.Select) {
			f.addLocator(&choice.Locator)
			f.add(field{name: "option", arg: "OPTION", required: true, value: requiredLabel(&choice.Option, "the option")})
		}),
	}, {
		Field: "Check", Command: "check", Effect: Input,
		Summary:  "turn a check box, a switch or a radio button on, unless it is on",
		JSONHelp: "LOCATOR",
		Examples: []api.Step{{Check: &api.Locator{Label: "Accept terms"}}},
		define:   defineAs((*form).addLocator),
	}, {
		Field: "Uncheck", Command: "uncheck", Effect: Input,
		Summary:  "turn a check box or a switch off, unless it is off",
		JSONHelp: "LOCATOR",
		Examples: []api.Step{{Uncheck: &api.Locator{Label: "Newsletter"}}},
		define:   defineAs((*form).addLocator),
	}, {
		Field: "Menu", Command: "menu", Effect: Input,
		Summary:  "pick an item of the menu bar, or of the open context menu",
		Details:  "Each ITEM is a whole label. If one cannot be picked, the menus are closed again.",
		Examples: []api.Step{{Menu: &api.Menu{Items: []string{"File", "Save As"}}}, {Menu: &api.Menu{Items: []string{"File", "Save As"}, Window: "Users", Timeout: DefaultWaitTimeout}}},
		define: defineAs(func(f *form, menu *api.Menu) {
			f.window = &menu.Window
			f.add(
				field{name: "items", arg: "ITEM...", required: true, value: labelsValue(&menu.Items), jsonHelp: "from the menu bar or the open context menu"},
				windowField(&menu.Window),
				timeoutField(&menu.Timeout, DefaultLocatorTimeout, "wait this `TIME` for each item"),
			)
		}),
	}, {
		Field: "ChooseFile", Command: "choose-file", Action: "choose_file", Effect: Input,
		Summary: "complete the open or save dialog",
		Details: "PATH is in the guest, and a relative one starts at the home folder. It fails if a file\n" +
			"to open does not exist, or if the app asks whether to replace one.",
		JSONHelp: "path (completes the open or save dialog)",
		Examples: []api.Step{{ChooseFile: &api.ChooseFile{Path: "/tmp/photo.png"}}, {ChooseFile: &api.ChooseFile{Path: "Documents/report.pdf", Timeout: DefaultWaitTimeout}}},
		define: defineAs(func(f *form, choice *api.ChooseFile) {
			f.add(
				field{name: "path", arg: "PATH", required: true, value: pathValue(&choice.Path), jsonHelp: "in the guest"},
				timeoutField(&choice.Timeout, DefaultLocatorTimeout, "wait this `TIME` for the dialog"),
			)
		}),
	}}
}

func pathValue(p *string) value {
	return textValue(p).checkedBy(func() error {
		switch {
		case *p == "":
			return errors.New("the path is empty")
		case strings.ContainsFunc(*p, unicode.IsControl):
			return errors.New("a path with a newline, a tab or another control character cannot be typed into a dialog")
		}
		return keys.CheckText(*p)
	})
}

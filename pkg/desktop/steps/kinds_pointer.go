package steps

import (
	"slices"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

// The limits and defaults of the pointer's steps.
const (
	MaxClicks      = 10
	MaxNotches     = 1000
	DefaultNotches = 3
)

func pointerKinds() []*Kind {
	return []*Kind{{
		Field: "Click", Command: "click", Effect: Input, Usage: "X Y | @REF | --text LABEL",
		Summary: "click at a point, or on a control by its label or ref",
		Details: "A point is a pixel of a screenshot. With a label, it waits for the control and prefers\n" +
			"an exact match. If several controls match, it lists them and fails. `elements` gives refs.",
		JSONHelp: "one of text (a label; waits for it), ref, at",
		Examples: []api.Step{
			{Click: &api.Click{Locator: api.Locator{Label: "Save As", Role: "button", Timeout: DefaultWaitTimeout}}},
			{Click: &api.Click{Locator: api.Locator{Ref: "@e1"}, Button: api.Right}},
			{Click: &api.Click{At: api.Point{X: 640, Y: 400}, Count: 2, Modifiers: []api.Key{api.Cmd, api.Shift}}},
		},
		define: defineAs(func(f *form, click *api.Click) {
			f.addLocatorOrPoint(&click.Locator, &click.At)
			f.add(field{
				name: "button", value: choiceValue(&click.Button, "button", api.Left, api.Left, api.Right, api.Middle),
				help: "the `BUTTON`: left, right or middle", defaultHelp: string(api.Left),
			}, field{
				name: "count", value: countValue(&click.Count, "clicks", 1, MaxClicks),
				help: "the `NUMBER` of clicks; 2 is a double click", defaultHelp: "1", jsonHelp: "clicks",
			}, field{
				name: "mod", json: "modifiers", value: modifiersValue(&click.Modifiers),
				help: "hold these `MODIFIERS` down, as in cmd,shift", jsonHelp: "such as cmd,shift",
			})
		}),
	}, {
		Field: "Move", Command: "move", Effect: Input,
		Summary:  "move the pointer",
		Examples: []api.Step{{Move: &api.Point{X: 640, Y: 400}}},
		define: defineAs(func(f *form, to *api.Point) {
			f.add(field{name: "at", arg: "X Y", required: true, value: pointValue(to)})
		}),
	}, {
		Field: "Drag", Command: "drag", Effect: Input,
		Summary:  "drag with the left button",
		Examples: []api.Step{{Drag: &api.Drag{From: api.Point{X: 100, Y: 200}, To: api.Point{X: 500, Y: 250}}}},
		define: defineAs(func(f *form, drag *api.Drag) {
			f.add(
				field{name: "at", arg: "X1 Y1", required: true, value: pointValue(&drag.From)},
				field{name: "to", arg: "X2 Y2", required: true, value: pointValue(&drag.To)},
			)
		}),
	}, {
		Field: "Scroll", Command: "scroll", Effect: Input,
		Summary: "turn the wheel N notches, 3 by default",
		Examples: []api.Step{
			{Scroll: &api.Scroll{Direction: api.ScrollDown}},
			{Scroll: &api.Scroll{Direction: api.ScrollUp, Notches: 10, At: &api.Point{X: 640, Y: 400}}},
		},
		define: defineAs(func(f *form, scroll *api.Scroll) {
			f.add(field{
				name: "direction", arg: "up|down|left|right", required: true,
				value: choiceValue(&scroll.Direction, "direction", "", api.ScrollUp, api.ScrollDown, api.ScrollLeft, api.ScrollRight),
			}, field{
				name: "count", arg: "[N]", value: countValue(&scroll.Notches, "notches", DefaultNotches, MaxNotches),
				jsonHelp: "notches of the wheel",
			}, field{
				name: "at", value: optionalPointValue(&scroll.At),
				help: "scroll at the point `X,Y`", defaultHelp: "where the pointer is",
			})
		}),
	}}
}

func modifiersValue(p *[]api.Key) value {
	return value{
		parse: func(text string) (err error) {
			*p, err = keys.ParseModifiers(text)
			return err
		},
		format: func() (names []string) {
			for _, modifier := range *p {
				names = append(names, string(modifier))
			}
			return names
		},
		check: func() error {
			*p = slices.Compact(slices.Sorted(slices.Values(*p)))
			for _, modifier := range *p {
				if err := api.CheckChoice("a modifier", modifier, api.Modifiers()...); err != nil {
					return err
				}
			}
			return nil
		},
		schema: typed("string"),
	}
}

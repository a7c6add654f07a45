package steps

import (
	"errors"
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
		Field: "Click", Command: "click", Effect: Input, Usage: "X Y | LOCATOR",
		Summary: "click at a point, or on a control",
		Details: "A point is a pixel of a screenshot, or with --window counts from that window's top left\n" +
			"corner. A control is scrolled into view, and awaited until a click would reach it. If\n" +
			"none or several match, the error lists the nearest.",
		JSONHelp: "LOCATOR or at",
		Examples: []api.Step{
			{Click: &api.Click{Locator: api.Locator{Label: "Save As", Role: "button", Timeout: DefaultWaitTimeout}}},
			{Click: &api.Click{Locator: api.Locator{Label: "Delete", In: "Bob", Window: "Users"}}},
			{Click: &api.Click{Locator: api.Locator{Contains: "unread", Nth: 2}}},
			{Click: &api.Click{Locator: api.Locator{Ref: "@e1"}, Button: api.Right}},
			{Click: &api.Click{Locator: api.Locator{Window: "Users"}, At: api.Point{X: 40, Y: 30}}},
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
		Field: "Move", Command: "move", Effect: Input, Usage: "X Y | LOCATOR",
		Summary:  "move the pointer to a point, or onto a control",
		JSONHelp: "LOCATOR or at",
		Examples: []api.Step{{Move: &api.Move{Point: api.Point{X: 640, Y: 400}}}, {Move: &api.Move{Locator: api.Locator{ID: "help"}}}},
		define:   defineAs(func(f *form, move *api.Move) { f.addLocatorOrPoint(&move.Locator, &move.Point) }),
	}, {
		Field: "Drag", Command: "drag", Effect: Input, Usage: "X1 Y1 X2 Y2 | LOCATOR --to LABEL",
		Summary:  "drag with the left button",
		Details:  "Either end may be a point or a control. Both must fit on the screen at once.",
		JSONHelp: "LOCATOR or at; to_text or to",
		Examples: []api.Step{
			{Drag: &api.Drag{From: api.Point{X: 100, Y: 200}, To: api.Point{X: 500, Y: 250}}},
			{Drag: &api.Drag{Locator: api.Locator{Label: "notes.txt"}, ToLabel: "Trash"}},
		},
		define: defineAs(defineDrag),
	}, {
		Field: "Scroll", Command: "scroll", Effect: Input, Usage: "[LOCATOR] up|down|left|right [N]",
		Summary:  "turn the wheel N notches, 3 by default",
		JSONHelp: "direction; optional LOCATOR or at, count",
		Examples: []api.Step{
			{Scroll: &api.Scroll{Direction: api.ScrollDown}},
			{Scroll: &api.Scroll{Direction: api.ScrollUp, Notches: 10, At: &api.Point{X: 640, Y: 400}}},
			{Scroll: &api.Scroll{Direction: api.ScrollDown, Locator: api.Locator{Role: api.RoleList}}},
		},
		define: defineAs(defineScroll),
	}}
}

func defineDrag(f *form, drag *api.Drag) {
	f.addLocatorOrPoint(&drag.Locator, &drag.From)
	f.add(field{
		name: "to", json: "to_text", value: labelValue(&drag.ToLabel),
		help: "drop on the control whose whole label is `LABEL`", jsonHelp: "whole label of the control to drop on",
	}, field{
		name: "end", json: "to", arg: "X2 Y2", required: true, value: pointValue(&drag.To), omit: func() bool { return drag.ToLabel != "" },
	})
	f.onParse(func(in parsed) error {
		if in.given["to"] && in.given["end"] {
			return errors.New("drag takes to_text or to, not both")
		}
		return nil
	})
}

func defineScroll(f *form, scroll *api.Scroll) {
	f.addLocator(&scroll.Locator)
	f.setPoint = func(point *api.Point) { scroll.At = point }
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
	f.onCheck(func() error {
		if scroll.IsSet() && scroll.At != nil {
			return errors.New("scroll takes a control or a point, not both")
		}
		if !scroll.IsSet() && scroll.At == nil && scroll.Window != "" {
			return errors.New("scroll takes a window only with a control or a point")
		}
		return nil
	})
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
		schema: respelled("string", respellModifiers),
	}
}

package steps

import (
	"errors"
	"strings"
	"unicode/utf8"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

// MaxClipboard is in bytes. Package keys has the limits of typing.
const MaxClipboard = 1 << 20

func keyboardKinds() []*Kind {
	return []*Kind{{
		Field: "Type", Command: "type", Effect: Input,
		Summary: "type text into the focused control",
		Details: "Words are joined by spaces. With no TEXT it types stdin. A newline presses Return.\n" +
			"Quote a text that holds a flag, or put it after --.",
		Examples: []api.Step{
			{Type: &api.Typing{Text: "Hello, world"}},
			{Type: &api.Typing{Text: "Grüße", Paste: true}},
			{Type: &api.Typing{Secret: true, Variable: "APP_PASSWORD"}},
		},
		define: defineAs(func(f *form, typing *api.Typing) {
			f.addText(field{name: "text", arg: "[TEXT...]", required: true}, &typing.Text, func() error {
				typing.Text = strings.ReplaceAll(typing.Text, "\r\n", "\n")
				return keys.CheckText(typing.Text)
			})
			f.add(field{
				name: "paste", value: switchValue(&typing.Paste),
				help: "send all of the text through the guest's clipboard",
			})
			f.addSecret(&typing.Secret, &typing.Variable)
		}),
	}, {
		Field: "Keys", Command: "key", Effect: Input,
		Summary:  "press keys, as in cmd+shift+a, Return, or kd:cmd t:a ku:cmd",
		Details:  "Chords are pressed one after another. Every key is released at the end.",
		Examples: []api.Step{{Keys: mustParseKeys("cmd+s")}, {Keys: mustParseKeys("t:yes w:200 return")}},
		define: defineAs(func(f *form, strokes *[]api.Stroke) {
			f.add(field{
				name: "keys", arg: "KEYS...", required: true, value: strokesValue(strokes),
				jsonHelp: "such as cmd+s, or several: tab tab return",
			})
		}),
	}, {
		Field: "SetClipboard", Command: "clipboard", Verb: "set", Action: "set_clipboard", Effect: Input, Usage: "get, or set [TEXT...]",
		Summary:  "read or set the text of the guest's clipboard",
		Details:  "With no TEXT, set takes stdin.",
		JSONHelp: "text",
		Examples: []api.Step{{SetClipboard: &api.Clip{Text: "some text"}}},
		define: defineAs(func(f *form, clip *api.Clip) {
			f.addText(field{name: "text", arg: "[TEXT...]"}, &clip.Text, func() error {
				if !utf8.ValidString(clip.Text) || strings.Contains(clip.Text, "\x00") {
					return errors.New("the clipboard takes only valid UTF-8 text with no NUL characters")
				}
				return api.CheckRange("the clipboard's length in bytes", len(clip.Text), 0, MaxClipboard)
			})
		}),
	}}
}

func strokesValue(p *[]api.Stroke) value {
	return value{
		parse: func(text string) (err error) {
			*p, err = keys.Parse(text)
			return err
		},
		format:    func() []string { return []string{keys.Format(*p)} },
		check:     func() error { return keys.Check(*p) },
		schema:    respelled("string", respellKeys),
		takesRest: true,
	}
}

func mustParseKeys(text string) []api.Stroke {
	strokes, err := keys.Parse(text)
	if err != nil {
		panic(err)
	}
	return strokes
}

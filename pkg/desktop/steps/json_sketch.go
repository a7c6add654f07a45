package steps

import (
	"encoding/json"
	"slices"
	"strings"
)

// Text is a string in JSON.
func Text(text string) json.RawMessage {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string cannot fail
	return json.RawMessage(strings.TrimSpace(quoted.String()))
}

// JSONKey is the key in the JSON form that stands for a step's flag.
func JSONKey(flag string) (key string, ok bool) {
	for _, kind := range jsonKinds() {
		if field, ok := kind.blank().jsonFlag(flag); ok {
			return field.jsonKey(), true
		}
	}
	return "", false
}

func (f *form) jsonFlag(name string) (_ field, ok bool) {
	fields := f.jsonFields()
	i := slices.IndexFunc(fields, func(f field) bool { return f.arg == "" && f.name == name })
	if i < 0 {
		return field{}, false
	}
	return fields[i], true
}

// SketchJSON is the JSON form of a command line in advice, which may lack
// arguments or have placeholders for them, and so is not checked.
func SketchJSON(words []string) (_ JSON, ok bool) {
	for _, kind := range jsonKinds() {
		if name := strings.Fields(kind.Command + " " + kind.Verb); slices.Equal(name, words[:min(len(name), len(words))]) {
			return kind.blank().sketch(words[len(name):])
		}
	}
	return nil, false
}

func (f *form) sketch(words []string) (_ JSON, ok bool) {
	object := JSON{actionKey: Text(f.kind.Action)}
	args := slices.DeleteFunc(f.jsonFields(), func(f field) bool { return f.arg == "" || f.inLocator || f.value.point != nil })
	for ; len(words) > 0; words = words[1:] {
		name, isFlag := strings.CutPrefix(words[0], "--")
		switch flag, known := f.jsonFlag(name); {
		case isFlag && known && flag.value.isSwitch:
			object[flag.jsonKey()] = json.RawMessage("true")
		case isFlag && known && len(words) > 1:
			object[flag.jsonKey()], words = Text(words[1]), words[1:]
		case isFlag || len(args) == 0:
			return nil, false
		case args[0].value.takesRest:
			object[args[0].jsonKey()] = Text(strings.Join(words, " "))
			return object, true
		default:
			object[args[0].jsonKey()], args = Text(words[0]), args[1:]
		}
	}
	return object, true
}

package steps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/google/jsonschema-go/jsonschema"

	"tart-remote/pkg/api"
)

// JSON is a step as a model writes it: {"action": "click", "text": "Save"}. All
// kinds share one flat object, because not every model takes a schema with alternatives.
type JSON map[string]json.RawMessage

const actionKey = "action"

func jsonKinds() []*Kind {
	return slices.DeleteFunc(Kinds(), func(k *Kind) bool { return k.CommandLineOnly })
}

func (f *form) jsonFields() []field {
	return slices.DeleteFunc(slices.Clone(f.fields), func(f field) bool { return f.json == notInJSON })
}

// Parse reads and checks the step.
func (j JSON) Parse() (api.Step, error) {
	var step api.Step
	var action string
	_ = json.Unmarshal(j[actionKey], &action) // what is not a string matches no kind
	kinds := jsonKinds()
	i := slices.IndexFunc(kinds, func(k *Kind) bool { return k.Action == action })
	if i < 0 {
		return step, api.Errorf(api.Usage, "there is no action %.40q", action)
	}
	if err := kinds[i].bindCopy(&step).parseJSON(j); err != nil {
		return step, api.Errorf(api.Usage, "%w", err)
	}
	_, err := Check(step)
	return step, err
}

// has does not count an empty value, which models write for a field they do not mean.
func (j JSON) has(key string) bool {
	var decoded any
	return json.Unmarshal(j[key], &decoded) == nil && decoded != nil && !isEmpty(reflect.ValueOf(decoded))
}

// gives reports whether the object sets a field.
func (j JSON) gives(f field) bool {
	raw := j[f.jsonKey()]
	return j.has(f.jsonKey()) || f.mayBeEmpty && raw != nil && string(raw) != "null"
}

func (f *form) parseJSON(object JSON) error {
	fields := f.jsonFields()
	var keys []string
	for _, field := range fields {
		keys = append(keys, field.jsonKey())
	}
	// No field is ignored: a model that gives type a ref believes that the text goes there.
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if key != actionKey && object.has(key) && !slices.Contains(keys, key) {
			return fmt.Errorf("%s has no %s; it takes %s", f.kind.Action, key, strings.Join(keys, ", "))
		}
	}
	if err := object.checkNegations(); err != nil {
		return err
	}
	in := parsed{fromJSON: true, given: map[string]bool{}}
	for _, field := range fields {
		switch key := field.jsonKey(); {
		case object.gives(field):
			if err := field.value.fromJSON(object[key]); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			in.given[field.name] = true
		case field.required && !field.isOmitted():
			return fmt.Errorf("%s needs %s", f.kind.Action, key)
		}
	}
	return f.finishParse(in)
}

// fromJSON also checks the value, so that an error can name its field.
func (v value) fromJSON(raw json.RawMessage) (err error) {
	var text string
	if v.decode != nil {
		err = v.decode(raw)
	} else if err = json.Unmarshal(raw, &text); err == nil {
		err = v.parse(text)
	}
	if err != nil || v.check == nil {
		return err
	}
	return v.check()
}

// Schema describes JSON. It fails if two kinds give one key different types.
func Schema() (*jsonschema.Schema, error) {
	action := &jsonschema.Schema{Type: "string"}
	schema := &jsonschema.Schema{
		Type: "object", Required: []string{actionKey}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
		Properties: map[string]*jsonschema.Schema{actionKey: action}, PropertyOrder: []string{actionKey},
	}
	help := map[string][]string{}
	for _, kind := range jsonKinds() {
		action.Enum = append(action.Enum, kind.Action)
		for _, field := range kind.blank().jsonFields() {
			key, property := field.jsonKey(), field.value.schema()
			if text := cmp.Or(field.jsonHelp, property.Description); text != "" && !slices.Contains(help[key], text) {
				help[key] = append(help[key], text)
			}
			property.Description = strings.Join(help[key], ", or ")
			switch earlier := schema.Properties[key]; {
			case earlier == nil:
				schema.PropertyOrder = append(schema.PropertyOrder, key)
			case earlier.Type != property.Type, !reflect.DeepEqual(earlier.Items, property.Items), !slices.Equal(earlier.Enum, property.Enum):
				return nil, fmt.Errorf("the key %q of %s has another type in an earlier kind of step", key, kind.Action)
			}
			schema.Properties[key] = property
		}
	}
	return schema, nil
}

// DescribeJSON has a line for each action, with the fields that it takes.
func DescribeJSON() string {
	lines := []string{locatorHelp}
	for _, kind := range jsonKinds() {
		described := strings.FieldsFunc(kind.JSONHelp, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
		var required, optional []string
		if kind.JSONHelp != "" {
			required = append(required, kind.JSONHelp)
		}
		for _, field := range kind.blank().jsonFields() {
			switch key := field.jsonKey(); {
			case slices.Contains(described, key), field.inLocator:
			case field.required:
				required = append(required, key)
			default:
				optional = append(optional, key)
			}
		}
		line := kind.Action + ": " + strings.Join(required, ", ")
		if len(optional) > 0 {
			line += "; optional " + strings.Join(optional, ", ")
		}
		lines = append(lines, strings.Replace(line, ": ;", ":", 1))
	}
	return strings.Join(lines, "\n")
}

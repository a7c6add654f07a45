package steps

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/label"
)

// The limits that several steps share.
const (
	MaxLabel     = 1000 // characters
	MaxTimeout   = time.Hour
	MaxMenuDepth = 20
	// MaxMatches limits --nth and --count.
	MaxMatches = 1_000_000
)

// value reads, writes and checks one variable of a step.
type value struct {
	// parse sets it from the command line.
	parse func(text string) error
	// format returns its words, or none if it is unset. A flag joins them with commas.
	format func() []string
	// take splits an argument's text off args. By default that is the first word.
	take func(args []string) (text string, rest []string, ok bool)
	// check fills in the default, and refuses a bad value. It may be nil.
	check func() error

	// schema is its type in the JSON form.
	schema func() *jsonschema.Schema
	// decode sets it from JSON. By default a string is given to parse.
	decode func(json.RawMessage) error

	isSwitch bool
	// repeats says that its flag may be given several times, once for each word of format.
	repeats bool
	// isText says that an empty flag is an error. Other empty flags count as absent.
	isText bool
	// takesRest says that it takes all the arguments that are left, as one text.
	takesRest bool
	// list is the variable, if that takes each of the arguments that are left.
	list *[]string
	// point is the variable, if that is a point.
	point *api.Point
}

func typed(name string) func() *jsonschema.Schema {
	return func() *jsonschema.Schema { return &jsonschema.Schema{Type: name} }
}

// scalar is a value that is written as one word, and is unset when it is zero.
func scalar[T comparable](p *T, parse func(string) (T, error), format func(T) string) value {
	return value{
		parse: func(text string) (err error) {
			*p, err = parse(text)
			return err
		},
		format: func() []string {
			if *p == *new(T) {
				return nil
			}
			return []string{format(*p)}
		},
		schema: typed("string"),
	}
}

func asString[T ~string](text T) string { return string(text) }

func (v value) checkedBy(check func() error) value {
	v.check = check
	return v
}

// textValue is a string, which clean may tidy as it is read.
func textValue[T ~string](p *T, clean ...func(string) string) value {
	v := scalar(p, func(text string) (T, error) {
		for _, apply := range clean {
			text = apply(text)
		}
		return T(text), nil
	}, asString)
	v.isText = true
	return v
}

// restValue is all the remaining arguments, joined by spaces. It is written even if empty.
func restValue(p *string) value {
	v := textValue(p)
	v.takesRest, v.format = true, func() []string { return []string{*p} }
	return v
}

// labelValue is text to look for on the screen.
func labelValue(p *string) value {
	return textValue(p).checkedBy(func() error { return CheckLabel(*p) })
}

// labelsValue is a list of labels, with at least one.
func labelsValue(p *[]string) value {
	return value{
		list:   p,
		format: func() []string { return *p },
		decode: func(raw json.RawMessage) error { return json.Unmarshal(raw, p) },
		schema: func() *jsonschema.Schema { return &jsonschema.Schema{Type: "array", Items: typed("string")()} },
		check: func() error {
			for _, item := range *p {
				if err := CheckLabel(cmp.Or(item, " ")); err != nil {
					return err
				}
			}
			return api.CheckRange("the number of labels", len(*p), 1, MaxMenuDepth)
		},
	}
}

// requiredLabel is a labelValue that a step cannot do without. what names it in errors.
func requiredLabel(p *string, what string) value {
	return textValue(p).checkedBy(func() error {
		if *p == "" {
			return errors.New(what + " is empty")
		}
		return CheckLabel(*p)
	})
}

// CheckLabel checks text that is to be looked for on the screen.
func CheckLabel(text string) error {
	if text != "" && label.Key(text) == "" {
		return errors.New("the text to look for is blank")
	}
	return api.CheckRange("the length of the text to look for", utf8.RuneCountInString(text), 0, MaxLabel)
}

func switchValue(p *bool) value {
	v := scalar(p, strconv.ParseBool, strconv.FormatBool)
	v.isSwitch, v.schema = true, typed("boolean")
	v.decode = func(raw json.RawMessage) error { return json.Unmarshal(raw, p) }
	return v
}

// numberValue is a whole number from least to most, or zero if it is unset.
func numberValue(p *int, what string, least, most int) value {
	v := scalar(p, func(text string) (int, error) { return api.ParseNumber(text, least, most) }, strconv.Itoa)
	v.schema = typed("integer")
	v.decode = func(raw json.RawMessage) error { return json.Unmarshal(raw, p) }
	return v.checkedBy(func() error { return api.CheckRange(what, cmp.Or(*p, least), least, most) })
}

// countValue is a number from 1 to most. things is what it counts, in the plural.
func countValue(p *int, things string, fallback, most int) value {
	return numberValue(p, things, 1, most).checkedBy(func() error {
		*p = cmp.Or(*p, fallback)
		return api.CheckRange("the count of "+things, *p, 1, most)
	})
}

// choiceValue is one of choices, in any letter case. An empty fallback means that there is none.
func choiceValue[T ~string](p *T, noun string, fallback T, choices ...T) value {
	v := scalar(p, func(text string) (T, error) { return api.ParseChoice("the "+noun, text, choices...) }, asString)
	v.schema = func() *jsonschema.Schema {
		schema := &jsonschema.Schema{Type: "string"}
		for _, choice := range choices {
			schema.Enum = append(schema.Enum, string(choice))
		}
		return schema
	}
	return v.checkedBy(func() error {
		*p = cmp.Or(*p, fallback)
		return api.CheckChoice("a "+noun, *p, choices...)
	})
}

// timeoutField is --timeout, which the JSON form gives in seconds.
func timeoutField(p *time.Duration, fallback time.Duration, help string) field {
	v := scalar(p, api.ParseDuration, time.Duration.String)
	v.schema = SecondsSchema
	v.decode = func(raw json.RawMessage) (err error) {
		var seconds Seconds
		if err := json.Unmarshal(raw, &seconds); err != nil {
			return err
		}
		*p, err = seconds.Duration()
		return err
	}
	v.check = func() error {
		*p = cmp.Or(*p, fallback)
		return api.CheckRange("the timeout", *p, 0, MaxTimeout)
	}
	return field{
		name: "timeout", value: v, help: help, defaultHelp: fallback.String(),
		jsonHelp: "seconds; clients may give up on the whole call at 60",
	}
}

// Seconds is a timeout in JSON.
type Seconds float64

// Duration refuses a timeout below zero or above MaxTimeout.
func (s Seconds) Duration() (time.Duration, error) {
	if s < 0 || float64(s) > MaxTimeout.Seconds() {
		return 0, api.Errorf(api.Usage, "a timeout is 0 to %g seconds, not %g", MaxTimeout.Seconds(), s)
	}
	return time.Duration(s * Seconds(time.Second)), nil
}

// pointValue is written as "X Y" or "X,Y", and in JSON as [x, y].
func pointValue(p *api.Point) value {
	v := optionalPointValue(&p)
	v.parse = func(text string) (err error) {
		*p, err = api.ParsePoint(text)
		return err
	}
	v.decode = func(raw json.RawMessage) (err error) {
		*p, err = decodePoint(raw)
		return err
	}
	return v
}

// optionalPointValue is a pointValue that is unset when it is nil.
func optionalPointValue(p **api.Point) value {
	v := scalar(p, pointerTo(api.ParsePoint), nil)
	v.point, v.take = *p, takePoint
	v.format = func() []string {
		if *p == nil {
			return nil
		}
		return []string{strconv.Itoa((*p).X), strconv.Itoa((*p).Y)}
	}
	v.schema = func() *jsonschema.Schema {
		return Respell(respellPoint).Schema(jsonschema.Schema{Type: "array", Items: typed("integer")(), Description: "[x, y]"})
	}
	v.decode = func(raw json.RawMessage) (err error) {
		*p, err = pointerTo(decodePoint)(raw)
		return err
	}
	return v
}

func takePoint(args []string) (text string, rest []string, ok bool) {
	var numbers []string
	for i, arg := range args {
		if numbers = append(numbers, strings.Fields(strings.ReplaceAll(arg, ",", " "))...); len(numbers) >= 2 {
			return numbers[0] + "," + numbers[1], slices.Concat(numbers[2:], args[i+1:]), true
		}
	}
	return "", args, false
}

func decodePoint(raw json.RawMessage) (api.Point, error) {
	var numbers []int
	if json.Unmarshal(raw, &numbers) != nil || len(numbers) != 2 {
		return api.Point{}, api.Errorf(api.Usage, "a point is [x, y], not %.40s", raw)
	}
	return api.Point{X: numbers[0], Y: numbers[1]}, nil
}

// pointerTo reads a value whose absence is nil.
func pointerTo[From, T any](read func(From) (T, error)) func(From) (*T, error) {
	return func(from From) (*T, error) {
		value, err := read(from)
		return &value, err
	}
}

package steps

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"tart-remote/pkg/api"
)

// Respell rewrites the other spellings of one type of value into its schema's, and
// refuses those with two meanings. It returns any other JSON as it is.
type Respell func(json.RawMessage) (json.RawMessage, error)

// RespellKey holds a Respell in a schema's Extra. It must be removed before the schema is sent.
const RespellKey = "respell"

// Schema is the schema of a type with these other spellings.
func (r Respell) Schema(of jsonschema.Schema) *jsonschema.Schema {
	of.Extra = map[string]any{RespellKey: r}
	return &of
}

func respelled(name string, respell Respell) func() *jsonschema.Schema {
	return func() *jsonschema.Schema { return respell.Schema(jsonschema.Schema{Type: name}) }
}

// SecondsSchema describes Seconds, which may also be written with a unit.
func SecondsSchema() *jsonschema.Schema {
	return Respell(func(raw json.RawMessage) (json.RawMessage, error) {
		var text string
		if json.Unmarshal(raw, &text) == nil {
			if duration, err := api.ParseDuration(text); err == nil {
				return json.Marshal(duration.Seconds())
			}
		}
		return raw, nil
	}).Schema(jsonschema.Schema{Type: "number"})
}

// respellPoint takes "x, y" and {"x": …, "y": …}, and turns a fraction into the pixel that holds it.
func respellPoint(raw json.RawMessage) (json.RawMessage, error) {
	var pair []json.Number
	var named map[string]json.Number
	var text string
	switch {
	case json.Unmarshal(raw, &text) == nil:
		for number := range strings.SplitSeq(strings.Trim(text, "()[] "), ",") {
			pair = append(pair, json.Number(strings.TrimSpace(number)))
		}
	case json.Unmarshal(raw, &named) == nil && len(named) == 2:
		pair = []json.Number{named["x"] + named["X"], named["y"] + named["Y"]}
	case json.Unmarshal(raw, &pair) == nil && len(pair) == 0:
		return raw, nil
	}
	var numbers []float64
	for _, written := range pair {
		if number, err := written.Float64(); err == nil && math.Abs(number) <= math.MaxInt32 {
			numbers = append(numbers, number)
		}
	}
	if len(pair) != 2 || len(numbers) != 2 {
		return nil, fmt.Errorf("a point is [x, y], not %.40s", raw)
	}
	x, y := math.Floor(numbers[0]), math.Floor(numbers[1])
	if slices.Max(numbers) <= 1 && (x != numbers[0] || y != numbers[1]) {
		return nil, fmt.Errorf("%.40s may be pixels or parts of the screen; give whole pixels", raw)
	}
	return json.Marshal([]int{int(x), int(y)})
}

// respellSize takes [width, height].
func respellSize(raw json.RawMessage) (json.RawMessage, error) {
	var pair []json.Number
	if json.Unmarshal(raw, &pair) == nil && len(pair) == 2 {
		return json.Marshal(pair[0].String() + "x" + pair[1].String())
	}
	return raw, nil
}

// respellModifiers takes a list.
func respellModifiers(raw json.RawMessage) (json.RawMessage, error) {
	var names []string
	if json.Unmarshal(raw, &names) == nil {
		return json.Marshal(strings.Join(names, ","))
	}
	return raw, nil
}

// respellKeys takes a list of one.
func respellKeys(raw json.RawMessage) (json.RawMessage, error) {
	var list []json.RawMessage
	_ = json.Unmarshal(raw, &list) // what is not a list has no items
	switch len(list) {
	case 0:
		return raw, nil
	case 1:
		return list[0], nil
	}
	return nil, errors.New(`a list may be one chord or several presses; write "ctrl+s" for a chord, and "tab tab" for two presses`)
}

// checkNegations refuses a state that is false. Elsewhere false stands for a field that is left out,
// but here it may ask for the opposite state. It is clear if that is written too, or every state is.
func (j JSON) checkNegations() error {
	states := [][2]string{{"checked", "unchecked"}, {"unchecked", "checked"}, {"enabled", "disabled"}, {"disabled", "enabled"}, {"focused", ""}}
	if !slices.ContainsFunc(states, func(state [2]string) bool { return j[state[0]] == nil }) {
		return nil
	}
	for _, state := range states {
		if key, opposite := state[0], state[1]; string(j[key]) == "false" && !j.has(opposite) {
			advice := "leave it out"
			if opposite != "" {
				advice += ", or to expect the opposite, give " + strconv.Quote(opposite) + ": true"
			}
			return fmt.Errorf("%s: false may mean the opposite state, or nothing; %s", key, advice)
		}
	}
	return nil
}

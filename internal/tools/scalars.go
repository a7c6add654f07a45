package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

var (
	decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// literal leaves out a number with an exponent, which is how a client writes one whose digits it has dropped.
	literal = regexp.MustCompile(`^(true|false|-?[\d.]+)$`)
	// replacement is U+FFFD in JSON. Decoding also gives it for half of a surrogate pair.
	replacement = regexp.MustCompile(`(?i)\\ufffd|\x{FFFD}`)
)

func normalizeScalar(schema *jsonschema.Schema, raw json.RawMessage) (json.RawMessage, error) {
	text, isText := textOf(raw)
	if !isText {
		text = string(raw)
	}
	word := strings.ToLower(strings.TrimSpace(text))
	switch kind := typeOf(schema); {
	case schema.Enum != nil:
		if choice, found := match(word, choices(schema)); found {
			return json.Marshal(choice)
		}
	case kind == "string" && strings.Count(text, "\uFFFD") > len(replacement.FindAll(raw, -1)):
		return nil, errMustBe("valid Unicode", raw)
	case kind == "string" && (isText || literal.MatchString(text)):
		return json.Marshal(text)
	case kind == "boolean":
		switch word {
		case "true", "yes", "1":
			return json.Marshal(true)
		case "false", "no", "0":
			return json.Marshal(false)
		}
	case (kind == "number" || kind == "integer") && decimal.MatchString(word):
		number, err := strconv.ParseFloat(word, 64)
		switch {
		case err != nil || kind == "integer" && math.Abs(number) > math.MaxInt32:
			return nil, errMustBe("a smaller number", raw)
		case kind == "number":
			return json.Marshal(number)
		case number == math.Trunc(number):
			return json.Marshal(int(number))
		}
	}
	return nil, errMustBe(accepted(schema), raw)
}

func textOf(raw json.RawMessage) (text string, isText bool) {
	isText = bytes.HasPrefix(raw, []byte(`"`)) && json.Unmarshal(raw, &text) == nil
	return text, isText
}

func choices(schema *jsonschema.Schema) (names []string) {
	for _, choice := range schema.Enum {
		names = append(names, fmt.Sprint(choice))
	}
	return names
}

// accepted describes the values of a schema.
func accepted(schema *jsonschema.Schema) string {
	if schema.Enum != nil {
		return "one of " + strings.Join(choices(schema), ", ")
	}
	return map[string]string{
		"string": "text", "boolean": "true or false", "integer": "a whole number", "number": "a number", "array": "a list", "object": "an object",
	}[typeOf(schema)]
}

func errMustBe(what string, got json.RawMessage) error {
	return fmt.Errorf("must be %s, not %.80s", what, got)
}

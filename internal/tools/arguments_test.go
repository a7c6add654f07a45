package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

func readStep(t *testing.T, written string) api.Step {
	t.Helper()
	schema, err := steps.Schema()
	require.NoError(t, err)
	object, err := Decode[steps.JSON](schema, json.RawMessage(written))
	require.NoError(t, err, written)
	step, err := object.Parse()
	require.NoError(t, err, written)
	return step
}

func TestOtherSpellingsGiveTheSameStep(t *testing.T) {
	for other, plain := range map[string]string{
		`{"action": "Choose-File", "path": "a", "timeout": "1.5"}`:                    `{"action": "choose_file", "path": "a", "timeout": 1.5}`,
		`{"action": "wait", "text": "a", "timeout": "500ms"}`:                         `{"action": "wait", "text": "a", "timeout": 0.5}`,
		`{"action": "drag", "at": "(5, 6)", "toText": "Bin", "to": []}`:               `{"action": "drag", "at": [5, 6], "to_text": "Bin"}`,
		`{"action": "menu", "items": "Save As"}`:                                      `{"action": "menu", "items": ["Save As"]}`,
		`{"action": "menu", "items": "[\"File\", \"Open\"]"}`:                         `{"action": "menu", "items": ["File", "Open"]}`,
		`{"action": "menu", "items": ["Zoom", 1.50]}`:                                 `{"action": "menu", "items": ["Zoom", "1.50"]}`,
		`{"action": "key", "keys": ["Return"], "modifiers": []}`:                      `{"action": "key", "keys": "Return"}`,
		`{"action": "window", "operation": "RESIZE", "window": 1, "size": [80, 60]}`:  `{"action": "window", "operation": "resize", "window": "1", "size": "80x60"}`,
		`{"action": "expect", "text": "a", "checked": "True", "unchecked": 0}`:        `{"action": "expect", "text": "a", "checked": true}`,
		`{"action": "expect", "text": "a", "count": "0", "value": null}`:              `{"action": "expect", "text": "a", "absent": true}`,
		`{"action": "expect", "text": "a", "count": null, "wait_for_previous": true}`: `{"action": "expect", "text": "a"}`,
	} {
		assert.Equal(t, readStep(t, plain), readStep(t, other), other)
	}
}

func TestTextIsNeverChanged(t *testing.T) {
	for _, number := range []string{"1.50", "0.0", "-0", "100", "12345678901234567890123", "true"} {
		assert.Equal(t, number, readStep(t, `{"action": "type", "text": `+number+`}`).Type.Text)
	}
	for _, text := range []string{"007", " a ", "null", "True", `["a"]`, `{"a": 1}`, `"a"`, "<&>", "\uFFFD😀", `\ufffd`} {
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		assert.Equal(t, text, readStep(t, `{"action": "type", "text": `+string(quoted)+`}`).Type.Text)
	}
}

func TestANewFieldNeedsNoCode(t *testing.T) {
	type row struct {
		Width *int `json:"line_width,omitempty"`
	}
	type arguments struct {
		Rows  []row     `json:"rows"`
		Parts []float64 `json:"parts,omitempty"`
		Tags  []string  `json:"tags,omitempty"`
	}
	schema, err := jsonschema.For[arguments](nil)
	require.NoError(t, err)
	got, err := Decode[arguments](schema, json.RawMessage(`{"rows": "{\"lineWidth\": \"2\"}", "parts": ".5", "tags": "{}"}`))
	require.NoError(t, err)
	assert.Equal(t, arguments{Rows: []row{{new(2)}}, Parts: []float64{0.5}, Tags: []string{"{}"}}, got)

	for written, want := range map[string]string{
		``:                               "rows is missing",
		`[1]`:                            "must be an object",
		`{"rows": [null]}`:               "row 1: must be an object, not null",
		`{"rows": [], "tags": "[1]"}`:    "tags: must be a list",
		`{"rows": [], "tags": [null]}`:   "tag 1: must be text",
		`{"rows": [], "parts": "NaN"}`:   "part 1: must be a number",
		`{"rows": [], "parts": "1,5"}`:   "part 1: must be a number",
		`{"rows": {"line_width": 1e99}}`: "line_width: must be a smaller number",
		`{"rows": ` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `}`: "row 1: must be an object",
	} {
		_, err := Decode[arguments](schema, json.RawMessage(written))
		assert.ErrorContains(t, err, want)
	}
}

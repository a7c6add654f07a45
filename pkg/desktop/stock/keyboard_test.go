package stock

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

// planned shows each round trip as its function and its stdin.
func planned(t *testing.T, p plan, strokes ...api.Stroke) (trips []string) {
	t.Helper()
	require.NoError(t, p.strokes(strokes))
	for _, in := range p.inputs {
		trips = append(trips, in.functions[0]+" "+strings.ReplaceAll(in.stdin, "\n", "|"))
	}
	return trips
}

func text(s string) api.Stroke { return api.Stroke{Kind: api.KeyText, Text: s} }

func parsed(t *testing.T, written string) []api.Stroke {
	t.Helper()
	strokes, err := keys.Parse(written)
	require.NoError(t, err)
	return strokes
}

func TestTextGoesAsKeysWhereCliclickHasThem(t *testing.T) {
	assert.Equal(t, []string{"actions t: a:b|kp:space|kp:tab|t:#c|kp:return|p|"}, planned(t, plan{}, text(" a:b \t#c\n")))
	assert.Equal(t, []string{"actions t:a|kp:return|p|", "paste_text café 😀", "actions kp:return|p|"}, planned(t, plan{}, text("a\ncafé 😀\n")))
}

func TestALayoutWithDeadKeysGetsItsTextPasted(t *testing.T) {
	assert.Equal(t, []string{"paste_text ^a", "actions kp:return|p|"}, planned(t, plan{pasteAll: true}, text("^a\n")))
	assert.NotRegexp(t, plainLayout, "com.apple.keylayout.USInternational-PC")
}

func TestLongTextGoesInShortBursts(t *testing.T) {
	var p plan
	require.NoError(t, p.strokes([]api.Stroke{text(strings.Repeat("some words\n", 30) + strings.Repeat("x", 2000))}))
	for _, in := range p.inputs {
		assert.LessOrEqual(t, in.takes, 2*maxBurst+2*actionTime)
	}
}

func TestAChordIsOneRoundTripThatReleasesItsModifiers(t *testing.T) {
	for written, want := range map[string]string{
		"cmd+shift+a":                 "actions kd:cmd,shift|t:a|ku:shift,cmd|p|",
		"cmd+space":                   "actions kd:cmd|kp:space|ku:cmd|p|",
		"kd:cmd w:5000 kp:tab ku:cmd": "actions kd:cmd|w:5000|kp:tab|ku:cmd|p|",
		"kd:shift t:!a ku:shift":      "actions kd:shift|t:!|kd:shift|t:a|ku:shift|p|",
		"left e":                      "actions kp:arrow-left|ku:fn|t:e|p|",
	} {
		assert.Equal(t, []string{want}, planned(t, plan{}, parsed(t, written)...), written)
	}
}

func TestKeysThatCannotBePressedAreRefused(t *testing.T) {
	for _, written := range []string{"a insert", "caps-lock", "kd:cmd t:`a ku:cmd"} {
		assert.True(t, api.Usage.Is(New(nil).Refuse(api.Step{Keys: parsed(t, written)})), written)
	}
	assert.NoError(t, New(nil).Refuse(api.Step{Keys: parsed(t, "cmd+`")}))
}

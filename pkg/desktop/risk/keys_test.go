package risk

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/keys"
)

func keyStep(t *testing.T, text string) api.Step {
	strokes, err := keys.Parse(text)
	require.NoError(t, err, text)
	return api.Step{Keys: strokes}
}

func TestKeys(t *testing.T) {
	focus := func(role api.Role, label string) Control { return Control{Role: role, Label: label} }
	send := []Control{{Role: api.RoleButton, Label: "Send", Mnemonic: "s"}}
	field, area := focus(api.RoleTextField, "To"), focus(api.RoleTextArea, "Letter")
	for _, c := range []struct {
		keys   string
		target Target
		want   api.RiskEffect
	}{
		{"return", Target{Control: button("Send")}, api.Sends},
		{"num-enter", Target{Control: field, Defaults: send}, api.Sends},
		{"return", Target{Control: area, Beside: send}, api.Sends},
		{"return", Target{Control: focus(api.RoleTextArea, "Message #general"), ShortBox: true}, api.Sends},
		{"ctrl+return", Target{Control: area}, api.Sends},
		{"shift+return", Target{Control: area, Beside: send}, ""},
		{"return", Target{Control: area}, ""},
		{"return", Target{Control: field, Beside: []Control{button("Remove")}}, ""},
		{"return", Target{Control: focus(api.RoleTextField, "Search mail"), Defaults: send}, ""},
		{"return", Target{Control: focus(api.RoleCell, "Delete")}, ""},
		{"space", Target{Control: button("Delete")}, api.Deletes},
		{"space", Target{Control: focus(api.RoleCheckBox, "I agree")}, api.AcceptsTerms},
		{"space", Target{Control: field, Defaults: send}, ""},
		{"alt+s", Target{Control: field, Mnemonics: send}, api.Sends},
		{"alt+f", Target{Control: field, Mnemonics: send}, ""},
		{"s", Target{Control: field, Mnemonics: send}, ""},
		{"fwd-delete", Target{Control: focus(api.RoleListItem, "a.txt")}, api.Deletes},
		{"shift+fwd-delete", Target{}, api.Deletes},
		{"cmd+backspace", Target{}, api.Deletes},
		{"cmd+backspace", Target{Control: field}, ""},
		{"fwd-delete", Target{Control: area, Selection: "Inbox"}, ""},
		{"cmd+shift+d", Target{App: "Mail", Control: area}, api.Sends},
		{"cmd+shift+d", Target{App: "Finder"}, ""},
	} {
		found, err := OfKeys(keyStep(t, c.keys), c.target)
		require.NoError(t, err)
		assert.Equal(t, c.want, effectOf(found), "%s on %+v", c.keys, c.target)
	}
}

func TestTextThatWouldPressAButtonIsRefused(t *testing.T) {
	for label, text := range map[string]string{"Send": "top secret", "Open": "top secret text"} {
		_, err := OfKeys(api.Step{Type: &api.Typing{Text: text}}, Target{Control: button(label)})
		require.ErrorContains(t, err, "nothing was typed")
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestSplitText(t *testing.T) {
	for _, want := range []string{
		"", "Dear Bo, how are you?", "name\t|message|\n", "name\t|two words", "one line|\n|another line|\n|\n|Bo", "\n", "\t\t| ",
	} {
		var got []string
		for _, part := range Split(api.Step{Type: &api.Typing{Text: strings.ReplaceAll(want, "|", ""), Secret: true}}) {
			assert.True(t, part.Type.Secret)
			got = append(got, part.Type.Text)
		}
		assert.Equal(t, strings.Split(want, "|"), got)
	}
	assert.Len(t, Split(api.Step{Type: &api.Typing{Text: "a\nb\n", Paste: true}}), 1)
}

func TestSplitKeys(t *testing.T) {
	for _, parts := range []string{
		"tab tab|return", "ctrl+a|backspace backspace", "down down|shift+fwd-delete", "alt+e|d", "return|return", "ctrl+a ctrl+c tab", "tab|ctrl+shift+return",
	} {
		var want []api.Step
		for part := range strings.SplitSeq(parts, "|") {
			want = append(want, keyStep(t, part))
		}
		assert.Equal(t, want, Split(keyStep(t, strings.ReplaceAll(parts, "|", " "))), parts)
	}
}

func TestEachPartIsValidAndNeedsNoFurtherSplit(t *testing.T) {
	words := strings.Fields("tab return space a down backspace kd:shift ku:shift kd:alt ku:alt kd:ctrl ku:ctrl w:5 cmd+shift+d")
	pressed := func(steps ...api.Step) (all []string) {
		for _, step := range steps {
			for _, e := range eventsOf(step.Keys) {
				if e.Kind == api.KeyTap {
					all = append(all, e.press.String())
				}
			}
		}
		return all
	}
	random, split := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		picked := make([]string, 1+random.IntN(8))
		for i := range picked {
			picked[i] = words[random.IntN(len(words))]
		}
		text := strings.Join(picked, " ")
		strokes, err := keys.Parse(text)
		if err != nil || len(strokes) == 0 {
			continue
		}
		parts := Split(api.Step{Keys: strokes})
		require.Equal(t, pressed(api.Step{Keys: strokes}), pressed(parts...), text)
		for _, part := range parts {
			require.NotEmpty(t, part.Keys, text)
			require.NoError(t, keys.Check(part.Keys), text)
			require.Len(t, Split(part), 1, text)
		}
		split += len(parts) - 1
	}
	assert.Greater(t, split, 1000)
}

package codegen_test

import (
	"cmp"
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/codegen"
	"tart-remote/pkg/api"
)

// rig is a person who records in an app whose answers the test decides. test/web has real apps.
type rig struct {
	*codegen.Recorder
	t     *testing.T
	focus api.InspectedControl
	// stale is what the next readings give instead of the focus.
	stale []api.InspectedControl
}

func (r *rig) Perform(_ context.Context, batch api.Batch, done func(api.Outcome) error) error {
	for _, step := range batch.Steps {
		if err := done(api.Outcome{Replay: &api.Replay{Step: &step, Control: cmp.Or(step.Click, &api.Click{}).Label}}); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) Inspect(context.Context, api.InspectQuery) (api.Inspection, error) {
	focus := r.focus
	if len(r.stale) > 0 {
		focus, r.stale = r.stale[0], r.stale[1:]
	}
	return api.Inspection{Count: 1, Controls: []api.InspectedControl{focus}}, nil
}

func (*rig) Open(context.Context, api.OpenRequest) error { return nil }

func (r *rig) enter(role api.Role, label, value string) {
	r.focus = api.InspectedControl{
		Element: api.Element{Role: role, Label: label, Value: value}, Identity: label,
		Locator: api.Locator{Label: label}, HoldsValue: role != api.RolePassword, Length: -1,
	}
}

func (r *rig) do(step api.Step) {
	require.NoError(r.t, r.Recorder.Perform(r.t.Context(), api.Batch{Viewer: "ann", Steps: []api.Step{step}}, nil))
}

// typeKeys takes < for a backspace, and the value that the field has afterwards.
func (r *rig) typeKeys(keys, value string) {
	for _, key := range keys {
		if key == '<' {
			r.do(api.Step{Keys: api.Chord("backspace")})
		} else {
			r.do(api.Step{Type: &api.Typing{Text: string(key), Secret: true}})
		}
	}
	r.focus.Value = value
	r.EndTyping(r.t.Context())
}

func (r *rig) expect() error {
	return r.Expect(r.t.Context(), "ann", api.InspectQuery{At: &api.Point{}})
}

func (r *rig) setSecret(block int, secret bool) {
	require.NoError(r.t, r.SetSecret(r.t.Context(), r.Script().Blocks[block].ID, secret))
}

func TestWhatTypingIsWrittenAs(t *testing.T) {
	const secret = "type --secret-env TART_SECRET_1"
	for name, test := range map[string]struct {
		act  func(*rig)
		want string
	}{
		"a correction": {func(r *rig) {
			r.enter(api.RoleTextField, "Name", "")
			r.typeKeys("Anx", "Anx")
			r.typeKeys("<n", "Ann")
		}, "fill --text Name Ann"},
		"an edit of the text that was there": {func(r *rig) {
			r.enter(api.RoleTextField, "City", "Paris")
			r.typeKeys("<<ma", "Parma")
		}, "key 'backspace backspace'\ntype ma"},
		"a backspace that only drops a suggestion": {func(r *rig) {
			r.enter(api.RoleTextField, "Address", "")
			r.typeKeys("news<", "news")
		}, "type news\nkey backspace"},
		"a field that adds punctuation": {func(r *rig) {
			r.enter(api.RoleTextField, "Phone", "")
			r.typeKeys("5551234", "(555) 123-4")
		}, "type 5551234"},
		"a prompt that has the password's word": {func(r *rig) {
			r.enter(api.RoleTextArea, "Terminal", "[sudo] password for admin: ")
			r.typeKeys("admin", "[sudo] password for admin: *****")
		}, secret},
		"a command": {func(r *rig) {
			r.enter(api.RoleTextArea, "Terminal", "admin$ ")
			r.typeKeys("id admin", "admin$ id admin")
		}, "type 'id admin'"},
		"a password field that moves the focus on": {func(r *rig) {
			r.enter(api.RolePassword, "Code", "")
			r.do(api.Step{Type: &api.Typing{Text: "2026"}})
			r.enter(api.RoleTextField, "Year", "2026")
			r.EndTyping(r.t.Context())
			r.setSecret(0, false)
		}, secret},
		"a clicked field that reports the focus late": {func(r *rig) {
			r.enter(api.RoleTextField, "Name", "")
			r.stale = []api.InspectedControl{r.focus, r.focus}
			r.do(api.Step{Click: &api.Click{Locator: api.Locator{Label: "City", Role: api.RoleTextField}}})
			r.enter(api.RoleTextField, "City", "")
			r.typeKeys("Rome", "Rome")
		}, "fill --text City Rome"},
		"a password and its confirmation": {func(r *rig) {
			for _, label := range []string{"New", "Again"} {
				r.enter(api.RolePassword, label, "")
				r.focus.Length = 7
				r.typeKeys("hunter2", "")
			}
			assert.Contains(r.t, r.Script().Text, `# Set TART_SECRET_1 to the text that was typed in the password "New"`)
		}, "fill --text New --secret-env TART_SECRET_1\nfill --text Again --secret-env TART_SECRET_1"},
		"a correction of a revealed password": {func(r *rig) {
			r.enter(api.RolePassword, "Hidden", "")
			r.typeKeys("hunterX", "")
			r.enter(api.RoleTextField, "Shown", "hunterX")
			r.typeKeys("<2go", "hunter2go")
			require.NoError(r.t, r.expect())
		}, "fill --text Hidden --secret-env TART_SECRET_1\nfill --text Shown --secret-env TART_SECRET_2\nexpect --text Shown"},
		"keys that move the caret": {func(r *rig) {
			r.enter(api.RoleTextArea, "Notes", "ac")
			r.do(api.Step{Keys: api.Chord("end")})
			r.do(api.Step{Keys: api.Chord("left")})
			r.typeKeys("b", "abc")
		}, "key 'end left'\ntype b"},
		"a field that is named like a secret": {func(r *rig) {
			r.enter(api.RoleTextField, "authToken", "")
			r.typeKeys("abc", "abc")
		}, "fill --text authToken --secret-env TART_SECRET_1"},
		"more of a text that was made secret": {func(r *rig) {
			r.enter(api.RoleTextField, "Serial", "")
			r.typeKeys("AB-12", "AB-12")
			r.setSecret(0, true)
			r.typeKeys("-9", "AB-12-9")
		}, "fill --text Serial --secret-env TART_SECRET_1"},
		"a check of a text that is made secret later": {func(r *rig) {
			r.enter(api.RoleTextField, "Serial", "")
			r.typeKeys("AB-12", "AB-12")
			require.NoError(r.t, r.expect())
			r.setSecret(0, true)
		}, "fill --text Serial --secret-env TART_SECRET_1\n# needs a locator: its label or value shows a secret\nFIXME expect --text LABEL --value ''"},
		"a field that is named after a removed password": {func(r *rig) {
			r.enter(api.RolePassword, "Password", "")
			r.typeKeys("hunter2", "")
			require.NoError(r.t, r.Remove(r.t.Context(), r.Script().Blocks[0].ID))
			r.enter(api.RoleTextField, "Note on hunter2", "")
			r.typeKeys("hi", "hi")
			require.ErrorContains(r.t, r.expect(), "would hold a secret")
		}, "# needs a locator: its label or value shows a secret\nFIXME fill --text LABEL hi"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &rig{t: t}
				r.Recorder = codegen.NewRecorder(r)
				require.NoError(t, r.Switch(t.Context(), true))
				test.act(r)
				var lines []string
				for _, block := range r.Script().Blocks {
					lines = append(lines, block.Lines)
				}
				assert.Equal(t, test.want, strings.Join(lines, "\n"))
			})
		})
	}
}

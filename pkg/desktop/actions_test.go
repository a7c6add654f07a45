package desktop_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// showExamples runs an app with all that the examples of package steps refer to.
func (r *rig) showExamples() {
	r.size = api.Size{Width: 800, Height: 600}
	users, editor, browser := window("Users"), window("Notes"), window("News")
	editor.Value, browser.Value = "TextEdit", "firefox-esr"
	country, help := node("combobox", "Country", 20, 70), node("image", "Help", 20, 80)
	country.Value, help.ID = "France", "help"
	a := r.runs(
		node("button", "Save As", 50, 50), users, editor, browser, country, help,
		node("button", "Delete", 50, 10), node("link", "1 unread", 50, 20), node("link", "2 unread", 50, 30),
		node("listitem", "notes.txt", 50, 40), node("button", "Trash", 50, 60), node("list", "", 50, 70), node("menu", "File", 50, 80),
		node("textfield", "Full name", 20, 10), node("password", "Password", 20, 20), node("checkbox", "Accept terms", 20, 30),
		node("checkbox", "Newsletter", 20, 40, api.Checked, api.Focused), node("checkbox", "Gift wrap", 20, 50, api.Disabled),
	)
	a.opens("Country", "Japan")
	a.opens("File", "Save As")
}

func TestEveryKindOfStepIsCarriedOut(t *testing.T) {
	for _, kind := range steps.Kinds() {
		for _, example := range kind.Examples {
			t.Run(strings.Join(steps.CommandLine(example), " "), func(t *testing.T) {
				scenario(t, func(t *testing.T, r *rig) {
					if r.showExamples(); example.ChooseFile != nil {
						r.showFileDialog("Open")
					}
					_, err := r.Elements(t.Context(), api.ElementQuery{}) // issues @e1
					require.NoError(t, err)
					if _, isSecret := steps.SecretOf(example); isSecret {
						example = steps.WithText(example, "hunter2")
					}
					if example.Expect != nil && example.Expect.Image.Path != "" {
						example = api.Step{Expect: new(*example.Expect)}
						example.Expect.Image.Update = true
					}

					require.NoError(t, r.do(example))

					changed := len(r.arrived()) > 0 || r.helper.clipboard != ""
					assert.Equal(t, kind.Effect == steps.Input, changed, "whether input reached a driver")
				})
			})
		}
	}
}

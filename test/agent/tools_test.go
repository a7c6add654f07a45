package agent_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/mcpclient"
	"tart-remote/internal/testkit/modelserver"
	"tart-remote/internal/testkit/native"
)

func TestTools(t *testing.T) {
	t.Parallel()
	// The model's screenshots are shrunk, so its pixels are not the guest's points.
	const width, height = 1600, 1000
	machine := native.New(t, native.Options{Width: width, Height: height})
	desktop := apps.Desktop{Machine: machine, VM: machine.Attach(t)}
	form := desktop.OpenForm(apps.GTK3, "Shop")
	// at gives a control's centre on an image of a size.
	at := func(label string, imageWidth, imageHeight int) string {
		var listing struct {
			Elements []struct {
				Label, Role string
				Frame       struct{ X, Y, Width, Height int }
			}
		}
		require.NoError(t, json.Unmarshal([]byte(desktop.VM.Run("elements", label, "--json").OK(t).Stdout), &listing))
		for _, e := range listing.Elements {
			if f := e.Frame; strings.TrimSuffix(e.Label, ":") == label && e.Role != "text" {
				return fmt.Sprintf("[%d,%d]", (f.X+f.Width/2)*imageWidth/width, (f.Y+f.Height/2)*imageHeight/height)
			}
		}
		require.Fail(t, "no control is labelled "+label)
		return ""
	}

	t.Run("they are MCP's, on one VM", func(t *testing.T) {
		u := scripted(t, desktop, call("exec", `{"command":"touch other","vm":"other"}`), call("vm_down", "{}"), call("elements", `{"query":"Order","vm":"Native"}`), say("Done"))
		u.start().exits(0)
		requests := u.model.Requests()
		assert.Contains(t, requests[1].Results[0].Text, "only the VM native can be used")
		assert.NoFileExists(t, desktop.Path("other"))
		assert.Contains(t, requests[2].Results[0].Text, `there is no tool "vm_down"`)
		assert.Contains(t, requests[3].Results[0].Text, `button "Order"`)

		served := map[string]mcpclient.Tool{}
		for _, tool := range mcpclient.Connect(t, desktop.VM, "2026-07-28").Tools {
			served[tool.Name] = tool
		}
		var names []string
		for _, tool := range requests[0].Tools {
			if names = append(names, tool.Name); served[tool.Name].Name != "" {
				assert.Equal(t, served[tool.Name].Description, tool.Description)
				assert.JSONEq(t, string(served[tool.Name].InputSchema), string(tool.Schema))
			} else {
				assert.Contains(t, []string{"ask_user", "deliver", "give_up"}, tool.Name)
			}
		}
		assert.Equal(t, strings.Fields("screenshot elements text act open exec ask_user deliver give_up"), names)
	})

	t.Run("Claude's computer toolset", func(t *testing.T) {
		point := func(label string) string { return `{"coordinate":` + at(label, 1280, 800) + `}` }
		u := scripted(t, desktop,
			modelserver.Computer("left_click", point("Item 1")).Computer("mouse_move", point("Item 2")).Computer("left_click", "{}").
				Computer("triple_click", point("Customer")).Computer("type", `{"text":"Grace!!!"}`).Computer("key", `{"text":"BackSpace","repeat":3}`).
				Computer("wait", `{"duration":0.01}`),
			modelserver.Computer("zoom", `{"region":[0,0,400,200]}`),
			modelserver.Computer("left_click", `{"coordinate":[1280,5]}`).Computer("left_click", point("Item 3")),
			modelserver.Computer("mouse_move", point("Delete")).Computer("left_click", "{}"),
			say("Done"))
		r := u.start().exits(6, `click the button "Delete"`)
		form.Presses.Expect(t, "Item 1", "Item 2")
		desktop.VM.Run("expect", "--text", "Customer", "--value", "Grace").OK(t)
		requests := u.model.Requests()
		assert.True(t, requests[0].Computer)
		for i, result := range requests[1].Results {
			assert.False(t, result.IsError, result.Text)
			assert.Equal(t, i == 6, result.HasImage, "only the last result has a screenshot")
		}
		zoomed, err := jpeg.DecodeConfig(bytes.NewReader(requests[2].Results[0].Image))
		require.NoError(t, err)
		assert.Equal(t, [2]int{500, 250}, [2]int{zoomed.Width, zoomed.Height})
		assert.Contains(t, requests[3].Results[0].Text, "outside the screenshot")
		assert.Equal(t, "Not executed: an earlier computer action in this turn failed.", requests[3].Results[1].Text)
		r.resume("--approve").exits(0)
		form.Presses.Expect(t, "Delete Alice")
	})

	t.Run("what Claude types into a password field is a secret", func(t *testing.T) {
		u := scripted(t, desktop, modelserver.Computer("left_click", `{"coordinate":`+at("Password", 1280, 800)+`}`).
			Computer("type", `{"text":"swordfish9"}`).Computer("type", `{"text":" and chips\t"}`), say("Done"))
		r := u.start("--save-test", "a.steps").exits(0, "does not end with a check")
		form.ExpectValue(t, "Password", "swordfish9 and chips")
		assert.NotRegexp(t, "swordfish|chips", r.Stderr+u.read("a.steps"))
		assert.Contains(t, u.read("a.steps"), "type --secret-env TART_SECRET_1")
	})

	t.Run("so is what goes there once the focus has moved", func(t *testing.T) {
		for _, c := range []struct{ name, clicked, text string }{
			{"late after a click", "Next", "swordfish9"}, {"at a Tab", "User", `ann\tswordfish9`}, {"at a Return", "User", `ann\nswordfish9`},
		} {
			t.Run(c.name, func(t *testing.T) {
				desktop := apps.NewDesktop(t)
				login := desktop.OpenSlowLogin()
				u := scripted(t, desktop, act(click(c.clicked), `{"action":"type","text":"`+c.text+`"}`), say("Done"))
				r := u.start("--save-test", "a.steps").exits(0)
				login.ExpectValue(t, "Password", "swordfish9")
				assert.NotContains(t, r.Stderr+u.read("a.steps"), "swordfish")
			})
		}
	})

	t.Run("a model that counts on a grid", func(t *testing.T) {
		u := newUser(t, desktop.VM, modelserver.Gemini, modelserver.InOrder(act(`{"action":"click","at":`+at("Item 3", 1000, 1000)+`}`), say("Done")))
		u.start().exits(0)
		form.Presses.Expect(t, "Item 3")
		assert.Contains(t, u.told().System, "0 to 999")

		u = newUser(t, desktop.VM, modelserver.Gemini, modelserver.InOrder(act(`{"action":"click","at":`+at("Item 2", 1280, 800)+`}`), say("Done")))
		u.start("--coordinates", "Pixels").exits(0)
		form.Presses.Expect(t, "Item 2")
	})
}

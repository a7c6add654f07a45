package web_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/pkg/api"
)

func TestInspectingNamesControlsAndSendsNothing(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	vm, form := desktop.VM, desktop.OpenForm(apps.Qt, "Shop")
	vm.Run("fill", "--text", "Password", "hunter2").OK(t)
	pointer := desktop.Shell("xdotool getmouselocation")
	page := watch(t, chromium.Start(t), serve(t, vm))
	page.ClickButton("Inspect")
	outlines := func(count int) { page.Await(`document.querySelector("#outlines").children.length == %d`, count) }

	password, city := centreOf(vm, "Password", api.RolePassword), centreOf(vm, "City", api.RoleTextField)
	page.MoveTo(page.At(password.X, password.Y))
	page.AwaitText("#controls", "--role password --secret-env PASSWORD")
	assert.NotContains(t, page.Text("#controls"), "hunter2")
	page.MoveTo(page.At(city.X, city.Y))
	page.AwaitText("#controls", "Role\ntextfield\nLabel\nCity:\nValue\nParis")
	outlines(1)
	page.Photograph("inspect")

	page.ClickOn(centreOf(vm, "Delete", api.RoleButton))
	page.AwaitClipboard("click --text Delete --role button --in Alice")
	page.ClickOn(api.Point{X: 5, Y: 795})
	page.AwaitClipboard("click 5 795")

	for typed, count := range map[string]int{"--text Delete": 3, " delete ": 3, "tart-remote click --text Delete --in Bob": 1, "--role=radio": 2} {
		page.Fill("#locator", "No such thing")
		page.AwaitText("#inspect-note", "0 matches")
		outlines(0)
		page.Fill("#locator", typed)
		outlines(count)
	}
	page.Fill("#locator", "--contains Item")
	page.AwaitText("#inspect-note", "30 matches")
	page.Fill("#locator", "--role knob")
	page.AwaitText("#inspect-note", "knob")
	page.Fill("#locator", "--text Delete")
	outlines(3)
	page.Photograph("locator")
	page.ClickButton("click --text Delete --in Carol")
	page.AwaitClipboard("click --text Delete --in Carol")

	assert.Equal(t, "Agents have control", page.Text("#controller"))
	assert.Equal(t, pointer, desktop.Shell("xdotool getmouselocation"))
	vm.Feed("click --text Delete --in Carol", "do").OK(t)
	form.Presses.Expect(t, "Delete Carol")

	desktop.Witness().OpenWindow("xterm -T front -geometry 20x3+0+0", "front")
	page.MoveTo(page.At(city.X, city.Y))
	page.AwaitText("#controls", "click --text City: --role textfield --window Shop")
}

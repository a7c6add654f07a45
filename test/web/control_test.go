package web_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/pkg/api"
)

func TestAPersonTakesControlFromARunningDo(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	vm, form := desktop.VM, desktop.OpenForm(apps.GTK3, "Shop")
	browser, url := chromium.Start(t), serve(t, vm)
	page, order := watch(t, browser, url), centreOf(vm, "Order", api.RoleButton)
	page.AwaitText("#controller", "Agents have control")

	script := vm.Command("do")
	script.Stdin = strings.NewReader("fill --text Customer Ann\nclick --text 'Item 1'\nwait --text 'Placed for Ann' --timeout 4m\nclick --text 'Item 2'\n")
	running := testkit.Start(t, script)
	page.AwaitText("#step-list .running", "wait --text 'Placed for Ann'")
	assert.Contains(t, page.Text("#step-list .running"), "do · pid")
	page.Photograph("steps")
	page.ClickButton("Take control")
	page.AwaitText("#controller", "You have control")
	page.ClickOn(order)
	running.Wait().Exits(t, 4, "a person has control")
	form.Presses.Expect(t, "Item 1", "Order")
	page.AwaitText("#step-list .failed", "a person has control")
	page.Photograph("in-control")

	other := watch(t, browser, url)
	other.AwaitText("#controller", "Another person has control")
	other.ClickOn(order)
	other.AwaitText("#notice", "a person has control")
	other.Photograph("other-in-control")

	page.ClickButton("Hand back")
	other.AwaitText("#controller", "Agents have control")
	vm.Run("click", "--text", "Item 3").OK(t)
	form.Presses.Expect(t, "Item 3")

	other.ClickButton("Take control")
	page.AwaitText("#controller", "Another person has control")
	other.Close()
	awaitHandBack(vm)
}

func TestStepsShowWithTheirMarksAndFailuresAndNoSecret(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	vm := desktop.VM
	desktop.OpenForm(apps.GTK3, "Shop")
	vm.Run("fill", "--text", "Password", "hunter2-plain").OK(t)
	vm.Feed("hunter2-secret", "fill", "--text", "Customer", "--secret").OK(t)
	page := watch(t, chromium.Start(t), serve(t, vm))
	page.AwaitText("#step-list", "fill --text Customer --secret")

	vm.Run("click", "--text", "Order").OK(t)
	vm.Run("expect", "--text", "Placed for", "--timeout", "1s").Exits(t, 5, "hunter2-secret")
	vm.Run("fill", "--text", "Pasword", "hunter2-mistyped", "--timeout", "1s").Exits(t, 5)
	vm.Run("guest", "exit 7").Exits(t, 7)
	vm.Run("click", "--text", "Delete").Exits(t, 1)
	page.AwaitText("#step-list .failed:last-child", "--in Carol")
	steps := page.Text("#step-list")
	assert.Contains(t, steps, "exit 7")
	assert.Contains(t, steps, "fill --text Password --secret")
	assert.NotContains(t, steps, "hunter2")

	at := centreOf(vm, "Item 1", api.RoleButton)
	vm.Run("click", "--text", "Item 1").OK(t)
	page.AwaitText("#step-list .done:last-child", "Item 1")
	mark := chromium.Eval[chromium.Place](page.Tab, `{
		const box = document.querySelector("#marks > *").getBoundingClientRect();
		({X: box.x + box.width / 2, Y: box.y + box.height / 2})
	}`)
	assert.InDelta(t, page.At(at.X, at.Y).X, mark.X, 2)
	assert.InDelta(t, page.At(at.X, at.Y).Y, mark.Y, 2)
	page.SetDark(true)
	page.Photograph("failed-steps")
}

// awaitHandBack waits until the VM takes commands again, which is a moment after a page has closed.
func awaitHandBack(vm testkit.VM) {
	vm.T.Helper()
	// This gives up before control would lapse by itself.
	require.Eventually(vm.T, func() bool { return vm.Command("move", "1", "1").Run() == nil }, time.Minute, 50*time.Millisecond)
}

package web_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/pkg/api"
)

const signUp = `<title>Sign up</title><body style="font: 18px sans-serif; margin: 3em; line-height: 2.6"><h1>Create an account</h1>
<form method=post action=/submit enctype=multipart/form-data>
<label>Full name <input name=name></label><br>
<label>Password <input name=password type=password></label><br>
<label>City <input name=city value=Paris></label><br>
<label><input name=news type=checkbox> Send me news</label><br>
<button>Sign up</button></form>`

func startRecording(page chromium.Viewer) {
	page.ClickButton("Record")
	page.ClickButton("Start recording")
	page.Await(`witness.button("Stop recording")`)
}

// download returns the script's file, and its lines but for waits and the heading.
func download(page chromium.Viewer) (path string, lines []string) {
	page.ClickButton("Download")
	path = page.Downloaded("native.steps")
	text, err := os.ReadFile(path)
	require.NoError(page.T, err)
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		if !strings.HasPrefix(line, "wait ") && !strings.HasPrefix(line, "# Set ") {
			lines = append(lines, line)
		}
	}
	return path, lines
}

func replay(vm testkit.VM, path string, env ...string) testkit.Result {
	test := vm.Command("test", path)
	test.Env = append(test.Env, env...)
	return testkit.Run(vm.T, test)
}

func TestARecordedFormPassesAsATest(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	vm, guest := desktop.VM, desktop.OpenBrowser(apps.Chromium)
	guest.Show(t, signUp)
	page := watch(t, chromium.Start(t), serve(t, vm))
	name, city := centreOf(vm, "Full name", api.RoleTextField), centreOf(vm, "City", api.RoleTextField)
	news, submit := centreOf(vm, "Send me news", api.RoleCheckBox), centreOf(vm, "Sign up", api.RoleButton)
	startRecording(page)
	page.Photograph("record-empty")

	page.ClickOn(name)
	page.Type("Anx")
	page.AwaitText("#script", "Anx")
	page.Press("Backspace", 0)
	page.Type("n ")
	page.Compose("た", "たなか")
	page.Insert("田中")
	page.Press("Tab", 0)
	page.Type("s3cret")
	page.AwaitText("#script", "TART_SECRET_1")
	page.Type("-pw")
	page.ClickOn(city)
	page.Press("a", chromium.Ctrl)
	page.Type("Kyoto")
	page.ClickOn(news)
	page.ClickButton("Add expect")
	page.ClickOn(news)
	page.AwaitText("#script", "--checked")
	page.ClickButton("Add expect")
	page.MoveTo(page.At(name.X, name.Y))
	page.AwaitText("#outlines", "Full name")
	page.Photograph("record")
	page.Press("Escape", 0)
	guest.Navigates(t, func() { page.ClickOn(submit) })
	want := []string{"submit", "name=Ann 田中", "password=s3cret-pw", "city=Kyoto", "news=on"}
	guest.Events.Expect(t, want...)
	thanks := centreOf(vm, "Thanks, Ann 田中", api.RoleHeading)
	page.ClickButton("Add expect")
	page.ClickOn(api.Point{X: 60, Y: thanks.Y})

	page.Call("Page.reload", nil)
	page.AwaitScreen()
	page.ClickButton("Record")
	page.AwaitText("#script", "Thanks")
	page.ClickButton("Stop recording")
	path, lines := download(page)
	assert.Equal(t, []string{
		"fill --text 'Full name' --role textfield 'Ann 田中'",
		"key tab",
		"fill --text Password --role password --secret-env TART_SECRET_1",
		"fill --text City --role textfield Kyoto",
		"click --text 'Send me news' --role checkbox",
		"expect --text 'Send me news' --role checkbox --checked",
		"click --text 'Sign up' --role button",
		"expect --text 'Thanks, Ann 田中' --role heading",
	}, lines)
	assert.NotContains(t, page.Text("body"), "s3cret")

	guest.Show(t, `<div style="height: 90px"></div>`+signUp)
	guest.Navigates(t, func() { replay(vm, path, "TART_SECRET_1=s3cret-pw").Exits(t, 0, "[1/1] passed") })
	guest.Events.Expect(t, want...)

	guest.Show(t, strings.Replace(signUp, "type=checkbox", `type=checkbox onclick="return false"`, 1))
	assert.Contains(t, replay(vm, path, "TART_SECRET_1=s3cret-pw").Exits(t, 1).Stdout, "it is unchecked")
}

func TestARecordingReplaysInEveryToolkit(t *testing.T) {
	t.Parallel()
	for _, toolkit := range apps.Toolkits() {
		t.Run(string(toolkit), func(t *testing.T) {
			desktop := apps.NewDesktop(t)
			vm, form := desktop.VM, desktop.OpenForm(toolkit, "Shop")
			page := watch(t, chromium.Start(t), serve(t, vm))
			startRecording(page)
			page.ClickOn(centreOf(vm, "Customer", api.RoleTextField))
			page.Type("Zoë")
			role := api.RolePassword
			if toolkit == apps.GTK4 { // whose password field looks like any other while it is empty
				role = api.RoleTextField
			}
			page.ClickOn(centreOf(vm, "Password", role))
			page.Type("hunter2")
			page.ClickOn(centreOf(vm, "Delete", api.RoleButton))
			parcel := centreOf(vm, "Parcel", api.RoleButton)
			page.ClickAt(page.At(parcel.X, parcel.Y), chromium.Right, 1, 0)
			page.AwaitText("#script", "Parcel")
			page.ClickOn(centreOf(vm, "Track", ""))
			page.ClickOn(centreOf(vm, "Order", api.RoleButton))
			placed := centreOf(vm, "Placed for Zoë", api.RoleText)
			page.ClickButton("Add expect")
			page.ClickOn(placed)
			form.Presses.Expect(t, "Delete Alice", "Track", "Order")
			path, lines := download(page)
			page.Close()
			assert.Contains(t, lines, "fill --text Password: --role "+string(role)+" --secret-env TART_SECRET_1")
			assert.Contains(t, lines, "expect --text 'Placed for Zoë' --role text")
			assert.NotContains(t, strings.Join(lines, "\n"), "# fragile")

			awaitHandBack(vm)
			vm.Run("window", "close", "Shop").OK(t)
			form = desktop.OpenForm(toolkit, "Shop")
			replay(vm, path, "TART_SECRET_1=other").Exits(t, 0, "[1/1] passed")
			form.ExpectValue(t, "Customer", "Zoë")
			form.ExpectValue(t, "Password", "other")
		})
	}
}

func TestTypingIsRecordedWhereAClickSendsTheFocusLate(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	login := desktop.OpenSlowLogin()
	page := watch(t, chromium.Start(t), serve(t, desktop.VM))
	startRecording(page)
	page.ClickOn(centreOf(desktop.VM, "Next", api.RoleButton))
	page.Type("hunter2")
	login.ExpectValue(t, "Password", "hunter2")
	_, lines := download(page)
	assert.Equal(t, []string{"click --text Next --role button", "fill --text Password --role password --secret-env TART_SECRET_1"}, lines)
}

func TestTextThatMayBeAPasswordIsSecretUntilThePersonSaysOtherwise(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	page := watch(t, chromium.Start(t), serve(t, desktop.VM))
	startRecording(page)
	page.Fill("#open-target", "no-such-app")
	page.Press("Enter", 0)
	page.AwaitText("#notice.failed", "no-such-app")
	assert.Equal(t, "no-such-app", chromium.Eval[string](page.Tab, "document.activeElement.value"), "the next keys stay in the page")
	page.Fill("#open-target", "xterm -- -T typing -e 'head -n 1 >>typed'")
	page.Press("Enter", 0)
	page.Await(`document.activeElement.id == "keys"`)
	page.Type("sudo-password")
	page.AwaitText("#script", "type --secret-env TART_SECRET_1")
	page.Press("Enter", 0)
	desktop.Witness().AwaitFile("typed", "sudo-password\n")
	assert.NotContains(t, page.Text("body"), "sudo-password")
	page.Photograph("record-unsure")

	page.ClickButton("Not secret")
	page.AwaitText("#script", "type sudo-password")
	page.ClickOn(api.Point{X: 900, Y: 700})
	page.AwaitText("#script li:last-child", "# fragile")
	page.Click(`document.querySelector("#script li:last-child [title=Remove]")`)
	page.Await(`!witness.shown("#script .comment")`)
	page.ClickButton("Hand back")
	path, lines := download(page)
	assert.Equal(t, []string{"open xterm -- -T typing -e 'head -n 1 >>typed'", "type sudo-password", "key return"}, lines)
	replay(desktop.VM, path).OK(t)
	desktop.Witness().AwaitFile("typed", "sudo-password\nsudo-password\n")
}

func TestARecordedAbsenceWaitsForTheAppsAnswer(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	vm, guest := desktop.VM, desktop.OpenBrowser(apps.Chromium)
	const store = `<button onclick="setTimeout(() => document.querySelector('div').innerHTML = '%s', 1500)">Store</button><div></div>`
	guest.Show(t, fmt.Sprintf(store, "<p>Finished"))
	page := watch(t, chromium.Start(t), serve(t, vm))
	startRecording(page)
	page.ClickOn(centreOf(vm, "Store", api.RoleButton))
	centreOf(vm, "Finished", api.RoleText)
	page.ClickButton("Inspect")
	page.Fill("#locator", "Error")
	page.ClickButton("Add expect")
	page.ClickButton("Record")
	path, lines := download(page)
	assert.Equal(t, []string{"click --text Store --role button", "expect --text Finished --role text", "expect --text Error --absent"}, lines)

	page.ClickButton("Hand back")
	guest.Show(t, fmt.Sprintf(store, "<p>Finished<p>Error"))
	assert.Contains(t, replay(vm, path).Exits(t, 1).Stdout, "it matches 1 control")
}

func TestTextInACellIsRecordedAsText(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	desktop.OpenCalc("item,cost\ntea,3\n")
	page := watch(t, chromium.Start(t), serve(t, desktop.VM))
	startRecording(page)
	page.ClickOn(centreOf(desktop.VM, "A2", api.RoleCell))
	page.Type("milk")
	page.Press("Tab", 0)
	page.Type("=2+2")
	page.Press("Enter", 0)
	_, lines := download(page)
	assert.Subset(t, lines, []string{"click --text A2 --role cell", "type milk", "key tab", "type =2+2", "key return"})
}

func TestARevealedPasswordStaysOutOfTheScript(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	vm, guest := desktop.VM, desktop.OpenBrowser(apps.Firefox)
	guest.Show(t, `<input id=code type=password aria-label=Code> <button onclick="code.type = 'text'">Show</button>`)
	page := watch(t, chromium.Start(t), serve(t, vm))
	field := centreOf(vm, "Code", api.RolePassword)
	startRecording(page)
	page.ClickOn(field)
	page.Type("hunterX")
	page.ClickOn(centreOf(vm, "Show", api.RoleButton))
	page.ClickOn(api.Point{X: field.X + 40, Y: field.Y})
	page.Press("Backspace", 0)
	page.Type("2go")
	page.ClickButton("Add expect")
	page.ClickOn(field)
	_, lines := download(page)
	assert.Equal(t, "hunter2go", guest.Text(t, "code.value"))
	assert.Equal(t, []string{
		"fill --text Code --role password --secret-env TART_SECRET_1", "click --text Show --role button",
		"fill --text Code --role textfield --secret-env TART_SECRET_2", "expect --text Code --role textfield",
	}, lines)
}

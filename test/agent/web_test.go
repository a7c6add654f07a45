package agent_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/relay"
	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/internal/testkit/modelserver"
	"tart-remote/internal/testkit/native"
	"tart-remote/pkg/api"
)

func saying(text string, reply modelserver.Response) modelserver.Response {
	reply.Text = text
	return reply
}

// approve asks without the page's buttons, and returns why the server refuses.
func approve(page chromium.Viewer, id string, pause int) string {
	return chromium.Eval[string](page.Tab, fmt.Sprintf(`import("./link.js")
		.then(link => link.ask({type: "steer", run: %q, command: {verb: "approve", pause: %d}})).then(() => "", problem => problem.message)`, id, pause))
}

func TestARunIsSteeredFromThePage(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	form, browser := desktop.OpenForm(apps.GTK3, "Shop"), chromium.Start(t)
	open := func(t *testing.T, server *testkit.Process) chromium.Viewer {
		return browser.OpenViewer(t, chromium.AddressOf(t, server), api.Size{Width: native.Width, Height: native.Height})
	}
	reply := func(page chromium.Viewer, text string) {
		page.Fill("#run-reply-text", text)
		page.ClickButton("Reply")
	}
	// untilOrder lets a test decide when a step ends.
	const untilOrder = `{"action":"wait","text":"Placed for Ann","timeout":"25s"}`

	t.Run("run --web waits there for approvals and answers", func(t *testing.T) {
		const task = "Order an item for Bob, and remove the old rows"
		u := newUser(t, desktop.VM, modelserver.Chat, modelserver.InOrder(
			saying("I will fill in the customer first.", act(`{"action":"fill","text":"Customer","value":"Bob"}`)),
			saying("Bob's old row can go.", act(deleteRow("Bob"), deleteRow("Carol"))),
			call("ask_user", field("question", "Which <b>item</b>?")), act(click("Item 2")), say("Bob has item 2.")))
		running := testkit.Start(t, u.command(append([]string{task, "--web", "--max-turns", "4"}, u.model.Flags()...)...))
		page := open(t, running)
		page.AwaitText("#run-callout", `"Bob`)
		assert.Equal(t, task, page.Text("#run-task"))
		assert.Equal(t, "I will fill in the customer first.\nBob's old row can go.", page.Text("#run-words"))
		assert.Contains(t, page.Text("#run-budget"), "2 of 4 turns")
		page.AwaitText("#step-list .held", "click --text Delete --in Bob")
		page.Await(`witness.button("Approve") && witness.shown("#marks > *")`)
		page.Photograph("run-approval")
		form.Presses.Expect(t)

		page.ClickButton("Approve")
		form.Presses.Expect(t, "Delete Bob")
		page.AwaitText("#run-callout", `"Carol`)
		assert.Contains(t, approve(page, idIn(running.Stderr()), 1), "not waiting for that")
		page.ClickButton("Deny")
		page.AwaitText("#run-callout", "Which <b>item</b>?")
		assert.Contains(t, u.told().Results[0].Text, "the user has refused")
		page.SetDark(true)
		page.Photograph("run-question")
		reply(page, " The second ")
		page.AwaitText("#run-callout", "the budget of turns (4) is used up")
		assert.Equal(t, "The user says: The second", u.told().Results[0].Text)
		page.ClickButton("Resume")

		assert.Equal(t, "Bob has item 2.\n", running.Wait().OK(t).Stdout)
		form.Presses.Expect(t, "Item 2")
		page.AwaitText("#outage", "The viewer has ended")
		assert.Contains(t, page.Text("#run-callout"), "Bob has item 2.")
		page.Photograph("run-done")
	})

	t.Run("view --web pauses, tells and cancels the run of another process", func(t *testing.T) {
		u := scripted(t, desktop, act(untilOrder, click("Item 3"), click("Item 4")), act(`{"action":"wait","text":"Never","timeout":"25s"}`, click("Item 5")))
		page := open(t, u.vm.Start("view", "--web"))
		running := testkit.Start(t, u.command(u.taskArgs("--json")...))
		page.AwaitText("#step-list .running", "Placed for Ann")
		page.AwaitText("#run-state", "running")
		page.Photograph("run-running")
		page.ClickButton("Pause")
		u.vm.Feed("fill --text Customer Ann\nclick --text Order", "do").OK(t)
		page.AwaitText("#run-callout", "You have paused it")
		page.Photograph("run-paused")
		form.Presses.Expect(t, "Order")

		reply(page, "Take no item")
		page.AwaitText("#step-list .running", "Never")
		assert.Contains(t, u.told().Text, "The user says: Take no item")
		page.ClickButton("Cancel run")
		page.ClickButton("End it for good?")
		ended := u.finished(running.Wait()).exits(1, "cancelled")
		assert.Equal(t, "cancelled", ended.status().State)
		page.AwaitText("#run-state", "cancelled")
		ended.resume().exits(1, "cancelled")
		u.vm.Run("click", "--text", "Item 6").OK(t)
		form.Presses.Expect(t, "Item 6")
	})

	t.Run("a run that has exited at a pause shows how to go on", func(t *testing.T) {
		u := scripted(t, desktop, act(deleteRow("Alice")), say("Done"))
		paused := u.start("--owner", "ann").exits(6)
		page, stranger := open(t, u.vm.Start("view", "--web", "--owner", "ann")), open(t, u.vm.Start("view", "--web", "--owner", "bob"))
		page.AwaitText("#run-callout", "tart-remote run --resume "+paused.id+" --web")
		require.Empty(t, page.Text("#run-controls"))
		page.Photograph("run-exited")

		resumed := testkit.Start(t, u.command("--resume", paused.id, "--web"))
		page.Await(`witness.button("Approve")`)
		assert.NotContains(t, stranger.Text("#run"), paused.id)
		assert.Contains(t, approve(stranger, paused.id, 1), "no longer the run")
		page.ClickButton("Approve")
		resumed.Wait().OK(t)
		form.Presses.Expect(t, "Delete Alice")
	})
}

func TestAPageShowsARunsOwnVMOnAMacFromItsBootUntilItIsCancelled(t *testing.T) {
	t.Parallel()
	mac := standin.New(t, standin.Options{Cliclick: true})
	laptop, _ := caller.OfMac(t, caller.SystemSSH, mac, relay.Network{})
	server := modelserver.New(t, modelserver.Chat, modelserver.InOrder(call("open", field("target", "TextEdit")), call("ask_user", field("question", "Shall I?"))))
	laptop = laptop.With("TART_VM=", "TART_DISPLAY=1024x768").With(server.Env()...)
	for _, vm := range []string{"first", "second"} { // so that the run queues until the page is open
		laptop.Run("vm-up", "--vm", vm).OK(t)
	}
	browser := chromium.Start(t)
	running := laptop.Start(append([]string{"run", "Ask me", "--web"}, server.Flags()...)...)
	page := browser.OpenViewer(t, chromium.AddressOf(t, running), api.Size{Width: 1024, Height: 768})
	id := idIn(running.Stderr())

	page.AwaitText("#outage", "The run is starting its VM")
	page.Photograph("run-booting")
	laptop.Run("vm-gc", "--vm", "first").OK(t)
	testkit.Eventually(t, "the model asks", func() bool { return len(server.Requests()) == 2 || !running.Running() })
	page.AwaitText("#run-callout", "Shall I?")
	page.AwaitScreen()
	page.ClickButton("Take control")
	page.Type("Hi")
	apps.Await(t, "the editor's text", "Hi", mac.Guest("run-"+id).Text)
	page.Photograph("run-on-mac")

	page.ClickButton("Cancel run")
	page.ClickButton("End it for good?")
	running.Wait().Exits(t, 1, "cancelled")
	page.AwaitText("#run-state", "cancelled")
	assert.NotContains(t, laptop.Run("ls").OK(t).Stdout, id)
}

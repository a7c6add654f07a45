package apps_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
)

// rounds is how often each race is run. TEST_ROUNDS sets it.
func rounds(t *testing.T) int { return testkit.Setting(t, "TEST_ROUNDS", 2) }

// keepBusy occupies every core until the test ends, so its tests do not run in parallel.
func keepBusy(t *testing.T, desktop apps.Desktop) {
	pids := desktop.In(t).Shell(`for core in $(seq "$(nproc)"); do sh -c 'while :; do :; done' >/dev/null 2>&1 & echo $!; done`)
	t.Cleanup(func() { desktop.Shell("kill " + strings.Join(strings.Fields(pids), " ")) })
}

// centre is the place of a page's element on the screen. Firefox drops the input of a page's
// first 100 ms, which only a locator would wait for.
func centre(t *testing.T, tab *apps.Tab, id string) string {
	tab.Eval(t, "new Promise(done => setTimeout(done, 100))", nil)
	return tab.Text(t, `(box => [(window.mozInnerScreenX ?? screenX + (outerWidth - innerWidth) / 2) + box.x + box.width / 2,
		(window.mozInnerScreenY ?? screenY + outerHeight - innerHeight) + box.y + box.height / 2].map(Math.round))(`+id+`.getBoundingClientRect())`)
}

func TestABusyBrowserGetsInputAsAHandWouldGiveIt(t *testing.T) {
	for _, browser := range apps.Browsers() {
		t.Run(string(browser), func(t *testing.T) {
			desktop := apps.NewDesktop(t)
			tab := desktop.OpenBrowser(browser)
			keepBusy(t, desktop)
			const style = `<style>div, input { width: 200px; height: 100px; margin: 20px; border: solid; display: inline-block }</style>`

			// Firefox offers a shortcut to the page before it acts on it, and this page is slow to answer.
			const slowPage = style + `<input id=field onkeydown="for (const end = Date.now() + 50; Date.now() < end;);">`
			for name, script := range map[string]string{
				"an address typed after its shortcut": "click %s\nkey ctrl+l\ntype %s\nkey Return\n",
				"the same in one key command":         "click %s\nkey ctrl+l t:%s Return\n",
			} {
				t.Run(name, func(t *testing.T) {
					for range rounds(t) {
						tab.Show(t, slowPage)
						url := tab.Publish("<title>Arrived</title>")
						script := fmt.Sprintf(script, centre(t, tab, "field"), url)
						tab.Navigates(t, func() { desktop.VM.In(t).Feed(script, "do").OK(t) })
						require.Equal(t, url, tab.Text(t, "location"))
					}
				})
			}

			t.Run("text typed after a click that leaves the address bar", func(t *testing.T) {
				for range rounds(t) {
					tab.Show(t, style+`<input id=field onchange="ev(value)">`)
					desktop.VM.In(t).Feed("key ctrl+l\nclick "+centre(t, tab, "field")+"\ntype hello\nkey Return\n", "do").OK(t)
					tab.Events.Expect(t, "hello")
				}
			})

			t.Run("double and triple clicks", func(t *testing.T) {
				tab.Show(t, style+`<div id=two onclick="ev(event.detail)"></div><div id=three onclick="ev(event.detail)"></div>`)
				for range rounds(t) {
					desktop.VM.In(t).Run("click", "--count", "2", centre(t, tab, "two")).OK(t)
					tab.Events.Expect(t, "1", "2")
					desktop.VM.In(t).Run("click", "--count", "3", centre(t, tab, "three")).OK(t)
					tab.Events.Expect(t, "1", "2", "3")
				}
				at := centre(t, tab, "two")
				desktop.VM.In(t).Feed(fmt.Sprintf("click %[1]s\nclick %[1]s\nclick --count 2 %[1]s\nclick %[1]s\n", at), "do").OK(t)
				tab.Events.Expect(t, "1", "1", "1", "2", "1")
			})

			t.Run("a control that moves while its second click waits", func(t *testing.T) {
				tab.Show(t, `<p id=trap hidden style="height: 200px; margin: 0" onclick="ev('trap')"></p>
					<button onclick="ev('next'); setTimeout(() => trap.hidden = false, 300)">Next</button>`)
				desktop.VM.In(t).Feed("click --text Next\nclick --text Next\n", "do").OK(t)
				tab.Events.Expect(t, "next", "next")
			})

			t.Run("a drag and drop", func(t *testing.T) {
				for range rounds(t) {
					// The page is slow to start the drag, and the target is smaller than a step of the path.
					tab.Show(t, style+`<div id=card draggable=true ondragstart="event.dataTransfer.setData('text/x-card', 'dropped');
						for (const end = Date.now() + 300; Date.now() < end;);"></div>
						<div id=bin style="margin-left: 700px; width: 24px" ondragenter="event.preventDefault()" ondragover="event.preventDefault()"
						ondrop="event.preventDefault(); ev(event.dataTransfer.getData('text/x-card'))"></div>`)
					desktop.VM.In(t).Run("drag", centre(t, tab, "card"), centre(t, tab, "bin")).OK(t)
					tab.Events.Expect(t, "dropped")
				}
			})
		})
	}
}

// Firefox drops the input of a page's first 100 ms, and a page that has not been read yet may be that new.
func TestFirefoxGetsNoClickInAPageThatWasOnlyJustSeen(t *testing.T) {
	desktop := apps.NewDesktop(t)
	tab := desktop.OpenBrowser(apps.Firefox)
	desktop.VM.Run("elements").OK(t) // so that proving the driver reads none of these pages
	for n, target := range slices.Repeat([]string{"<button>Go</button>", "<p>Go<br><img width=9 height=9>"}, 3) {
		tab.Show(t, fmt.Sprintf(`<script>onmousemove = event => window.moved ??= event.timeStamp;
			onmousedown = event => ev(event.timeStamp - moved < 100 ? "early" : "press")</script>
			<div id=aside style="height: %dpx"></div>%s`, 50+30*n, target))
		desktop.VM.Feed("move "+centre(t, tab, "aside")+"\nclick --text Go\n", "do").OK(t)
		tab.Events.Expect(t, "press")
	}
}

// GTK 3 has a longer time for a third press than for a second.
func TestGTKCountsTheClicksOfEachCommandApart(t *testing.T) {
	t.Parallel()
	const presses = `import gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
window = Gtk.Window(title="Presses", default_width=400, default_height=400)
window.add(Gtk.EventBox())
window.get_child().connect("button-press-event", lambda _, event: print(event.type.value_nick, flush=True) or True)
window.move(0, 0)
window.show_all()
Gtk.main()
`
	desktop := apps.NewDesktop(t)
	desktop.WriteFile("presses.py", presses)
	desktop.Witness().OpenWindow("/usr/bin/python3 presses.py >presses", "Presses")

	desktop.VM.Feed("click 200 200\nclick 202 201\nclick 200 200 --count 2\nclick 200 200 --count 2\nclick 200 200\n", "do").OK(t)

	const single, double = "button-press\n", "button-press\nbutton-press\n2button-press\n"
	apps.Await(t, "the presses", single+single+double+double+single, func() string { return desktop.ReadFile("presses") })
}

func TestAltTabSwitchesWindowsAndTheNextKeysFollow(t *testing.T) {
	desktop := apps.NewDesktop(t)
	for _, name := range []string{"first", "second"} {
		desktop.Witness().OpenWindow("xterm -T "+name+" -e sh -c 'cat >"+name+"'", name)
	}
	keepBusy(t, desktop)

	desktop.VM.Feed(strings.Repeat("key alt+Tab\ntype $'one\\n'\nkey alt+Tab\ntype $'two\\n'\n", rounds(t)), "do").OK(t)

	apps.Await(t, "the first window's text", strings.Repeat("one\n", rounds(t)), func() string { return desktop.ReadFile("first") })
	apps.Await(t, "the second window's text", strings.Repeat("two\n", rounds(t)), func() string { return desktop.ReadFile("second") })
}

func TestKeysFollowADialogThatTheStepBeforeOpened(t *testing.T) {
	desktop := apps.NewDesktop(t)
	for _, editor := range []string{"mousepad", "featherpad"} {
		t.Run(editor, func(t *testing.T) {
			desktop := desktop.In(t)
			testkit.Needs(t, editor)
			desktop.WriteFile(editor+".txt", "text\n")
			desktop.Witness().OpenWindow(editor+" "+editor+".txt", editor+".txt")
			keepBusy(t, desktop)
			for round := range rounds(t) {
				file := fmt.Sprintf("/tmp/%s-%d.txt", editor, round)
				desktop.VM.Feed("key ctrl+shift+s\nkey ctrl+a\ntype "+file+"\nkey Return\n", "do").OK(t)
				apps.Await(t, "the copy", "text", func() string { return desktop.Run("cat " + file).Line() })
				testkit.Eventually(t, "the dialog has closed", func() bool { return strings.Contains(desktop.ActiveTitle(), file[len("/tmp/"):]) })
			}
		})
	}
}

func TestAStepWaitsForTheWorkThatAClickBegan(t *testing.T) {
	for name, c := range map[string]struct {
		// After Next is clicked, the lines run, with its ref for REF.
		lines, failure, password string
	}{
		"keys after a control was named":    {lines: "expect REF\ntype hunter2", password: "hunter2"},
		"closing after a control was named": {lines: "expect REF\nwindow close Login"},
		"fill":                              {lines: "fill --text User --timeout 2s ann", failure: "nothing was typed"},
		"a check of the focus":              {lines: "expect --text Next --focused --timeout 2s", failure: "to have the focus"},
	} {
		t.Run(name, func(t *testing.T) {
			desktop := apps.NewDesktop(t)
			login := desktop.OpenSlowLogin()
			desktop.VM.Run("trace", "start").OK(t) // which names each ref
			ref := strings.Fields(desktop.VM.Run("elements", "Next").OK(t).Stdout)[0]

			done := desktop.VM.Feed("click --text Next\n"+strings.ReplaceAll(c.lines, "REF", ref), "do")

			if c.failure == "" {
				done.OK(t)
			} else {
				assert.Contains(t, done.Stderr, c.failure)
			}
			login.Presses.Expect(t, "Next")
			if c.password == "" {
				assert.Empty(t, login.Values("Password"))
			} else {
				login.ExpectValue(t, "Password", c.password)
			}
		})
	}
}

func TestKeysWaitForAClickThoughAStepBetweenAimedAndFailed(t *testing.T) {
	desktop := apps.NewDesktop(t)
	login := desktop.OpenSlowLogin()
	desktop.VM.Feed("click --text Next\nfill --text User $'two\\nlines'", "do").Exits(t, 1, "has one line")

	desktop.VM.Run("type", "hunter2").OK(t)

	login.ExpectValue(t, "Password", "hunter2")
}

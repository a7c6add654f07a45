package web_test

import (
	"image"
	"image/draw"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/pkg/api"
)

func TestInputArrivesExactlyAndInOrder(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	browser, url := chromium.Start(t), serve(t, desktop.VM)

	t.Run("the pointer's, at every scale", func(t *testing.T) {
		desktop := desktop.In(t)
		desktop.Witness().OpenWindow("xev -name pointing -geometry 1000x600+100+100 -event button >/tmp/buttons", "pointing")
		page, seen := watch(t, browser, url), 0
		expect := func(want ...string) {
			t.Helper()
			apps.Await(t, "what xev received", strings.Join(want, "; "), func() string {
				var events []string
				pattern := regexp.MustCompile(`(?s)Button(Press|Release).*?root:\((\d+,\d+)\).*?state 0x\w*?(\w), button (\d)`)
				for _, event := range pattern.FindAllStringSubmatch(desktop.ReadFile("/tmp/buttons"), -1)[seen:] {
					events = append(events, strings.TrimSuffix(event[1][:1]+event[4]+" "+event[2]+" "+event[3], " 0"))
				}
				return strings.Join(events, "; ")
			})
			seen += len(want)
		}
		page.ClickAt(page.At(333, 217), chromium.Left, 2, 0)
		page.ClickAt(page.At(601, 403), chromium.Right, 1, 0)
		page.ClickAt(page.At(602, 500), chromium.Middle, 1, 0)
		page.ClickAt(page.At(200, 301), chromium.Left, 1, chromium.Shift|chromium.Ctrl)
		page.Drag(page.At(250, 250), page.At(777, 555))
		page.Wheel(page.At(400, 400), 0, 1)
		page.Wheel(page.At(400, 400), -1, 0)
		expect("P1 333,217", "R1 333,217", "P1 333,217", "R1 333,217", "P3 601,403", "R3 601,403", "P2 602,500", "R2 602,500",
			"P1 200,301 5", "R1 200,301 5", "P1 250,250", "R1 777,555", "P5 400,400", "R5 400,400", "P6 400,400", "R6 400,400")

		page.ClickButton("Ctrl")
		page.Drag(page.At(250, 250), page.At(777, 555))
		page.AwaitText("#notice", "a drag cannot be sent with modifier keys")
		page.Drag(page.At(500, 500), page.At(500, -40))
		expect("P1 500,500", "R1 500,0")

		page.Resize(500, 800, 2)
		page.Await(`document.querySelector("canvas").clientWidth < 500`)
		page.ClickOn(api.Point{X: 1001, Y: 651})
		expect("P1 1001,651", "R1 1001,651")

		page.Resize(1100, 700, 1.25)
		page.ClickButton("Full size")
		page.Await(`(document.querySelector("#viewport").scrollLeft = 300) && document.querySelector("#viewport").scrollLeft`)
		page.ClickButton("Shift")
		page.ClickOn(api.Point{X: 555, Y: 333})
		page.ClickOn(api.Point{X: 655, Y: 333})
		expect("P1 555,333 1", "R1 555,333 1", "P1 655,333", "R1 655,333")
		page.Photograph("full-size")
	})

	t.Run("the keyboard's", func(t *testing.T) {
		desktop := desktop.In(t)
		typed := desktop.Witness().OpenTypescript()
		page := watch(t, browser, url)
		page.ClickButton("Take control")
		page.Type("Hi $(x) ")
		page.Compose("n", "に", "にほん")
		page.Photograph("composing")
		page.Insert("日本")
		page.Press("Enter", 0)
		page.Insert("🙂")
		page.Press("a", chromium.Ctrl)
		page.Paste("pasted é")
		page.Press("Tab", 0)
		page.Press("Escape", 0)
		page.Press("ArrowLeft", 0)
		page.ClickButton("Send keys")
		page.Photograph("key-menu")
		page.ClickButton("Ctrl+W")
		page.ClickButton("Ctrl")
		page.Type("tt")
		desktop.Witness().AwaitFile(typed, "Hi $(x) 日本\n🙂\x01pasted é\t\x1b\x1b[D\x17\x14t")
		assert.Zero(t, desktop.Witness().KeysDown())

		page.Paste(strings.Repeat("x", 100_001))
		page.AwaitText("#notice", "over the limit of 100,000")
		page.Paste("bell\a")
		page.AwaitText("#notice", "control character")
	})

	t.Run("the clipboards'", func(t *testing.T) {
		desktop := desktop.In(t)
		guest := desktop.OpenBrowser(apps.Chromium)
		guest.Show(t, `<textarea aria-label=Notes onkeydown="event.key == 'Enter' && ev('submitted')"></textarea>`)
		page := watch(t, browser, url)
		value := func() string { return guest.Text(t, `document.querySelector("textarea").value`) }
		page.ClickOn(centreOf(desktop.VM, "Notes", api.RoleTextArea))
		page.Paste("one\r\n\ttwo")
		apps.Await(t, "the field", "one\n\ttwo", value)
		guest.Events.Expect(t)

		page.Type("!")
		page.Press("a", chromium.Ctrl)
		page.Press("c", chromium.Ctrl)
		page.Press("ArrowRight", 0)
		page.Press("v", chromium.Ctrl)
		apps.Await(t, "the field, after a paste of what the guest has copied", "one\n\ttwo!one\n\ttwo!", value)
		page.ClickButton("Copy clipboard")
		page.AwaitClipboard("one\n\ttwo!")
	})
}

func TestTheScreenIsExactAndAStillOneSendsNothing(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	desktop.Witness().OpenWindow("xterm -T typing -geometry 80x24+300+200 -e cat", "typing")
	page := watch(t, chromium.Start(t), serve(t, desktop.VM))
	page.Resize(1920, 1000, 1)
	page.Await(`document.querySelector("canvas").clientWidth == %d`, screen.Width)
	whole := chromium.Eval[int](page.Tab, "witness.bytes")
	page.ClickButton("Take control")
	page.Type("patches")
	page.ClickButton("Hand back")
	page.AwaitText("#controller", "Agents have control")
	desktop.VM.Run("wait", "--stable").OK(t)

	pixels := func(png string, corner image.Point) []byte {
		part := image.NewRGBA(image.Rect(0, 0, screen.Width, screen.Height))
		draw.Draw(part, part.Rect, testkit.PNG(t, png), corner, draw.Src)
		return part.Pix
	}
	want, corner := pixels(desktop.VM.Run("screenshot").OK(t).Stdout, image.Point{}), page.At(0, 0)
	apps.Await(t, "the page shows the guest's very pixels", true, func() bool {
		return string(want) == string(pixels(string(page.Screenshot()), image.Pt(int(corner.X), int(corner.Y))))
	})
	assert.Greater(t, chromium.Eval[int](page.Tab, "witness.frames"), 1)
	require.Positive(t, whole)

	// A frame would come before the step that ends the wait.
	frames := chromium.Eval[int](page.Tab, "witness.frames")
	desktop.VM.Run("exec", "sleep", "1").OK(t)
	page.AwaitText("#step-list .done:last-child", "sleep 1")
	assert.Equal(t, frames, chromium.Eval[int](page.Tab, "witness.frames"))
}

func TestThePageWorksByKeyboardInTheDarkAndInANarrowWindow(t *testing.T) {
	t.Parallel()
	desktop := apps.NewDesktop(t)
	typed := desktop.Witness().OpenTypescript()
	page := watch(t, chromium.Start(t), serve(t, desktop.VM))
	tabTo := func(id string) {
		t.Helper()
		for range 20 {
			if page.Press("Tab", 0); chromium.Eval[string](page.Tab, "document.activeElement.id") == id {
				return
			}
		}
		require.Fail(t, "Tab never reaches "+id)
	}
	tabTo("tab-steps")
	page.Press("ArrowRight", 0)
	tabTo("locator")
	page.Press("Tab", chromium.Shift)
	page.Press("ArrowLeft", 0)
	page.Press("Tab", chromium.Shift)
	assert.Equal(t, "Agents have control", page.Text("#controller"), "passing the screen takes no control")
	page.Press("Enter", 0)
	page.Type("ok")
	page.AwaitText("#controller", "You have control")
	page.Press(`\`, chromium.Ctrl)
	page.AwaitText("#controller", "Agents have control")
	page.Press("]", chromium.Ctrl)
	tabTo("tab-steps")
	desktop.VM.Run("type", "!").OK(t)
	desktop.Witness().AwaitFile(typed, "ok!")

	background := func() string {
		return chromium.Eval[string](page.Tab, "getComputedStyle(document.body).backgroundColor")
	}
	light := background()
	page.SetDark(true)
	assert.NotEqual(t, light, background())
	page.Resize(320, 700, 2)
	for _, tab := range []string{"Inspect", "Record", "Steps"} {
		page.ClickButton(tab)
		assert.Empty(t, chromium.Eval[[]string](page.Tab,
			`[...document.querySelectorAll("body *")].filter(e => e.getBoundingClientRect().right > 320).map(e => e.id || e.tagName)`), tab)
	}
	page.Photograph("narrow")
}

package apps_test

import (
	"path/filepath"
	"strings"
	"testing"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/apps"
)

func expectImage(file string, flags ...string) []string {
	return append([]string{"expect", "--image", file}, flags...)
}

// formMatchesItsPicture has a real caret in the field throughout.
func formMatchesItsPicture(u user, form *apps.Form) {
	expect := expectImage(filepath.Join(u.t.TempDir(), "customer.png"), "--text", "Customer")
	u.does("fill", "--text", "Customer", "Order 3")
	u.does(append(expect, "--update-images")...)
	u.does("type", "l")
	form.ExpectValue(u.t, "Customer", "Order 3l")
	u.timesOut(expect...)
	u.does("key", "BackSpace")
	u.does(expect...)
}

var imageCases = []pageCase{
	{"picture", `<div role=group id=cart style="width:300px;font-size:11px">Total <b id=total>13.50</b>
		<span id=note style="color:#aaa;background:#ccc">paid</span> <input type=checkbox id=gift>
		<p><button id=when aria-label=Clock>Wednesday, 10:00:00</button><div id=uptime>1</div></div>`, func(p page) {
		expect := expectImage(filepath.Join(p.t.TempDir(), "cart.png"), "--id", "cart", "--mask", "Clock", "--mask", "uptime")
		p.does(append(expect, "--update-images")...)
		p.tab.Text(p.t, `String(setInterval(() => uptime.textContent = when.textContent = 10 + Date.now() % 90, 50))`)
		for _, change := range [][2]string{
			{`total.textContent = "18.50"`, `total.textContent = "13.50"`},
			{`note.textContent = "pald"`, `note.textContent = "paid"`},
			{`gift.checked = true`, `gift.checked = false`},
		} {
			p.does(expect...)
			p.tab.Text(p.t, "new Promise(done => { "+change[0]+"; requestAnimationFrame(() => requestAnimationFrame(() => done(''))) })")
			p.timesOut(expect...)
			p.tab.Text(p.t, "String("+change[1]+")")
		}
	}},
}

// TestEveryCaretIsToldFromAGlyph takes minutes, because carets blink slowly:
//
//	TEST_CARETS=1 scripts/test ./test/apps -run EveryCaret
func TestEveryCaretIsToldFromAGlyph(t *testing.T) {
	if testkit.Setting(t, "TEST_CARETS", 0) == 0 {
		t.Skip("set TEST_CARETS=1")
	}
	for _, name := range []string{"gtk3", "gtk4", "qt", "swing", "chromium", "xterm", "xterm -bc"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := apps.NewDesktop(t)
			u, area := newUser(t, d), []string{"--text", "Customer"}
			switch {
			case strings.HasPrefix(name, "xterm"):
				u.does(append([]string{"open", "xterm", "--", "-T", "Customer"}, append(strings.Fields(name)[1:], "-e", "cat")...)...)
				u.awaitFront("Customer", true)
				area = []string{"--window", "Customer"}
			case name == "chromium":
				show(u, d.OpenBrowser(apps.Chromium), `<input aria-label=Customer spellcheck=false>`)
				u.does("click", "--text", "Customer")
			default:
				d.OpenForm(apps.Toolkit(name), formTitle)
				u.does("click", "--text", "Customer")
			}
			dir := t.TempDir()
			plain, longer := expectImage(dir+"/plain.png", area...), expectImage(dir+"/longer.png", area...)
			u.does("type", "ace")
			u.does(append(plain, "--update-images")...)
			for _, glyph := range []string{"l", "I", "|", "1", ".", "-"} {
				u.does("type", glyph)
				u.does(append(longer, "--update-images", "--timeout", "1s")...)
				u.timesOut(plain...)
				u.does("key", "BackSpace")
				u.does(plain...)
				u.timesOut(longer...)
			}
			// A screenshot has the caret at any stage. GTK's stops blinking meanwhile.
			for range 12 {
				u.does("screenshot", dir+"/screen.png")
				u.does(expectImage(dir + "/screen.png")...)
				u.does(plain...)
			}
		})
	}
}

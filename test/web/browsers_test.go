package web_test

import (
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"tart-remote/internal/testkit/apps"
)

// Here the browser has a desktop of its own, so its keys come from an X server, and not from its debugger.
func TestThePageWorksInEachBrowserWithRealKeys(t *testing.T) {
	t.Parallel()
	guest := apps.NewDesktop(t)
	host, token := partsOf(t, serve(t, guest.VM))
	for _, browser := range apps.Browsers() {
		t.Run(string(browser), func(t *testing.T) {
			typed, laptop := guest.In(t).Witness().OpenTypescript(), apps.NewDesktop(t)
			// It has the dead key. xdotool would borrow one, and give it back before a busy browser had looked it up.
			laptop.Shell("setxkbmap de")
			page := laptop.Serve(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host})) + "/#token=" + token
			laptop.OpenBrowser(browser).Eval(t, "setTimeout(() => location.replace('"+page+"'))", nil)
			do := func(lines ...string) { laptop.VM.Feed(strings.Join(lines, "\n"), "do").OK(t) }

			do("click --text 'Take control' --timeout 1m", "expect --text 'You have control'", "type 'Hi é'", "key ctrl+a esc")
			laptop.Shell("xdotool key dead_circumflex o")
			do("clipboard set pasted", "key ctrl+v return")
			guest.In(t).Witness().AwaitFile(typed, "Hi é\x01\x1bôpasted\n")

			guest.VM.Run("click", "1", "1").Exits(t, 4)
			do("click --text 'Hand back'", "expect --text 'Agents have control'")
			guest.VM.Run("clipboard", "set", "from the guest").OK(t)
			do("click --text 'Copy clipboard'", "expect --contains 'Copied 14 characters'")
			apps.Await(t, "the person's clipboard", "from the guest", func() string { return laptop.VM.Run("clipboard", "get").Line() })
		})
	}
}

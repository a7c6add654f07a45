package bench_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tart-remote/internal/relay"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/chromium"
	"tart-remote/internal/testkit/native"
	"tart-remote/pkg/api"
)

// webViewer measures `view --web` on the native desktop, in a headless Chromium.
func webViewer(b *testing.B) {
	desktop := native.New(b, native.Options{})
	vm, browser := desktop.Attach(b), chromium.Start(b)
	remote, link := caller.OfVM(b, caller.SystemSSH, vm)
	open := func(url string) chromium.Viewer {
		page := browser.OpenViewer(b, url, api.Size{Width: native.Width, Height: native.Height})
		page.AwaitScreen()
		chromium.Eval[*bool](page.Tab, readFile(b, "testdata/echo.js")+"; null")
		return page
	}
	local, far := chromium.AddressOf(b, vm.Start("view", "--web")), chromium.AddressOf(b, remote.Start("view", "--web"))
	desktop.Witness().OpenWindow("xterm -T typing -geometry 100x40+0+0 -e cat", "typing")

	t := newTable("The page of view --web", "Work", "Runs", "Result", "Target")
	t.addEchoes(open(local), "local", 0)
	const roundTrip = 50 * time.Millisecond
	link.Set(relay.Network{RoundTrip: roundTrip, BitsPerSecond: 20e6})
	t.addEchoes(open(far), "over 50 ms", roundTrip)
	t.addStillScreen(open(far), link)
	t.addWatchedAgent(b, vm, func() chromium.Viewer { return open(local) })

	desktop.Witness().OpenWindow(`xterm -T busy -geometry 200x55+0+0 -e `+
		`'while :; do [ -e pause ] || head -c 3000 /dev/urandom | base64 -w 200; sleep 0.03; done'`, "busy")
	page := open(far)
	for _, bits := range []int64{100e6, 2e6} {
		link.Set(relay.Network{RoundTrip: roundTrip, BitsPerSecond: bits})
		t.addBusyScreen(desktop, page, bits)
	}
	t.print(b)
}

// addEchoes times keys at a typist's pace, and after the pause that slows the captures.
func (t *table) addEchoes(page chromium.Viewer, where string, roundTrip time.Duration) {
	defer page.Close()
	page.ClickButton("Take control")
	page.AwaitText("#controller", "You have control")
	target, pressed := 100+float64(roundTrip.Milliseconds()), 0
	for _, pace := range []struct {
		name  string
		pause time.Duration
		keys  int
	}{{"typing", 130 * time.Millisecond, 60}, {"after a pause", 2500 * time.Millisecond, 10}} {
		var taken samples
		for range atMost(1, pace.keys) {
			time.Sleep(pace.pause)
			page.Type("x")
			pressed++
			taken = append(taken, chromium.Eval[float64](page.Tab, fmt.Sprintf("echo(%d)", pressed)))
		}
		t.add("A key to its pixels, "+where+", "+pace.name, count(len(taken)), taken.String()+" ms", verdict(figure(target)+" ms", taken.median() < target))
	}
}

func (t *table) addStillScreen(page chromium.Viewer, link *relay.Relay) {
	defer page.Close()
	const span = 10 * time.Second
	time.Sleep(time.Second)
	before := chromium.Eval[int](page.Tab, "witness.bytes")
	_, linkBefore := link.Bytes()
	time.Sleep(span)
	_, linkAfter := link.Bytes()
	sent := chromium.Eval[int](page.Tab, "witness.bytes") - before
	t.add("A still screen, for "+span.String(), "1", fmt.Sprintf("%d bytes to the page, %d over the link", sent, linkAfter-linkBefore), verdict("nothing to the page", sent == 0))
}

// addWatchedAgent alternates spells with and without the page.
func (t *table) addWatchedAgent(b *testing.B, vm testkit.VM, open func() chromium.Viewer) {
	commands := [][]string{{"click"}, {"key", "a"}, {"screenshot"}}
	var agent []func()
	for _, args := range commands {
		agent = append(agent, func() { output(b, vm.Command(testkit.Aimed(args...)...)) })
	}
	alone, watched := make([]samples, len(agent)), make([]samples, len(agent))
	spell := func(into []samples) {
		time.Sleep(time.Second) // for the browser to finish opening or closing the page
		for i, taken := range (race{rounds: 20, before: settle}).run(agent...) {
			into[i] = append(into[i], taken...)
		}
	}
	for range atMost(1, 5) {
		spell(alone)
		page := open()
		spell(watched)
		page.AwaitText("#step-list", "key a")
		page.Close()
	}
	for i, args := range commands {
		t.add("An agent's "+args[0]+", alone and watched", count(len(alone[i])), fmt.Sprintf("%s and %s ms", alone[i], watched[i]),
			within(1.1, watched[i].median()/alone[i].median()))
	}
}

// addBusyScreen shows that frames do not queue: the page is behind by the frame on its way, and one more.
func (t *table) addBusyScreen(desktop *native.Machine, page chromium.Viewer, bitsPerSecond int64) {
	const span = 10 * time.Second
	desktop.Shell("rm -f pause")
	before := chromium.Eval[int](page.Tab, "witness.frames")
	time.Sleep(span)
	rate := float64(chromium.Eval[int](page.Tab, "witness.frames")-before) / span.Seconds()
	desktop.WriteFile("pause", "")
	stopped := time.Now()
	time.Sleep(span / 2)
	behind := float64(chromium.Eval[int64](page.Tab, "drawnAt") - stopped.UnixMilli())
	t.add(fmt.Sprintf("A busy screen at %d Mbit/s", bitsPerSecond/1e6), "1",
		strings.Join([]string{figure(rate), "frames a second, and the last", figure(max(behind, 0)), "ms after the guest's"}, " "),
		verdict("under 3 frames behind", behind < 3*1000/rate))
}

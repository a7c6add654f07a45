package linux_test

import (
	"fmt"
	"image/color"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// byConsole runs a command that may use only the console driver.
func byConsole(guest testkit.VM, command string, args ...string) testkit.Result {
	guest.T.Helper()
	return guest.Run(append([]string{command, "--driver", "console"}, args...)...)
}

func TestConsoleTypesTwoThousandCharactersExactlyInABusyGuest(t *testing.T) {
	guest := sharedVM(t)
	typescript := guest.Witness().OpenTypescript()
	guest.Witness().Background("while :; do :; done")

	byConsole(guest, "type", "abc é").Exits(t, 1, "only ASCII", "nothing was typed")
	text := testkit.PrintableASCII(2000)
	guest.Feed(text, "type", "--driver", "console").OK(t)
	byConsole(guest, "key", "ctrl+a shift+b kd:shift kp:space ku:shift up Return").OK(t)

	guest.Witness().AwaitFile(typescript, text+"\x01B \x1b[A\n")
}

func TestConsoleLeavesNoKeyDownWhenItsCallerIsKilled(t *testing.T) {
	guest := sharedVM(t)
	typescript := guest.Witness().OpenTypescript()

	caller := guest.Start("key", "--driver", "console", "kd:shift,ctrl w:50000 t:a ku:shift,ctrl")
	testkit.Eventually(t, "both modifiers are down", func() bool { return guest.Witness().KeysDown() == 2 })
	caller.Kill()

	byConsole(guest, "type", "after").OK(t)
	guest.Witness().AwaitFile(typescript, "after")
	assert.Zero(t, guest.Witness().KeysDown())
}

func TestConsoleAltTabSwitchesWindowsAndTheNextKeysFollow(t *testing.T) {
	guest := sharedVM(t)
	typescript := guest.Witness().OpenTypescript()
	guest.Witness().OpenWindow("xev", "Event Tester")
	// The kernel reads keys at once, while the window manager is late as in a starved guest.
	manager := strings.TrimSpace(guest.Witness().Shell("pgrep -x openbox"))
	t.Cleanup(func() { guest.Witness().Shell("kill -CONT " + manager) })
	guest.Witness().Shell("kill -STOP " + manager)
	guest.Witness().Background("sleep 5; kill -CONT " + manager)

	guest.Feed("key alt+Tab\ntype switched\n", "do", "--driver", "console").OK(t)

	guest.Witness().AwaitFile(typescript, "switched")
}

func TestConsolePointerLandsOnTheExactPixel(t *testing.T) {
	guest := sharedVM(t)
	for _, at := range [][2]int{{0, 0}, {screenWidth - 1, screenHeight - 1}, {1, screenHeight - 2}, {641, 399}} {
		byConsole(guest, "move", strconv.Itoa(at[0]), strconv.Itoa(at[1])).OK(t)
		assert.Contains(t, guest.Shell("xdotool getmouselocation"), fmt.Sprintf("x:%d y:%d ", at[0], at[1]))
	}
	byConsole(guest, "move", strconv.Itoa(screenWidth), "0").Exits(t, 2, "off the screen")
	byConsole(guest, "drag", "0", "0", strconv.Itoa(screenWidth), "0").Exits(t, 2, "off the screen")
}

func TestConsoleButtonsWheelAndDragReachTheWindow(t *testing.T) {
	guest := sharedVM(t)
	guest.Witness().OpenWindow("stdbuf -oL xev -geometry 900x600+0+0 -event button >/tmp/buttons", "Event Tester")
	byConsole(guest, "scroll", "left").Exits(t, 1, "no wheel that scrolls left")

	// An event is its kind, its point, the modifiers and buttons held before it, and its button.
	event := regexp.MustCompile(`(?s)Button(\w+) event.*?root:\((.*?)\),\s+state (\w+), button (\d)`)
	var want []string
	for _, c := range []struct {
		command string
		events  []string
	}{
		{"click 301 203 --count 2", slices.Repeat([]string{"Press 301,203 0x0 1", "Release 301,203 0x100 1"}, 2)},
		// The window manager thaws the pointer amid these, which must not merge two.
		{"click 304 206 --count 10", slices.Repeat([]string{"Press 304,206 0x0 1", "Release 304,206 0x100 1"}, 10)},
		{"click 302 204 --button right --mod shift,ctrl", []string{"Press 302,204 0x5 3", "Release 302,204 0x405 3"}},
		{"click 303 205 --button middle", []string{"Press 303,205 0x0 2", "Release 303,205 0x200 2"}},
		{"scroll down 2 --at 400,300", slices.Repeat([]string{"Press 400,300 0x0 5", "Release 400,300 0x1000 5"}, 2)},
		{"scroll up 1", []string{"Press 400,300 0x0 4", "Release 400,300 0x800 4"}},
		{"drag 200 200 777 555", []string{"Press 200,200 0x0 1", "Release 777,555 0x100 1"}},
	} {
		guest.Run(append(strings.Fields(c.command), "--driver", "console")...).OK(t)
		want = append(want, c.events...)

		// X gives an event that waits for the window manager the place of a later one.
		log := guest.Shell(fmt.Sprintf(`for _ in $(seq 150); do [ "$(grep -c ', button' /tmp/buttons)" -ge %d ] && break; sleep 0.2; done; cat /tmp/buttons`, len(want)))
		var got []string
		for _, match := range event.FindAllStringSubmatch(log, -1) {
			got = append(got, strings.Join(match[1:], " "))
		}
		require.Equal(t, want, got, c.command)
	}
}

func TestConsoleClicksOfTwoCommandsMakeNoDoubleClick(t *testing.T) {
	const qtAndGTKDoubleClickMS = 400
	guest := sharedVM(t)
	guest.Witness().OpenWindow("stdbuf -oL xev -geometry 900x600+0+0 -event button >/tmp/presses", "Event Tester")

	guest.Feed("click 301 203\nclick 301 203\n", "do", "--driver", "console").OK(t)

	var presses [][]string
	testkit.Eventually(t, "both presses have come", func() bool {
		presses = regexp.MustCompile(`(?s)ButtonPress.*?time (\d+),`).FindAllStringSubmatch(guest.Shell("cat /tmp/presses"), -1)
		return len(presses) == 2
	})
	first, _ := strconv.Atoi(presses[0][1]) // digits
	second, _ := strconv.Atoi(presses[1][1])
	assert.Greater(t, second-first, qtAndGTKDoubleClickMS)
}

// paintDesktop gives the desktop a colour until the test ends, and waits until it shows.
func paintDesktop(guest testkit.VM, colour color.RGBA) {
	guest.T.Helper()
	guest.T.Cleanup(func() { guest.Shell("xsetroot -solid '#3b5b7a'") })
	guest.Shell(fmt.Sprintf("xsetroot -solid '#%02x%02x%02x'", colour.R, colour.G, colour.B))
	testkit.Eventually(guest.T, "the console shows the colour", func() bool {
		corner := testkit.PNG(guest.T, byConsole(guest, "screenshot", "--region", "1200,40,1,1").OK(guest.T).Stdout)
		return color.RGBAModel.Convert(corner.At(0, 0)) == colour
	})
}

func TestRecordingShowsWhatChangedAndLastsAsLongAsTheClock(t *testing.T) {
	guest := sharedVM(t)
	red, green := color.RGBA{R: 200, A: 255}, color.RGBA{G: 200, A: 255}
	movie := filepath.Join(t.TempDir(), "movie.mp4")
	paintDesktop(guest, red)

	beforeStart := time.Now()
	guest.Run("record", "start").OK(t)
	afterStart := time.Now()
	guest.Shell("xrandr -s 800x600 && sleep 1 && xrandr -s 1280x800")
	paintDesktop(guest, green)
	shortest := time.Since(afterStart)
	guest.Run("record", "stop", movie).OK(t)
	longest := time.Since(beforeStart)

	probe := strings.Split(testkit.Run(t, exec.Command("ffprobe", "-v", "error", "-of", "csv=p=0",
		"-show_entries", "stream=codec_name,width,height,pix_fmt,duration", movie)).OK(t).Line(), ",")
	require.Equal(t, []string{"h264", "1280", "800", "yuv420p"}, probe[:4])
	length, err := time.ParseDuration(probe[4] + "s")
	require.NoError(t, err)
	assert.GreaterOrEqual(t, length, shortest)
	assert.LessOrEqual(t, length, longest+200*time.Millisecond, "the last frame lasts a tenth of a second")

	pixels := testkit.Run(t, exec.Command("ffmpeg", "-v", "error", "-i", movie,
		"-vf", "format=rgb24,crop=1:1:1200:40", "-f", "rawvideo", "-")).OK(t).Stdout
	assert.InDeltaSlice(t, []byte{red.R, red.G, red.B}, []byte(pixels[:3]), 8)
	assert.InDeltaSlice(t, []byte{green.R, green.G, green.B}, []byte(pixels[len(pixels)-3:]), 8)
}

package mac_test

import (
	"fmt"
	"image"
	"image/color"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/standin/screen"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/testkit"
)

// findMarker returns the pixels of a screenshot that show the desktop's marker.
func findMarker(picture image.Image) image.Rectangle {
	var found image.Rectangle
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if color.RGBAModel.Convert(picture.At(x, y)) == screen.MarkerColour {
				found = found.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return found
}

// pointerEvents runs a command, and describes the events of the given kinds that it caused.
func (v vm) pointerEvents(kinds []spec.Kind, args ...string) []string {
	v.t.Helper()
	guest := v.guest()
	guest.ClearEvents()
	result := v.run(args...).OK(v.t)
	assert.Empty(v.t, result.Stdout+result.Stderr, "a quick action that works prints nothing")
	assert.Empty(v.t, guest.Held())
	var described []string
	for _, event := range guest.Events(kinds...) {
		text := fmt.Sprintf("%s %d,%d", event.Kind, event.X, event.Y)
		switch event.Kind {
		case spec.Down, spec.Up:
			text += fmt.Sprintf(" %s#%d", event.Button, event.Clicks)
		case spec.Scroll:
			text += fmt.Sprintf(" by %d,%d", event.DX, event.DY)
		}
		if event.Mods != "" {
			text += " " + event.Mods
		}
		described = append(described, text)
	}
	return described
}

var buttons = []spec.Kind{spec.Down, spec.Up}

func TestAClickAtAScreenshotsPixelLandsOnThatPixel(t *testing.T) {
	t.Parallel()
	for _, scale := range []int{1, 2} {
		t.Run(fmt.Sprint(scale, "x"), func(t *testing.T) {
			t.Parallel()
			v := newVM(t, standin.New(t, standin.Options{Retina: scale == 2}), "x")
			shot := testkit.PNG(t, v.mac.SSH(v.line("vm-up")+" >/dev/null && "+v.line("screenshot", "-")).OK(t).Stdout)
			require.Equal(t, screen.Mode{Width: 1600, Height: 900, Scale: scale}, v.guest().Desktop().Mode)
			require.Equal(t, image.Pt(1600, 900), shot.Bounds().Size())
			assert.Empty(t, v.guest().Alerts())

			v.run("click", "1", "1").Exits(t, 1, "cliclick is not installed", "provision")
			v.run("provision").OK(t)

			// The middle pixel keeps its colour however a picture is scaled down.
			marker := findMarker(shot)
			middle := marker.Min.Add(marker.Size().Div(2))
			require.Equal(t, screen.Marker.Min.Add(image.Pt(1, 1)), middle)
			for _, at := range []image.Point{middle, {0, 0}, {1599, 899}} {
				assert.Equal(t, []string{fmt.Sprintf("down %d,%d left#1", at.X, at.Y), fmt.Sprintf("up %d,%d left#1", at.X, at.Y)},
					v.pointerEvents(buttons, "click", strconv.Itoa(at.X), strconv.Itoa(at.Y)))
			}

			stored := filepath.Join(t.TempDir(), "marker.png")
			v.run("screenshot", stored, "--region", "690,530,41,31").OK(t)
			v.run("expect", "--image", stored, "--region", "690,530,41,31").OK(t)

			native := testkit.PNG(t, v.run("screenshot", "--native", "-").OK(t).Stdout)
			assert.Equal(t, image.Pt(1600, 900).Mul(scale), native.Bounds().Size())
			assert.Equal(t, screen.Marker.Min.Mul(scale), findMarker(native).Min)
			region := testkit.PNG(t, v.run("screenshot", "--region", "690,530,41,31", "-").OK(t).Stdout)
			assert.Equal(t, image.Pt(41, 31), region.Bounds().Size())
			assert.Equal(t, marker.Sub(image.Pt(690, 530)), findMarker(region))
		})
	}
}

// The guest takes its time over a new poster's grant, so a tool that exits at once loses its events.
func TestEveryPointerActionArrivesAsAsked(t *testing.T) {
	t.Parallel()
	v := bootedVM(t, standin.Options{Cliclick: true, GrantCheck: 60 * time.Millisecond})

	t.Run("buttons, counts and modifiers", func(t *testing.T) {
		v := v.in(t)
		assert.Equal(t, []string{"down 90,91 right#1", "up 90,91 right#1"}, v.pointerEvents(buttons, "click", "--button", "right", "90", "91"))
		assert.Equal(t, []string{"down 92,93 middle#1 alt", "up 92,93 middle#1 alt"},
			v.pointerEvents(buttons, "click", "92", "93", "--button", "middle", "--mod", "alt"))
		assert.Equal(t, []string{"down 94,95 left#1 shift+cmd", "down 94,95 left#2 shift+cmd"},
			v.pointerEvents([]spec.Kind{spec.Down}, "click", "--count", "2", "--mod", "cmd,shift", "94", "95"))
	})

	t.Run("move, drag and scroll", func(t *testing.T) {
		v := v.in(t)
		assert.Equal(t, []string{"move 300,301"}, v.pointerEvents(nil, "move", "300", "301"))
		drag := v.pointerEvents([]spec.Kind{spec.Down, spec.Drag, spec.Up}, "drag", "100", "110", "400", "310")
		require.Greater(t, len(drag), 2)
		assert.Equal(t, "down 100,110 left#1", drag[0])
		assert.Equal(t, []string{"drag 400,310", "up 400,310 left#1"}, drag[len(drag)-2:])

		for direction, want := range map[string]image.Point{"up": {0, 2}, "down": {0, -2}, "left": {2, 0}, "right": {-2, 0}} {
			v.pointerEvents(nil, "scroll", direction, "2", "--at", "200,210")
			var total image.Point
			for _, event := range v.guest().Events(spec.Scroll) {
				assert.Equal(t, image.Pt(200, 210), image.Pt(event.X, event.Y))
				total = total.Add(image.Pt(event.DX, event.DY))
			}
			assert.Equal(t, want, total, direction)
		}
	})

	t.Run("a point off the screen sends nothing", func(t *testing.T) {
		v := v.in(t)
		v.guest().ClearEvents()
		v.run("click", "1600", "10").Exits(t, 2, "1600x900")
		v.run("click", "10", "900").Exits(t, 2, "1600x900")
		v.run("move", "--", "-1", "10").Exits(t, 2)
		v.run("drag", "10", "10", "10", "5000").Exits(t, 2, "1600x900")
		assert.Empty(t, v.guest().Events())
	})
}

// From macOS 26 screencapture fails without the grant. Before, it shows the wallpaper and exits 0.
func TestWithoutItsGrantAnActionIsAnError(t *testing.T) {
	t.Parallel()
	for _, macOS := range []int{15, 26} {
		t.Run(fmt.Sprint("macOS ", macOS), func(t *testing.T) {
			t.Parallel()
			v := bootedVM(t, standin.Options{Cliclick: true, MacOS: macOS})
			guest := v.guest()
			guest.Run("pmset displaysleepnow").OK(t)
			assert.False(t, findMarker(testkit.PNG(t, v.run("screenshot", "-").OK(t).Stdout)).Empty(), "a sleeping display is woken")

			guest.Run(`sudo sqlite3 '/Library/Application Support/com.apple.TCC/TCC.db' 'UPDATE access SET auth_value = 0'`).OK(t)
			guest.ClearEvents()
			assert.Empty(t, v.run("screenshot", "-").Exits(t, 1, "Screen Recording", "provision").Stdout)
			v.run("screenshot", standin.Home+"/shot.png").Exits(t, 1, "Screen Recording")
			assert.False(t, v.mac.Exists("~/shot.png"))
			v.run("click", "100", "100").Exits(t, 1, "Accessibility", "provision")
			v.run("scroll", "down").Exits(t, 1, "Accessibility")
			v.run("type", "é").Exits(t, 1, "Accessibility")
			assert.Empty(t, guest.Events())
		})
	}
}

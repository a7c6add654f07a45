package viewer

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"
	"github.com/charmbracelet/x/ansi/sixel"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

// render is what a terminal of 100x31 cells, each of 10x20 pixels, would show
// of the pictures in output.
func render(t *testing.T, output string) *image.RGBA {
	t.Helper()
	canvas, cell := image.NewRGBA(image.Rect(0, 0, 1000, 620)), image.Pt(10, 20)
	var cursor, cells image.Point
	var top, bottom color.RGBA
	var chunks string
	put := func(img image.Image, size image.Point) {
		draw.NearestNeighbor.Scale(canvas, image.Rectangle{Max: size}.Add(times(cursor, cell)), img, img.Bounds(), draw.Over, nil)
	}
	for output != "" {
		sequence, _, used, _ := ansi.DecodeSequence(output, ansi.NormalState, nil)
		output = output[used:]
		switch {
		case sequence == ansi.CursorHomePosition:
			cursor = image.Point{}
		case scan(sequence, "\x1b[%d;%dH", &cursor.Y, &cursor.X):
			cursor = cursor.Sub(image.Pt(1, 1))
		case scan(sequence, "\x1b[38;2;%d;%d;%d;48;2;%d;%d;%dm", &top.R, &top.G, &top.B, &bottom.R, &bottom.G, &bottom.B):
		case sequence == "▀":
			put(&image.RGBA{Pix: []byte{top.R, top.G, top.B, 255, bottom.R, bottom.G, bottom.B, 255}, Stride: 4, Rect: image.Rect(0, 0, 1, 2)}, cell)
			cursor.X++
		case strings.HasPrefix(sequence, "\x1b_G") && strings.Contains(sequence, "m="):
			options, chunk, _ := strings.Cut(strings.TrimSuffix(sequence, "\x1b\\"), ";")
			require.LessOrEqual(t, len(chunk), kitty.MaxChunkSize)
			if chunks += chunk; chunks == chunk {
				cells = image.Pt(option(t, options, "c"), option(t, options, "r"))
			}
			if option(t, options, "m") == 0 {
				put(decode(t, chunks), times(cells, cell))
				chunks = ""
			}
		case strings.HasPrefix(sequence, "\x1b]1337;File="):
			options, content, _ := strings.Cut(strings.TrimSuffix(sequence, "\a"), ":")
			put(decode(t, content), times(image.Pt(option(t, options, "width"), option(t, options, "height")), cell))
		case strings.HasPrefix(sequence, "\x1bP0;1q"):
			img, err := new(sixel.Decoder).Decode(strings.NewReader(sequence[len("\x1bP0;1q") : len(sequence)-2]))
			require.NoError(t, err)
			put(img, img.Bounds().Size())
		}
	}
	return canvas
}

func scan(text, format string, into ...any) bool {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(format), "%d", `\d+`) + "$"
	if !strings.HasSuffix(text, format[len(format)-1:]) || !regexp.MustCompile(pattern).MatchString(text) {
		return false
	}
	_, err := fmt.Sscanf(text, format, into...)
	return err == nil
}

func option(t *testing.T, options, name string) int {
	t.Helper()
	found := regexp.MustCompile(`[,;]` + name + `=(\d+)`).FindStringSubmatch(options)
	require.NotNil(t, found, "%q has no %s", options, name)
	n, _ := strconv.Atoi(found[1])
	return n
}

func decode(t *testing.T, text string) image.Image {
	t.Helper()
	data, err := base64.StdEncoding.DecodeString(text)
	require.NoError(t, err)
	img, _, err := image.Decode(bytes.NewReader(data))
	require.NoError(t, err)
	return img
}

func TestEachTerminalGetsItsBestGraphicsWhereClicksExpectThem(t *testing.T) {
	const kittyQuery, hasKitty = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\", "\x1b_Gi=31;OK\x1b\\"
	const attributes, hasSixel, cellSize = ansi.RequestPrimaryDeviceAttributes, "\x1b[?62;4c", "\x1b[6;20;10t"
	for name, terminal := range map[string]struct {
		answers    map[string]string
		tmux, mark string
	}{
		"kitty":                 {map[string]string{kittyQuery: hasKitty, attributes: hasSixel}, "", "\x1b_Ga=T"},
		"iTerm2":                {map[string]string{ansi.RequestNameVersion: "\x1bP>|iTerm2 3.5.0\x1b\\", attributes: hasSixel}, "", "\x1b]1337;"},
		"sixel":                 {map[string]string{askCellSize: cellSize, attributes: hasSixel}, "", "\x1bP0;1q"},
		"sixel of unknown size": {map[string]string{attributes: hasSixel}, "", "▀"},
		"tmux":                  {map[string]string{kittyQuery: hasKitty, askCellSize: cellSize, attributes: hasSixel}, "/tmp/tmux", "▀"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, terminal.answers, Options{Getenv: func(name string) string { return map[string]string{"TMUX": terminal.tmux}[name] }})
			frames := func() int { return strings.Count(r.written(), ansi.ResetModeSynchronizedOutput) }
			testkit.Eventually(t, "a frame is drawn", func() bool { return frames() == 1 })
			first := len(r.written())
			r.change(func() { r.corner = blue })
			testkit.Eventually(t, "the change is drawn", func() bool { return frames() == 2 })
			output := r.written()
			require.Contains(t, output, terminal.mark)
			if terminal.mark == "▀" {
				assert.Less(t, len(output)-first, first/2, "only the changed cells are drawn again")
			}

			canvas := render(t, output)
			for _, spot := range []struct {
				cell image.Point
				want color.RGBA
			}{{image.Pt(12, 1), blue}, {image.Pt(46, 12), blue}, {image.Pt(53, 12), green}, {image.Pt(46, 17), blue}, {image.Pt(86, 28), white}} {
				got := canvas.RGBAAt(spot.cell.X*10+5, spot.cell.Y*20+10)
				assert.InDeltaSlice(t, []uint8{spot.want.R, spot.want.G, spot.want.B}, []uint8{got.R, got.G, got.B}, 8, "cell %v", spot.cell)
			}
			assert.Zero(t, canvas.RGBAAt(95, 300), "nothing is drawn beside the picture")
		})
	}
}

func TestAViewWithTheSamePictureDrawsOnlyTheStatusLine(t *testing.T) {
	r := start(t, plainTerminal(), Options{Graphics: Kitty})
	r.change(func() { r.controller = api.ViewerID("someone-else") })
	r.await("another person has control")
	assert.Equal(t, 1, strings.Count(r.written(), "\x1b_Ga=T"))
}

func TestASixelStaysWithinTheTerminalsLimit(t *testing.T) {
	answers := plainTerminal()
	answers[askCellSize], answers[askSixelLimit] = "\x1b[6;20;10t", "\x1b[?2;0;400;1000S"
	r := start(t, answers, Options{Graphics: Sixel})
	assert.Contains(t, r.written(), moveTo(image.Pt(30, 7))+"\x1bP0;1q\"1;1;400;300#")
}

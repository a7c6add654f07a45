package console

import (
	"bytes"
	"context"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/backend/qemu"
	"tart-remote/pkg/desktop/recorder"
)

// blankPC runs a BIOS with nothing to boot, and returns its console's socket.
func blankPC(t *testing.T) (socket string, powerOff func()) {
	t.Helper()
	testkit.Needs(t, "qemu-img", "qemu-system-x86_64")
	dir, err := os.MkdirTemp("", "console")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	h := qemu.New(dir, dir)
	spec := backend.Spec{Name: "pc", Log: filepath.Join(dir, "log"), Settings: api.Settings{
		Arch: api.X8664, Boot: api.BIOS, CPU: 1, MemoryMiB: 32, DiskGiB: 1, NoSSH: true, Display: api.Size{Width: 800, Height: 600},
	}}
	require.NoError(t, h.Create(t.Context(), spec))
	require.NoError(t, h.Start(t.Context(), spec))
	powerOff = func() { assert.NoError(t, h.Stop(context.Background(), spec)) }
	t.Cleanup(powerOff)
	return h.ConsoleSocket(spec.Name), powerOff
}

// shiftFlags reads which modifiers the BIOS holds to be down.
func shiftFlags(t *testing.T, d *Driver) uint32 {
	t.Helper()
	conn, err := d.connect(t.Context())
	require.NoError(t, err)
	flags, err := peek(t.Context(), conn, "xp /1bx 0x417", 1)
	require.NoError(t, err)
	return flags[0] & 0x0f
}

// booted waits until the BIOS has said that it has nothing to boot.
func booted(t *testing.T, socket string) *Driver {
	t.Helper()
	d := New(socket)
	t.Cleanup(func() { d.Close() })
	conn, err := d.connect(t.Context())
	require.NoError(t, err)
	testkit.Eventually(t, "the BIOS has booted", func() bool {
		cells, err := conn.Human(t.Context(), "xp /4000bc 0xb8000")
		require.NoError(t, err)
		var text []byte
		for field := range strings.FieldsSeq(cells) {
			if len(field) == 3 {
				text = append(text, field[1])
			}
		}
		return bytes.Contains(text, []byte("Nobootabledevice"))
	})
	return d
}

func TestTheNextDriverReleasesWhatAKilledOneHeld(t *testing.T) {
	socket, _ := blankPC(t)
	killed := booted(t, socket)
	ctx, cancel := context.WithCancel(t.Context())
	pressed := make(chan error)
	go func() {
		pressed <- killed.Press(ctx, []api.Stroke{{Kind: api.KeyDown, Key: api.Shift}, {Kind: api.KeyPause, Pause: testkit.Patience}})
	}()
	testkit.Eventually(t, "Shift is down", func() bool { return shiftFlags(t, killed) != 0 })
	require.NoError(t, killed.Close()) // so that it can release nothing
	cancel()
	require.Error(t, <-pressed)

	next := New(socket)
	defer next.Close()

	testkit.Eventually(t, "Shift is up", func() bool { return shiftFlags(t, next) == 0 })
}

func TestQEMUKnowsEveryNamedKey(t *testing.T) {
	socket, _ := blankPC(t)
	d := booted(t, socket)
	for name := range namedKeys {
		assert.Contains(t, api.NamedKeys(), name)
		assert.NoError(t, d.Press(t.Context(), []api.Stroke{{Kind: api.KeyTap, Key: name}}))
	}
}

func TestARecordingOutlivesItsVM(t *testing.T) {
	socket, powerOff := blankPC(t)
	video := recorder.New(booted(t, socket), t.TempDir())
	require.NoError(t, video.Start(t.Context(), api.MaxRecording))

	powerOff()

	var movie strings.Builder
	require.NoError(t, video.Finish(t.Context(), api.MP4, &movie))
	require.Contains(t, movie.String(), "avcC")
}

func TestEveryPixelMapsBackToItself(t *testing.T) {
	for _, pixels := range []int{320, 720, 900, 1280, 1600, 8192} {
		for pixel := range pixels {
			require.Equal(t, pixel, onTablet(pixel, pixels)*pixels/tabletRange)
		}
	}
}

func TestAFrameWhosePixelsLookLikeWhiteSpaceIsReadExactly(t *testing.T) {
	const ppm = "P6\n2 2\n255\n" + "\n\n \t\r " + "abcdef"

	whole, err := readFrame(strings.NewReader(ppm), nil)
	require.NoError(t, err)
	assert.Equal(t, "\n\n \xff\t\r \xffabc\xffdef\xff", string(whole.Image.Pix))

	corner, err := readFrame(strings.NewReader(ppm), &api.Rect{X: 1, Y: 1, Width: 1, Height: 1})
	require.NoError(t, err)
	assert.Equal(t, &image.RGBA{Pix: []byte("def\xff"), Stride: 4, Rect: image.Rect(0, 0, 1, 1)}, corner.Image)
	assert.Equal(t, api.Size{Width: 2, Height: 2}, corner.Screen)

	_, err = readFrame(strings.NewReader(ppm), &api.Rect{X: 1, Width: 2, Height: 1})
	require.ErrorContains(t, err, "does not lie on the screen")
	_, err = readFrame(strings.NewReader(ppm[:len(ppm)-1]), nil)
	require.Error(t, err)
}

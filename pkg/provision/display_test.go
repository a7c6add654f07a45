package provision

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/standin"
	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/native"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/desktop/helper"
	"tart-remote/pkg/desktop/recorder"
	"tart-remote/pkg/desktop/stock"
	"tart-remote/pkg/guest"
)

var (
	anySize   = api.Size{}
	smallSize = api.Size{Width: 1280, Height: 800}
	hugeSize  = api.Size{Width: 2560, Height: 1440}
)

// sizer provisions a guest that must size its own display.
type sizer struct {
	t       *testing.T
	conn    *guest.Conn
	desktop *desktop.Desktop

	mu sync.Mutex
	// warnings are those of the latest call.
	warnings string
}

func newSizer(t *testing.T, address, user string, offer func(*guest.Conn) desktop.Config) *sizer {
	t.Helper()
	endpoint := guest.Direct(address, user, "admin")
	conn := guest.New(guest.Config{Password: "admin", Connect: func(context.Context) (guest.Endpoint, error) { return endpoint, nil }})
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.Await(t.Context()))
	s := &sizer{t: t, conn: conn, desktop: desktop.New(offer(conn))}
	t.Cleanup(func() { s.desktop.Close() })
	return s
}

func linuxSizer(t *testing.T, options native.Options) (*native.Machine, *sizer) {
	t.Helper()
	options.Password = "admin"
	machine, program := native.New(t, options), testkit.Binary(t)
	return machine, newSizer(t, fmt.Sprint("127.0.0.1:", machine.Port), native.User, func(conn *guest.Conn) desktop.Config {
		driver := helper.New(conn, func(context.Context, api.Platform) (string, error) { return program, nil })
		return desktop.Config{Drivers: []desktop.Driver{driver}, Recorder: recorder.New(driver, t.TempDir())}
	})
}

func macSizer(t *testing.T, display string) (*standin.Guest, *sizer) {
	t.Helper()
	mac := standin.New(t, standin.Options{NoTartRemote: true, Cliclick: true})
	mac.Tart("clone", standin.Image, "x").OK(t)
	mac.Tart("set", "x", "--random-mac", "--display", display).OK(t)
	g := mac.Boot("x")
	return g, newSizer(t, g.ExposeSSH(), "admin", func(conn *guest.Conn) desktop.Config {
		tools := stock.New(conn)
		return desktop.Config{Drivers: []desktop.Driver{tools}, Recorder: tools.Recorder(t.TempDir()), MacOS: true}
	})
}

func (s *sizer) with(size api.Size) *Provisioner {
	return New(Config{Guest: s.conn, Desktop: s.desktop, Settings: api.Settings{Display: size}, SizesDisplay: true})
}

func (s *sizer) ctx() context.Context {
	s.warnings = ""
	return api.WithReporter(s.t.Context(), func(event api.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if event.Warning {
			s.warnings += event.String() + "\n"
		}
	})
}

func (s *sizer) prepare(size api.Size) error { return s.with(size).Prepare(s.ctx()) }

// provision leaves what the user's script was told in the guest's ~/size.
func (s *sizer) provision(size api.Size) error {
	return s.with(size).Provision(s.ctx(), api.ProvisionRequest{Script: []byte(`printf %s "$TART_DISPLAY_SIZE" >~/size`)})
}

func (s *sizer) refuses(size api.Size, message string) {
	s.t.Helper()
	for _, err := range []error{s.prepare(size), s.provision(size)} {
		require.ErrorContains(s.t, err, message)
		assert.Contains(s.t, api.AsError(err).Fix, "an image whose own display setting is "+size.String())
	}
}

// keepsItsSizeWhileRecording needs a display that is neither smallSize nor the default.
func (s *sizer) keepsItsSizeWhileRecording() {
	s.t.Helper()
	require.NoError(s.t, s.desktop.StartRecording(s.t.Context()))
	require.NoError(s.t, s.prepare(anySize))
	assert.Contains(s.t, s.warnings, "not 1600x900, and stays so while a recording runs")
	require.ErrorContains(s.t, s.prepare(smallSize), "while a recording runs")
	require.NoError(s.t, s.desktop.DiscardRecording(s.t.Context()))
}

func xSize(machine *native.Machine) string {
	return strings.TrimSpace(machine.Shell(`xdpyinfo | awk '/dimensions:/ { print $2 }'`))
}

func TestALinuxGuestSizesItsDisplay(t *testing.T) {
	t.Parallel()
	machine, s := linuxSizer(t, native.Options{Width: 1920, Height: 1200})
	unasked := s.with(smallSize)
	unasked.SizesDisplay = false
	require.NoError(t, unasked.Prepare(t.Context()))
	require.NoError(t, unasked.Provision(t.Context(), api.ProvisionRequest{}))
	s.keepsItsSizeWhileRecording()
	assert.Equal(t, "1920x1200", xSize(machine))

	require.NoError(t, s.prepare(anySize))
	assert.Empty(t, s.warnings)
	assert.Equal(t, "1600x900", xSize(machine))

	require.NoError(t, s.provision(smallSize))
	assert.Equal(t, "1280x800", xSize(machine))
	assert.Equal(t, "1280x800", machine.ReadFile("size"))

	s.refuses(hugeSize, "the display offers 1920x1200, 1600x900, 1280x800, and nothing over 1920x1200")
	assert.Equal(t, "1280x800", xSize(machine))
	assert.NotContains(t, machine.Shell("xrandr"), hugeSize.String())

	require.NoError(t, s.prepare(api.Size{Width: 1920, Height: 1200}), "an offered mode")
	assert.Equal(t, "1920x1200", xSize(machine))
	corner := api.Point{X: 1919, Y: 1199}
	require.NoError(t, s.desktop.Perform(t.Context(), api.Batch{Steps: []api.Step{{Move: &api.Move{Point: corner}}}}, func(api.Outcome) error { return nil }))
	assert.Contains(t, machine.Shell("xdotool getmouselocation"), "x:1919 y:1199 ")
}

func TestALinuxGuestThatCannotSizeItsDisplay(t *testing.T) {
	t.Parallel()
	machine, s := linuxSizer(t, native.Options{})
	require.NoError(t, s.prepare(anySize))
	assert.Contains(t, s.warnings, "cannot set the display to 1600x900")
	require.NoError(t, s.provision(anySize))
	assert.Contains(t, s.warnings, "the display offers 1280x800,")
	assert.Equal(t, "1280x800", machine.ReadFile("size"))

	lesser := api.Size{Width: 1024, Height: 768}
	machine.RunAsRoot("rm /usr/bin/xrandr").OK(t)
	s.refuses(lesser, "the guest has no xrandr")
	require.NoError(t, s.prepare(smallSize), "it has that size already")
	assert.Equal(t, "1280x800", xSize(machine))
}

func TestALinuxGuestWithoutX(t *testing.T) {
	t.Parallel()
	machine, s := linuxSizer(t, native.Options{NoDesktop: true})
	require.NoError(t, s.prepare(hugeSize))
	require.NoError(t, s.provision(anySize))
	assert.Empty(t, s.warnings)
	assert.Empty(t, machine.ReadFile("size"))

	machine.Witness().Background("XDG_RUNTIME_DIR=/run/user/1000 weston --backend=headless-backend.so")
	testkit.Eventually(t, "Weston is up", func() bool { return machine.Run("pgrep weston-desktop").Code == 0 })
	require.ErrorContains(t, s.prepare(smallSize), "Wayland")
	require.NoError(t, s.prepare(anySize))
	assert.Contains(t, s.warnings, "Wayland")
}

func macSize(g *standin.Guest) string {
	mode := g.Desktop().Mode
	return api.Size{Width: mode.Width, Height: mode.Height}.String()
}

func TestAMacGuestSizesItsDisplay(t *testing.T) {
	t.Parallel()
	g, s := macSizer(t, "1920x1200")
	unasked := s.with(hugeSize)
	unasked.SizesDisplay = false
	require.NoError(t, unasked.Prepare(s.ctx()))
	assert.Contains(t, s.warnings, "make the VM with another TART_DISPLAY")
	s.keepsItsSizeWhileRecording()
	assert.Equal(t, "1024x768", macSize(g))

	require.NoError(t, s.prepare(anySize))
	assert.Empty(t, s.warnings)
	assert.Equal(t, "1600x900", macSize(g))
	require.NoError(t, s.prepare(smallSize))
	assert.Equal(t, "1280x800", macSize(g))

	s.refuses(hugeSize, "the display offers only 800x600, 1024x768")
	assert.Equal(t, "1280x800", macSize(g))
}

func TestAMacGuestWithoutTheDefaultSizeOnlyWarns(t *testing.T) {
	t.Parallel()
	g, s := macSizer(t, "1024x768")
	require.NoError(t, s.prepare(anySize))
	assert.Contains(t, s.warnings, "cannot set the display to 1600x900")
	require.NoError(t, s.provision(anySize))
	assert.Contains(t, s.warnings, "the display offers only 800x600, 1024x768")
	assert.Equal(t, "1024x768", g.ReadFile("~/size"))
}

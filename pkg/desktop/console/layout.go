package console

import (
	"context"
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop"
	"tart-remote/pkg/guest"
)

//go:embed layout.sh
var layoutScript string

// Guest has the ways to ask a guest how it reads the console's keyboard.
type Guest struct {
	Shell *guest.Conn
	// Helper gives nil if the keys do not go to the helper's desktop.
	Helper func(ctx context.Context, keys []desktop.Keycode) (*desktop.Layout, error)

	// awaited says that SSH has failed to answer, and is being tried in the background.
	awaited atomic.Bool
}

// layout is a desktop.Layout with QEMU's names for the keys.
type layout struct {
	chords   map[api.Key][]key
	capsLock bool
}

// readLayout asks the helper, or else the shell. A guest that cannot be asked is taken to be US.
func (g *Guest) readLayout(ctx context.Context) (layout, error) {
	if g == nil {
		return usLayout(), nil
	}
	if !g.answers(ctx) {
		api.Warnf(ctx, "the guest's SSH server does not answer, so the console types for a US layout with Caps Lock off")
		return usLayout(), context.Cause(ctx)
	}
	if exact, err := g.Helper(ctx, slices.Sorted(maps.Keys(mainKeys))); err == nil && exact != nil {
		return layoutOf(*exact), nil
	}
	output, err := g.Shell.Run(ctx, guest.Script{Text: layoutScript})
	if err != nil {
		return layout{}, api.Errorf(api.AsError(err).Kind, "cannot ask the guest for its keyboard layout: %w", err)
	}
	return layoutOfSettings(output.Text())
}

// answers waits for SSH only once, so that not every key at a boot menu has to.
func (g *Guest) answers(ctx context.Context) bool {
	const bootLimit = 10 * time.Minute
	if g.Shell.Connected() || g.awaited.Load() {
		return g.Shell.Connected()
	}
	_, err := g.Shell.System(ctx)
	if err != nil && ctx.Err() == nil {
		g.awaited.Store(true)
		go func() {
			defer g.awaited.Store(false)
			ctx, cancel := context.WithTimeout(context.Background(), bootLimit)
			defer cancel()
			_ = g.Shell.Await(ctx) // Connected tells the result
		}()
	}
	return err == nil
}

// layoutOf leaves out any chord that is too long, or has a key that was not asked for: the host does not trust a guest.
func layoutOf(exact desktop.Layout) layout {
	const longest = 3 // AltGr, Shift and a key
	l := layout{chords: map[api.Key][]key{}, capsLock: exact.CapsLock}
	for name, codes := range exact.Chords {
		var chord []key
		for _, code := range codes {
			chord = append(chord, mainKeys[code].key)
		}
		if len(chord) <= longest && !slices.Contains(chord, "") {
			l.chords[name] = chord
		}
	}
	return l
}

// layoutOfSettings reads what layout.sh printed. Settings give only names, and not which
// of them is in use, so every one must be US.
func layoutOfSettings(printed string) (layout, error) {
	l := usLayout()
	for _, name := range strings.FieldsFunc(printed, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		switch name {
		case "us", "basic":
		case string(capsLock):
			l.capsLock = true
		default:
			return layout{}, api.Errorf(api.Failed, "the guest is set to the keyboard layout %.40q, whose keys only the helper can look up, in an X11 session", name).
				WithFix("see `tart-remote vm-status` for why the helper is not in use, or set the guest to the US layout")
		}
	}
	return l, nil
}

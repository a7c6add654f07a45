// Package viewer shows a guest's screen live in a terminal, and lets the person
// there take over its keyboard and pointer.
//
// The display draws views, the controls read the terminal's events, and the
// sender sends steps to the guest. Each has a goroutine, so none waits for another.
package viewer

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

// Options says what to show, and where.
type Options struct {
	VM       api.Name
	ReadOnly bool
	Graphics Graphics
	In, Out  *os.File
	Getenv   func(string) string
}

// Run shows the machine until the person leaves, the VM stops or ctx ends.
func Run(ctx context.Context, machine api.Machine, options Options) (err error) {
	if !term.IsTerminal(int(options.In.Fd())) || !term.IsTerminal(int(options.Out.Fd())) {
		return api.Errorf(api.Usage, "view needs a terminal on stdin and stdout").
			WithFix("run it in a terminal (over plain ssh, with ssh -t), or take a picture with `tart-remote screenshot`")
	}
	// A VM that cannot be shown is reported before the screen is taken over.
	if _, err := machine.NextView(ctx, Blocks.request(image.Pt(16, 8), image.Point{})); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)

	t, err := openTerminal(options.In, options.Out)
	if err != nil {
		return err
	}
	d := &display{
		machine: machine, terminal: t, resized: resized,
		status: status{vm: options.VM, readOnly: options.ReadOnly, person: takeover.NewPerson()},
	}
	defer func() { err = cmp.Or(err, t.close(ctx, d.graphics.erase())) }()
	if err := d.setUp(ctx, options); err != nil {
		return err
	}
	return cmp.Or(runLoops(ctx, machine, d), ctx.Err())
}

// setUp asks the terminal what it can do, and sets its modes to match.
func (d *display) setUp(ctx context.Context, options Options) (err error) {
	questions := askCellSize
	if !multiplexed(options.Getenv) {
		questions += askGraphics
	}
	if err := d.terminal.write(enterScreen + questions); err != nil {
		return err
	}
	if err := d.terminal.sync(ctx, replyTimeout); err != nil {
		return err
	}
	if d.window, err = d.terminal.window(); err != nil {
		return err
	}
	caps := d.terminal.capabilities()
	caps.iterm2 = caps.iterm2 || drawsITerm2Images(options.Getenv("TERM_PROGRAM"))
	switch d.graphics = cmp.Or(options.Graphics, Auto); {
	case d.graphics == Auto && multiplexed(options.Getenv):
		d.graphics = Blocks
	case d.graphics == Auto:
		d.graphics = caps.best(d.window)
	}
	// Pixels are trusted only from a terminal that gave its cells' size in them.
	d.pixelMouse = caps.pixelMouse && caps.cell != (image.Point{})
	modes := enterMouse
	if options.ReadOnly {
		modes = ""
	} else if d.pixelMouse {
		modes += ansi.SetModeMouseExtSgrPixel
	}
	if d.graphics == Sixel {
		modes += askSixelLimit
	}
	return d.send(ctx, modes)
}

// runLoops runs the display, the controls and the sender until one of them ends.
func runLoops(ctx context.Context, machine api.Machine, d *display) error {
	notices := make(chan string, 16)
	d.notices = notices
	notify := func(notice string) {
		select {
		case notices <- notice:
		default:
		}
	}
	// Logs would overwrite the picture.
	ctx = api.WithReporter(ctx, func(e api.Event) {
		if e.Warning {
			notify(e.String())
		}
	})
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	group, ctx := errgroup.WithContext(ctx)

	h := takeover.NewSender(machine, d.status.person, func(err error) { notify(api.AsError(err).Describe()) })
	c := &controls{readOnly: d.status.readOnly, sender: h, shown: d.shown.Load, notify: notify}
	group.Go(recovering(func() error { return d.run(ctx) }))
	group.Go(recovering(func() error {
		c.run(ctx, d.terminal.events)
		const limit = takeover.LastInputTimeout
		time.AfterFunc(limit, func() { end(api.Errorf(api.TimedOut, "sending it took more than %s", limit)) })
		return nil
	}))
	group.Go(recovering(func() error {
		defer end(nil)
		return h.Run(ctx)
	}))
	return group.Wait()
}

// recovering turns a panic into an error, as a panic in a goroutine would end
// the program with the terminal still raw.
func recovering(work func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the viewer crashed: %v\n%s", cause, debug.Stack())
			}
		}()
		return work()
	}
}
